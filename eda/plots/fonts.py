"""Fonts for names in any script. Matplotlib's own font has no Chinese, for one."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font


def families(texts: Iterable[str]) -> list[str]:
    """The usual font family, and after it those that these texts need besides."""
    return [*rcParams["font.family"], *_search(_lacking(texts))[0]]


def legible(texts: Sequence[str], stand_ins: Sequence[str]) -> list[str]:
    """The texts, with a stand-in for each that no installed font can draw."""
    if rcParams["svg.fonttype"] == "none":  # the viewer draws the text, in fonts of its own
        return list(texts)
    if missing := _search(_lacking(texts))[1]:
        warnings.warn(
            f"no installed font has {min(missing)!r}, so the picture shows some variables by "
            "number. Install one, such as Noto Sans CJK, or write the page of the run instead",
            stacklevel=2,
        )
    pairs = zip(texts, stand_ins, strict=True)
    return [text if missing.isdisjoint(text) else stand_in for text, stand_in in pairs]


def _lacking(texts: Iterable[str]) -> frozenset[str]:
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {letter for text in texts for letter in text if letter.isprintable()}
    return frozenset(letter for letter in letters if not usual.get_char_index(ord(letter)))


@cache
def _search(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Families that have these letters, and the letters that none has.

    The system is asked, since Matplotlib's list dates from its first use.
    """
    found = []
    paths = font_manager.findSystemFonts() if letters else []
    for path in sorted(paths, key=lambda path: ("sans" not in path.lower(), path)):
        with suppress(OSError, RuntimeError, NotImplementedError):  # damaged, or only bitmaps
            font = FT2Font(path)
            if own := {letter for letter in letters if font.get_char_index(ord(letter))}:
                font_manager.fontManager.addfont(path)
                found.append(font.family_name)
                if not (letters := letters - own):
                    break
    return found, letters
