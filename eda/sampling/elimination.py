"""Exact maximisation by bucket elimination, with all variables outside the plan held fixed."""

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.compiled import compiled
from eda.sampling.network import ROUNDING, Spins, TermIndex
from eda.sampling.ordering import Plan

ONE, ZERO, TIE = 0, 1, 2
"""A variable's best value, given its scope. As in the paper's row order, a set bit means 0."""


def eliminate(network: TermIndex, plan: Plan, rows: Spins) -> None:
    """Set the plan's variables to an optimum in every row, keeping a row's value in a tie.

    The rows must agree on the held variables that share a term with the plan's.
    """
    ranks = np.full(network.n, network.n)
    ranks[plan.order] = np.arange(len(plan.order))
    places = _lay_out_tables(plan, ranks)
    choices = _pass_messages(network, plan, ranks, places, rows[0])
    _choose(plan, places, choices, rows)


@compiled
def _lay_out_tables(plan: Plan, ranks: Indices) -> Indices:
    """Drop held variables from each scope, sort it by rank, and find where its table starts."""
    order, scopes, widths = plan
    places = np.zeros(len(order) + 1, dtype=np.int64)
    for rank, variable in enumerate(order):
        width = 0
        for place in range(widths[variable]):
            other = scopes[variable, place]
            if ranks[other] < len(order):
                slot = width
                while slot and ranks[scopes[variable, slot - 1]] > ranks[other]:
                    scopes[variable, slot] = scopes[variable, slot - 1]
                    slot -= 1
                scopes[variable, slot] = other
                width += 1
        widths[variable] = width
        places[rank + 1] = places[rank] + (1 << width)
    return places


@compiled
def _pass_messages(
    network: TermIndex, plan: Plan, ranks: Indices, places: Indices, spins: Spins
) -> Bits:
    """Maximise over each variable in turn, and return its best value for each setting of its scope.

    A variable's message is the most that it and those before it can add, for each such setting.
    """
    order, scopes, widths = plan
    messages, choices = np.empty(places[-1]), np.empty(places[-1], dtype=np.uint8)
    largest = 1
    for variable in order:
        largest = max(largest, 1 << widths[variable])
    space, cells = np.empty(2 * largest), np.zeros(largest, dtype=np.int64)
    bits = np.zeros(len(ranks), dtype=np.int64)
    # Who has sent a message to whom, as linked lists of rank + 1.
    last_sender = np.zeros(len(ranks), dtype=np.int64)
    earlier_sender = np.zeros(len(ranks), dtype=np.int64)
    for rank, variable in enumerate(order):
        size = 1 << widths[variable]
        table = space[: 2 * size]
        for place in range(widths[variable]):
            bits[scopes[variable, place]] = 1 << place
        scale = _tabulate_terms(network, variable, ranks, bits, spins, table)
        sender = last_sender[variable] - 1
        while sender >= 0:
            message = messages[places[sender] : places[sender + 1]]
            rest = scopes[order[sender], 1 : widths[order[sender]]]
            scale += _add_message(message, rest, scopes[variable, : widths[variable]], cells, table)
            sender = earlier_sender[sender] - 1
        _maximise(table, ROUNDING * scale, messages[places[rank] :], choices[places[rank] :])
        if widths[variable]:
            earlier_sender[rank] = last_sender[scopes[variable, 0]]
            last_sender[scopes[variable, 0]] = rank + 1
    return choices


@compiled
def _tabulate_terms(
    network: TermIndex, variable: int, ranks: Indices, bits: Indices, spins: Spins, table: Floats
) -> float:
    """Tabulate the terms in which this variable is the first to go, and return their magnitude.

    Bit 0 of a cell's number is the variable, and the higher bits are its scope.
    """
    bounds, members = network.bounds, network.members
    size = len(table) // 2
    field = table[size:]
    for cell in range(size):
        field[cell] = 0.0
    scale = 0.0
    for slot in range(network.offsets[variable], network.offsets[variable + 1]):
        term = network.incident[slot]
        value, cell = network.coefficients[term], 0
        for place in range(bounds[term], bounds[term + 1]):
            other = members[place]
            if ranks[other] == len(ranks):
                value *= spins[other]
            elif ranks[other] > ranks[variable]:
                cell |= bits[other]
            elif other != variable:
                break
        else:
            field[cell] += value
            scale += abs(value)
    half = 1
    while half < size:  # Walsh-Hadamard: from the coefficients of the field to its values
        for block in range(0, size, 2 * half):
            for cell in range(block, block + half):
                low, high = field[cell], field[cell + half]
                field[cell], field[cell + half] = low + high, low - high
        half *= 2
    for cell in range(size):
        value = field[cell]
        table[2 * cell], table[2 * cell + 1] = value, -value
    return scale


@compiled
def _add_message(
    message: Floats, rest: Indices, scope: Indices, cells: Indices, table: Floats
) -> float:
    """Add a message on the table's own variable and `rest`, and return its magnitude."""
    shared = 0
    for place in range(len(scope)):
        step = 0
        if shared < len(rest) and rest[shared] == scope[place]:
            shared += 1
            step = 1 << shared
        for cell in range(1 << place):
            cells[cell + (1 << place)] = cells[cell] + step
    scale = 0.0
    for cell in range(len(table) // 2):
        one, zero = message[cells[cell]], message[cells[cell] + 1]
        table[2 * cell] += one
        table[2 * cell + 1] += zero
        scale = max(scale, abs(one) + abs(zero))
    return scale


@compiled
def _maximise(table: Floats, tie: float, message: Floats, choices: Bits) -> None:
    # Only differences matter. Shifting keeps distant large terms from swamping small ones.
    shift = max(table[0], table[1])
    for cell in range(len(table) // 2):
        one, zero = table[2 * cell], table[2 * cell + 1]
        message[cell] = max(one, zero) - shift
        choices[cell] = TIE if abs(one - zero) <= tie else ONE if one > zero else ZERO


@compiled
def _choose(plan: Plan, places: Indices, choices: Bits, rows: Spins) -> None:
    order, scopes, widths = plan
    for row in range(len(rows)):
        for rank in range(len(order) - 1, -1, -1):
            variable, cell = order[rank], places[rank]
            for place in range(widths[variable]):
                cell += (rows[row, scopes[variable, place]] < 0) << place
            if choices[cell] != TIE:
                rows[row, variable] = 1.0 if choices[cell] == ONE else -1.0
