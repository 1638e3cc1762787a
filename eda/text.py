"""How points, edges and summaries are written, by the library and the command alike."""

import difflib
import reprlib
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge

SHOWN_BITS = 200
"""A longer point is cut short in messages."""

LABEL_WIDTH = 13
"""The column at which the text of a summary's lines begins."""


def bit_string(point: ArrayLike) -> str:
    """A point as a string of 0s and 1s."""
    return (np.asarray(point, dtype=np.uint8) + ord("0")).tobytes().decode()


def shown(point: ArrayLike) -> str:
    """A point as a message shows it."""
    text = bit_string(point)
    return text if len(text) <= SHOWN_BITS else f"{text[:SHOWN_BITS]}... ({len(text):,} bits)"


def close_match(name: str, names: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    if close := difflib.get_close_matches(name, names, 1):
        return f"did you mean {close[0]!r}?"
    return f"there are {reprlib.repr(list(names))[1:-1]}"


def edge_label(edge: Edge, names: Sequence[str] | None = None) -> str:
    """An edge as a product of its variables."""
    return " × ".join(names[i] if names else f"x{i}" for i in edge) or "the constant"


def term_labels(terms: Iterable[tuple[Edge, float]], names: Sequence[str] | None) -> list[str]:
    """Each term as its coefficient and its edge, in two columns."""
    return [f"{coefficient:<+10.4g} {edge_label(edge, names)}" for edge, coefficient in terms]


def labelled(label: str, texts: Iterable[str]) -> list[str]:
    """Lines of a summary, with a label before the first."""
    return [f"{'' if row else label:<{LABEL_WIDTH}}{text}" for row, text in enumerate(texts)]
