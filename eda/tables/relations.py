"""How columns are tied to each other, where that is too regular for chance.

Each relation has a chance: that of independent columns showing it. It is believed if that chance,
times the number of such relations that were looked for, is below `FALSE_RULES`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.space.levels import OFF_WORDS
from eda.tables.rules import FALSE_RULES
from eda.tables.settings import Setting
from eda.tables.spans import FEWEST_VALUES, typed_step

SCREENED_ROWS = 200
"""Most pairs of columns are seen to be unrelated within so many rows."""

SLIPS = 0.1
"""This share of a mixture's rows may miss its total. They are named."""

MOST_SLIPS = 1
"""So many rows may contradict a description."""

STRAIGHT = 0.01
"""Five or more numbers do not lie within this share of their range from a line by chance."""

MOST_PARTS = 40
"""Sums are looked for among so many columns of numbers."""


def determines(first: Indices, second: Indices) -> bool:
    """Whether rows that agree in the first column agree in the second."""
    for rows in (slice(SCREENED_ROWS), slice(None)):
        seen = np.zeros(first.max(initial=0) + 1, dtype=second.dtype)
        seen[first[rows]] = second[rows]
        if (seen[first[rows]] != second[rows]).any():
            return False
    return True


def log_chance(first: Indices, second: Indices) -> float:
    """How likely the second column is to be constant within each of the first one's levels."""
    shares = np.bincount(second) / len(second)
    sizes, counts = np.unique(np.bincount(first), return_counts=True)
    logs = np.logaddexp.reduce(np.outer(sizes, np.log(shares[shares > 0])), axis=1)
    return float(counts @ (logs * (sizes > 1)))


def described_by(own: Setting, choices: Sequence[Setting], rows: Indices) -> Setting | None:
    """The first of the choices that determines a column, but for gaps and a rare slip.

    Two switches are left to the rules.
    """
    rows = rows[~own.gaps[own.codes[rows]]]
    for choice in choices if len(rows) else ():
        if choice is own or (choice.is_switch and own.is_switch):
            continue
        for some in (rows[:SCREENED_ROWS], rows):
            usual = is_usual(choice.codes[some], own.codes[some])
            if (slips := int(np.count_nonzero(~usual))) > MOST_SLIPS:
                break
        else:
            tried = 1 if own.heading.resembles(choice.heading) else len(choices) ** 2
            tried *= math.comb(len(rows), slips) * len(own.levels) ** slips
            if log_chance(choice.codes[rows[usual]], own.codes[rows[usual]]) < math.log(
                FALSE_RULES / tried
            ):
                return choice
    return None


