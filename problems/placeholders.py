"""The `{name}` in a command's words, where a variable's level goes."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from eda.space.levels import Level, plain
from eda.space.space import Space

SHELLS = frozenset({"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "tcsh", "zsh"})
"""These run one of their words as a script, and give it the later ones as arguments."""

READS_ARGUMENTS = re.compile(r"\$\{?([0-9@*]|argv)")
"""How a script names its arguments, as in $1 or $@."""

REMOTE_SHELLS = frozenset({"cmd", "powershell", "pwsh", "ssh"})
"""These join all their words into a script."""

OPTION = re.compile(r"--?\w[\w.-]*")
OPTION_WITH_VALUE = re.compile(r"(-[^\s{]*|[\w.-]+=)\{[^{}]+\}\S*")


def filled(words: Sequence[str], point: Mapping[str, Any], names: Iterable[str] = ()) -> list[str]:
    """The words with each `{name}` replaced. `{{word}}` stands for `{word}` itself.

    One of the `names` that the point lacks is inactive. Its option is left out, in the forms
    `--degree={degree}`, `--degree {degree}` and `degree={degree}`. Elsewhere it is empty text.
    """

    def replacement(match: re.Match[str]) -> str:
        return match[1] or as_word(point.get(match[2], ""))

    pattern, left_out = _pattern([*point, *names]), set()
    for place, word in enumerate(words):
        if all(not name or name in point for _, name in pattern.findall(word)):
            continue
        if OPTION_WITH_VALUE.fullmatch(word):
            left_out.add(place)
        elif place > 1 and pattern.fullmatch(word) and OPTION.fullmatch(words[place - 1]):
            left_out |= {place - 1, place}
    return [pattern.sub(replacement, word) for k, word in enumerate(words) if k not in left_out]


def as_word(level: Level) -> str:
    """Text as it is, and anything else as in JSON."""
    stored = plain(level)
    return stored if isinstance(stored, str) else json.dumps(stored)


def check_placeholders(words: Sequence[str], space: Space) -> None:
    """Refuse a misspelt name, and a level that a shell would take for more than a word."""
    pattern, scripts = _pattern(space.labels), _scripts(words)
    for place, word in enumerate(words):
        if not re.search(r"\s", word):  # a longer text may be a program with braces of its own
            for name in re.findall(r"(?<!\$)\{([^\W\d][\w.-]*)\}", pattern.sub("", word)):
                try:
                    space.index(name)
                except ValueError as error:
                    error.add_note(
                        f"in the command, write {{{{{name}}}}} for the braces themselves"
                    )
                    raise
        names = [name for _, name in pattern.findall(word) if name] if place in scripts else []
        for name in (name for name in names if not space.ranges[space.index(name)]):
            for text in map(as_word, space.levels[space.index(name)]):
                if text and shlex.quote(text) != text:
                    raise ValueError(
                        f"{{{name}}} may be in a shell's script, which would interpret its level "
                        f"{text!r}; pass it as a word, as in sh -c 'run \"$1\"' sh {{{name}}}"
                    )


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(r"\{(\{[\w.-]+\})\}|(?<!\$)\{(" + "|".join(map(re.escape, names)) + r")\}")


def _scripts(words: Sequence[str]) -> set[int]:
    """The places of the words that a shell may read as a script."""
    places: set[int] = set()
    for place, word in enumerate(words):
        program, later = Path(word).name.lower().removesuffix(".exe"), range(place + 1, len(words))
        if program in REMOTE_SHELLS:
            places.update(later)
        elif place - 1 in places and READS_ARGUMENTS.search(words[place - 1]):
            continue  # the word after a script is its $0, and starts no shell
        elif program in SHELLS:
            places.update(later[: _words_before_arguments(words[place + 1 :])])
    return places


def _words_before_arguments(words: Sequence[str]) -> int:
    """Shells differ in their options, so a word is an argument only if it evidently is one.

    That is so after the name of a script's file, and after a script that reads its arguments.
    """
    may_be_inline = any(re.match(r"[-+].*[cC]", word) for word in words)
    if not (may_be_inline and words[0].startswith(("-", "+"))):
        return 1
    readers = [place for place, word in enumerate(words) if READS_ARGUMENTS.search(word)]
    return readers[-1] + 1 if readers else len(words)
