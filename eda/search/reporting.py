"""The model of a run so far, and a verdict on it that every point of the run bears out."""

from dataclasses import replace

import numpy as np

from eda.arrays import Floats, Indices
from eda.search.exact import ROUNDING, mispredicted
from eda.search.models import ROWS_PER_TERM
from eda.search.noise import Estimates
from eda.search.protocol import Context, Reason, Structure
from eda.search.report import Report, Trust
from eda.search.strategy import SHORT_RUN
from eda.search.survey import JUDGED
from eda.search.trust import FEWEST, Forecasts, r_squared
from eda.walsh.fitting import fit_complete, with_singles
from eda.walsh.model import WalshModel

GOOD_VALUES, EXACT_SHARE = 20, 0.05
"""An exact model errs by under this share of the range of the best so many distinct values."""

FAR_MISS = 8
"""A point is missed if its error passes that range, and this many times the median error."""

HELD_OUT_EVERY, MOST_HELD_OUT = 5, 200
"""An approximate model is judged by fitting it again without one row in so many."""

LEAST_NOISE = 1e-4
"""A smaller share of the variance is left even by a function that the network fits exactly."""

NOISE_HINT = (
    "Neighbouring points differ erratically, so the function may be noisy. If one point can give "
    "different values, pass noisy=True (--noisy)."
)


def report_of(
    context: Context,
    structure: Structure,
    *,
    checks_passed: int,
    forecasts: Forecasts,
    surveyed: Indices,
    estimates: Estimates,
) -> Report:
    """Work out the model of a structure, and how far it can be trusted."""
    archive, rows = context.archive, context.archive.usable()
    values = archive.values[rows]
    estimate = estimates.best() if context.noisy else None
    hints = _hints(context)
    if not context.noisy and archive.distinct == len(values) == context.space.size:
        model = fit_complete(archive.points(rows), values, context.space)
        if _is_exact(values, archive.predictions(model, rows)):
            trust = Trust(exact=True, checks=len(values), complete=True)
            return Report(model, trust, structure.reasons, None, hints)
    given, held = structure.model, checks_passed
    if given is None and (structure.exact or structure.logarithm or context.plain):
        given = context.model.least_squares(with_singles(context.n, structure.edges))
    if given is None:
        model, tested = _network_model(context, structure := replace(structure), surveyed)
    else:
        model, tested = given, forecasts.pairs()
    trust = Trust(checks=len(tested), r2=r_squared(*tested.T))
    predictions = archive.predictions(model, rows)
    wrong = mispredicted(structure, model, values, predictions).any()
    if held and not wrong and _is_exact(values, predictions):
        return Report(
            model,
            Trust(exact=True, checks=held),
            structure.reasons,
            None,
            hints,
            tested[-held:],
        )
    trust = replace(trust, unfinished=structure.exact and not structure.settled)
    if trust.r2 is not None and not context.noisy:
        own, errors = r_squared(values, predictions), np.abs(values / 2 - predictions / 2)
        far = max(_good_range(values) / 2, FAR_MISS * float(np.median(errors)))
        r2 = trust.r2 if own is None else min(trust.r2, own)
        trust = replace(trust, r2=r2, misses=int(np.count_nonzero(errors > far)))
    reasons = {edge: why for edge, why in structure.reasons.items() if given or edge in model.terms}
    return Report(model, trust, reasons, estimate, hints, tested)


def _network_model(
    context: Context, structure: Structure, surveyed: Indices
) -> tuple[WalshModel, Floats]:
    """The network in the function's own units, and its (value, prediction) on rows held out."""
    archive, rows = context.archive, context.archive.usable()
    if not len(rows):
        return WalshModel(context.space), np.empty((0, 2))
    fork = context.model.fork()
    network, fitted = fork.network, fork.fitted_to
    fork.adopt(structure.edges, grow=structure.grow)
    if structure.grow:
        fork.refresh()
    structure.reasons = {
        edge: Reason(*why) for edge, why in network.reasons().items()
    } or structure.reasons
    network.drop_unconfirmed()
    # The rows around the best point would otherwise outweigh the whole rest of the space.
    others = np.setdiff1d(rows, surveyed)
    room = max(network.dense_rows, ROWS_PER_TERM * len(network.terms)) - len(surveyed)
    step = -(-len(others) // max(room, MOST_HELD_OUT)) or 1
    rows = np.union1d(np.union1d(surveyed, others[::step]), archive.fittest(GOOD_VALUES))
    held = (surveyed if len(surveyed) >= JUDGED else rows)[::-HELD_OUT_EVERY][:MOST_HELD_OUT]
    tested = np.empty((0, 2))
    if len(rows) >= 2 * FEWEST:
        held = held if len(held) >= FEWEST else rows[::-2][:FEWEST]
        predictions = archive.predictions(fitted(np.setdiff1d(rows, held)), held)
        tested = np.column_stack([archive.values[held], predictions])
    return fitted(rows), tested


def _good_range(values: Floats) -> float:
    good = np.unique(values)[-GOOD_VALUES:]
    gaps = np.diff(good / 2)  # by the median gap, since a finite penalty may be among them
    return 2 * float(np.sort(gaps)[(len(gaps) - 1) // 2]) * len(gaps) if len(gaps) else 0.0


def _is_exact(values: Floats, predictions: Floats) -> bool:
    """Whether every error is small beside the differences among the good values."""
    allowed = np.maximum(EXACT_SHARE * _good_range(values), 1e-3 * ROUNDING * np.abs(values))
    if len(values) and not np.ptp(values):
        allowed = ROUNDING * np.abs(values)
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((np.abs(values - predictions) <= allowed).all())


def _hints(context: Context) -> tuple[str, ...]:
    archive, network, hints = context.archive, context.network, []
    if count := np.count_nonzero(np.isfinite(archive.measured) & np.isinf(archive.values)):
        size = -archive.measured[np.isinf(archive.values)].max()
        hints.append(
            f"{count:,} values, of size {size:.3g} or more, were taken for penalties. Their points "
            "count as infeasible, and the model does not describe them."
        )
    if len(archive.usable()) >= FEWEST and context.model.all_alike:
        hints.append(
            "Every point gave the same value, so there was nothing to learn from. If only rare "
            "points differ, give one of them as x0, or declare the constraints."
        )
    prior, long = network.prior, len(archive) >= SHORT_RUN * context.n and network.rows > 0
    one_change = 2 * prior.dense * prior.rates.mean()  # its variance, beyond the sparse terms
    if long and not context.noisy and prior.noise > max(one_change, LEAST_NOISE):
        hints.append(NOISE_HINT)
    return tuple(hints)