def is_usual(first: Indices, second: Indices) -> Flags:
    """Whether each row has the second column's commonest level for its level of the first."""
    width = second.max() + 1
    pairs, counts = np.unique(first * width + second, return_counts=True)
    pairs, commonest = pairs[np.argsort(counts, kind="stable")], np.zeros(first.max() + 1, np.int64)
    commonest[pairs // width] = pairs % width
    return np.asarray(commonest[first] == second)


def line_through(source: Setting, own: Setting) -> tuple[float, float] | None:
    """The slope and the intercept, if a column is another in other units, but for rounding."""
    pairs = np.stack([source.amounts[source.codes], own.amounts[own.codes]])
    if np.isnan(pairs).any() or min(len(source.levels), len(own.levels)) < FEWEST_VALUES:
        return None
    slope, intercept = np.polyfit(pairs[0], pairs[1], 1).tolist()
    misses = np.abs(pairs[1] - slope * pairs[0] - intercept)
    rounding = (typed_step(own.amounts, 1.0) or 0.0) + 1e-9 * np.ptp(pairs[1])
    return (
        (slope, intercept) if misses.max() <= min(rounding, STRAIGHT * np.ptp(pairs[1])) else None
    )


def with_conditions(
    settings: Sequence[Setting],
    rows: Indices,
    may_be_parent: Callable[[Setting], bool],
    *,
    zeros: bool = True,
) -> list[Setting]:
    """The settings, with the conditions that explain their gaps or else their `zeros`.

    Parents are filled in more rows than their children, or else hold the words.
    """
    parents, found = list[Setting](), {}
    for own in sorted(settings, key=lambda own: (own.gaps[own.codes].sum(), own.is_numeric)):
        absent = (
            own.gaps if own.gaps.any() else (own.amounts == 0) & (zeros and len(own.levels) > 2)
        )
        found[own] = _with_condition(own, absent, parents, rows)
        parents += [found[own]] * may_be_parent(found[own])
    return [found[own] for own in settings]


def _with_condition(
    own: Setting, absent: Flags, others: Sequence[Setting], rows: Indices
) -> Setting:
    """A setting that is absent just where one or two others have certain levels."""
    applies = ~absent[own.codes]
    if applies.all() or not applies.any():
        return own
    # A parent's level allows the setting if some row has both.
    allowed = {other: np.bincount(other.codes, applies, len(other.levels)) > 0 for other in others}
    allowed = {
        other: levels
        for other, levels in allowed.items()
        if not levels.all() and not levels[list(other.absent)].any()
    }
    for size in (1, 2):
        rated = []
        for parents in combinations(allowed, size):
            met = np.array([allowed[parent][parent.codes] for parent in parents]).all(axis=0)
            if np.array_equal(met, applies):
                beside = size == 1 and abs(parents[0].column - own.column) == 1
                tried = 1 if beside else math.comb(len(others), size)
                rating = _log_chance_of_gaps(parents, allowed, applies, rows, tried)
                rated.append((rating, parents))
        if rated and (best := min(rated, key=lambda each: each[0]))[0] < math.log(FALSE_RULES):
            conditions = {
                parent.name: [parent.levels[code] for code in np.flatnonzero(allowed[parent])]
                for parent in best[1]
            }
            return replace(own, parents=conditions, absent=tuple(np.flatnonzero(absent).tolist()))
    return own


def _log_chance_of_gaps(
    parents: Sequence[Setting],
    allowed: dict[Setting, Flags],
    applies: Flags,
    rows: Indices,
    tried: int,
) -> float:
    """The gaps are one of so many sets of rows, of which the parents' levels explain so many."""
    ruled_out = [p.spellings[k] for p in parents for k in np.flatnonzero(~allowed[p]).tolist()]
    if {cell.lower() for cell in ruled_out} <= OFF_WORDS - {"0"}:  # no amount of "none"
        return -math.inf
    explained = math.prod(math.comb(len(p.levels), int(allowed[p].sum())) for p in parents)
    sets = math.comb(len(rows), int(applies[rows].sum()))
    return math.log(explained * tried) - math.log(sets)


class Mixture(NamedTuple):
    """Parts that have a constant sum."""

    parts: tuple[str, ...]
    total: float
    step: float | None
    """A step that divides the total and the typed amounts."""
    slips: Indices
    """The rows that miss the total by more than rounding."""


def find_mixtures(settings: Sequence[Setting]) -> list[Mixture]:
    """The groups of columns whose sum is constant, within the rounding of their numbers."""
    numeric = [own for own in settings if not (np.isnan(own.amounts).any() or own.is_switch)]
    numeric = [own for own in numeric if len(own.levels) > 1][:MOST_PARTS]
    if len(numeric) < 2:
        return []
    amounts = np.stack([own.amounts[own.codes] for own in numeric], axis=1)
    sample = np.unique(amounts[:: -(-len(amounts) // (10 * SCREENED_ROWS))], axis=0)
    groups, found = list(dict.fromkeys(_groups(sample))), list[Mixture]()
    rated = sorted((*_rated_sum(sample[:, group]), group) for group in groups)
    for rating, total, slack, group in rated:
        names = tuple(numeric[k].name for k in group)
        slips = np.flatnonzero(np.abs(amounts[:, group].sum(axis=1) - total) > slack)
        taken = any(name in mixture.parts for mixture in found for name in names)
        if rating < math.log(FALSE_RULES / len(groups)) and not taken:
            steps = [typed_step(numeric[k].amounts) for k in group]
            steps.append(typed_step(np.array([total])))
            step = None if None in steps else min(filter(None, steps))
            found.append(Mixture(names, total, step, slips))
    return found


def _groups(amounts: Floats) -> Iterator[tuple[int, ...]]:
    """Neighbouring columns, and those with equal weights in the steadiest weighted sum."""
    count = amounts.shape[1]
    yield from (tuple(range(a, b + 1)) for a, b in combinations(range(count), 2))
    weights = np.linalg.lstsq(amounts, np.ones(len(amounts)))[0]
    for weight in weights[weights > 0]:
        if len(alike := np.flatnonzero(np.isclose(weights, weight, 0.2, 0))) > 1:
            yield tuple(alike.tolist())


def _rated_sum(amounts: Floats) -> tuple[float, float, float]:
    """The logarithm of the chance of so steady a sum, that sum, and how far a row may miss it."""
    amounts = np.unique(amounts, axis=0)
    sums, (rows, parts) = amounts.sum(axis=1), amounts.shape
    middle, spread = float(np.median(sums)), math.sqrt(2 * math.pi * amounts.var(axis=0).sum())
    if (
        not 0 < 4 * np.quantile(np.abs(sums - middle), 1 - 2 * SLIPS) + 1e-9 * spread < spread
        or middle <= 0
    ):
        return 0.0, middle, 0.0
    exact = 1e-6 * middle
    step = typed_step(amounts.ravel(), 1.0) or exact
    rounding = parts * min(10.0 ** math.floor(math.log10(step)), 1.0) / 2 + exact
    totals = [float(f"{middle:.{digits}g}") for digits in range(1, 8)]
    for slack in (exact, rounding):
        for total in totals:
            misses = int(np.count_nonzero(np.abs(sums - total) > slack))
            if misses <= SLIPS * rows * (slack > exact or np.isin(totals[:2], total).any()):
                if slack == exact and np.count_nonzero(np.abs(sums - total) > rounding) < misses:
                    continue
                chance = min((2 * slack + step) / spread, 1.0)
                rating = (rows - misses - 1) * math.log(chance) + math.log(math.comb(rows, misses))
                return rating, total, slack
    return 0.0, middle, 0.0
