"""A Metropolis walk that stays within linear constraints, by changes and their repairs.

With no tables to score points it draws feasible points. With tables and cooling it anneals.
"""

from typing import NamedTuple

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.space.linear import Rows, Wide
from eda.space.variable import MOST_TRIED

MAX_REPAIRS = 12
"""The most changes that follow a move to bring it back within the constraints."""

REPAIR_CHOICES = 16
"""A repair is the best of at most so many random changes that ease a broken row."""

PROBES_PER_MEMBER = 4
"""Random probes miss a row's only useful variable with probability exp(-this)."""

MOVES_PER_ROUND = 16
"""A walk ends after a whole round. Ending on the work alone would favour the dear moves."""


SWAP, BLOCK, ANY = 0, 1, -1
"""Two of the four kinds of move, of which the others change one variable; and a random level."""

MULTIPLIER, GRID = np.uint64(6364136223846793005), 2**30
"""Knuth's linear congruential generator, far cheaper here than NumPy's, and its finest draw."""


class TableSum(NamedTuple):
    """A sum of tables. Table t adds cells[origins[t] + Σ stride · x_i over its variables]."""

    origins: Indices
    cells: Floats
    bounds: Indices
    members: Indices
    """Table t is on the variables members[bounds[t] : bounds[t + 1]]."""
    slot_starts: Indices
    slot_tables: Indices
    slot_strides: Indices
    """Variable i has its tables and its strides in the slots from slot_starts[i] on."""


def no_tables(n: int) -> TableSum:
    """The sum that is 0 everywhere."""
    none, starts = np.zeros(0, dtype=np.int64), np.zeros(n + 1, dtype=np.int64)
    return TableSum(none, np.zeros(0), starts[:1], none, starts, none, none)


@compiled
def walk(
    rows: Rows,
    tables: TableSum,
    points: Wide,
    fixed: Flags,
    temperatures: Floats,
    work: int,
    most_moves: int,
    most_repairs: int,
    seed: int,
) -> Wide:
    """Move each point in place, and return the best point that each has passed.

    A point takes about `work` steps of arithmetic, shared among the temperatures, or stops at
    `most_moves`. One that starts outside the constraints is inside after its first move, and with
    no moves it is only repaired. The steps are closures because numba counts references to every
    array passed in a call.
    """
    offsets, loads, limits, units, row_starts, own_rows, member_starts, row_members, ranks = rows
    origins, cells, bounds, members, slot_starts, slot_tables, slot_strides = tables
    n, best_points = len(fixed), points.copy()
    x, at, totals = np.zeros(n, np.int64), origins.copy(), np.zeros(len(limits))
    changed, swapped, held = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.bool_)
    # `swapped` holds a planned level until it is set, and then the level that it replaced.
    suspects, suspected = np.zeros(len(limits), np.int64), np.zeros(len(limits), np.bool_)
    counts = np.zeros(3, np.int64)
    changes, open_rows, spent = 0, 1, 2  # places in `counts`, since closures cannot assign

    state = np.full(1, seed, np.uint64)

    def draw(count: int) -> int:
        state[0] = state[0] * MULTIPLIER + np.uint64(1)
        return np.int64(state[0] >> np.uint64(32)) * count >> 32  # type: ignore[return-value]

    def other_level(i: int) -> int:
        size = offsets[i + 1] - offsets[i]
        level = x[i] + 1 + draw(size - 1)
        return int(level - size * (level >= size))

    def count_up_to(row: int, i: int, load: float) -> int:
        """How many of the variable's levels have at most this load."""
        low, high = 0, offsets[i + 1] - offsets[i]
        while low < high:
            middle = (low + high) // 2
            if loads[row, offsets[i] + ranks[row, offsets[i] + middle]] <= load:
                low = middle + 1
            else:
                high = middle
        return low

    def easing_level(row: int, i: int) -> int:
        """Among many levels, one that just mends the row, or else any that has no more load."""
        load = loads[row, offsets[i] + x[i]]
        first, end = 0, count_up_to(row, i, load - (totals[row] - limits[row]))
        if end:
            load = loads[row, offsets[i] + ranks[row, offsets[i] + end - 1]]
            first = count_up_to(row, i, np.nextafter(load, -np.inf))
        else:
            end = count_up_to(row, i, load)
        level = ranks[row, offsets[i] + first + draw(end - first)]
        return np.int64(level)  # type: ignore[return-value]

    def shift_loads(i: int, level: int) -> None:
        for place in range(row_starts[i], row_starts[i + 1]):
            row = own_rows[place]
            totals[row] += loads[row, offsets[i] + level] - loads[row, offsets[i] + x[i]]
            if totals[row] > limits[row] and not suspected[row]:
                suspects[counts[open_rows]], suspected[row] = row, True
                counts[open_rows] += 1
        x[i] = level

    def plan(i: int, level: int) -> None:
        if not held[i] and level != x[i]:
            changed[counts[changes]], swapped[counts[changes]], held[i] = i, level, True
            counts[changes] += 1

    def shift_cells(direction: int) -> float:
        """Apply the changes to the tables, or take them back, and return the gain."""
        gain = 0.0
        for k in range(counts[changes]):
            i = changed[k]
            step = direction * (x[i] - swapped[k])
            for slot in range(slot_starts[i], slot_starts[i + 1]):
                table = slot_tables[slot]
                gain -= cells[at[table]]
                at[table] += step * slot_strides[slot]
                gain += cells[at[table]]
            counts[spent] += slot_starts[i + 1] - slot_starts[i]
        return gain

    def propose() -> None:
        """Plan to change one variable or two, to swap two levels, or to change all of a table's."""
        i, j, kind = draw(n), draw(n), draw(4)
        level, partner_level, first, end = ANY, ANY, 0, 0
        if kind == SWAP:
            for _ in range(n):
                if x[j] != x[i]:
                    break
                j = draw(n)
                counts[spent] += 1
            if offsets[i + 1] - offsets[i] == offsets[j + 1] - offsets[j]:
                level, partner_level = x[j], x[i]
        elif kind == BLOCK and slot_starts[i + 1] > slot_starts[i]:
            table = slot_tables[slot_starts[i] + draw(slot_starts[i + 1] - slot_starts[i])]
            first, end = bounds[table], bounds[table + 1]
        plan(i, level)
        for place in range(first, end):
            plan(members[place], ANY)
        if kind <= BLOCK and end - first < 2:
            plan(j, partner_level)

    def ease(row: int) -> bool:
        """Plan a change that lowers this row's sum, and the excess of all rows most."""
        first, count = member_starts[row], member_starts[row + 1] - member_starts[row]
        chosen, chosen_level, least, choices = -1, 0, np.inf, 1 + draw(REPAIR_CHOICES)
        for _ in range(PROBES_PER_MEMBER * count):
            counts[spent] += 1
            i = row_members[first + draw(count)]
            many = offsets[i + 1] - offsets[i] > MOST_TRIED
            level = easing_level(row, i) if many else other_level(i)
            old, new = offsets[i] + x[i], offsets[i] + level
            if held[i] or loads[row, new] >= loads[row, old]:
                continue
            rise, left = 0.0, 0.0
            for place in range(row_starts[i], row_starts[i + 1]):
                other = own_rows[place]
                excess = totals[other] - limits[other]
                after = max(excess + loads[other, new] - loads[other, old], 0.0)
                rise += (after - max(excess, 0.0)) / units[other]
                left += after
            if rise < least or left == 0:
                chosen, chosen_level, least = i, level, rise
            choices -= 1
            if left == 0 or choices == 0:
                break
        if chosen >= 0:
            plan(chosen, chosen_level)
        return chosen >= 0

    def carry_out() -> bool:
        """Make the planned changes, and plan repairs until no row is broken or none helps."""
        done, allowed = 0, counts[changes] + most_repairs
        while done < counts[changes] or counts[open_rows]:
            if done < counts[changes]:
                i, level = changed[done], swapped[done]
                swapped[done] = x[i]
                shift_loads(i, other_level(i) if level == ANY else level)
                done += 1
                continue
            row = suspects[counts[open_rows] - 1]
            if totals[row] <= limits[row]:
                suspected[row] = False
                counts[open_rows] -= 1
            elif done == allowed or not ease(row):
                return False
        return done > 0

    for k in range(len(points)):
        for table in range(len(at)):
            at[table] = origins[table]
        for i in range(n):
            x[i], held[i] = points[k, i], fixed[i]
            for slot in range(slot_starts[i], slot_starts[i + 1]):
                at[slot_tables[slot]] += slot_strides[slot] * x[i]
        for row in range(len(limits)):
            totals[row], suspects[row], suspected[row] = 0.0, row, True
            for i in range(n):
                totals[row] += loads[row, offsets[i] + x[i]]
        counts[open_rows], counts[spent] = len(limits), 0
        value, best, tries, moves = 0.0, 0.0, 0, 0
        while moves < max(most_moves, 1) and (counts[spent] < work or tries % MOVES_PER_ROUND):
            stage = min(counts[spent] * len(temperatures) // work, len(temperatures) - 1)
            tries += 1
            counts[changes] = 0
            if most_moves:
                propose()
            taken = carry_out()
            if taken:
                gain = shift_cells(1)
                taken = gain >= 0 or gain > temperatures[stage] * np.log((1 + draw(GRID)) / GRID)
                if not taken:
                    shift_cells(-1)
                else:
                    if gain < 0 and value >= best:  # the best is copied only on leaving it
                        best = value
                        for i in range(n):
                            best_points[k, i] = x[i]
                        for place in range(counts[changes]):
                            best_points[k, changed[place]] = swapped[place]
                    value += gain
                    moves += 1
            for place in range(counts[changes]):
                held[changed[place]] = False
                if not taken:
                    shift_loads(changed[place], swapped[place])
            counts[spent] += 1 + counts[changes]
        for i in range(n):
            points[k, i] = x[i]
            if value >= best:
                best_points[k, i] = x[i]
    return best_points
