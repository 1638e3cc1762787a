"""The model of a run so far, and a verdict on it that every point of the run bears out."""

from dataclasses import replace

import numpy as np

from eda.arrays import Edge, Floats, Indices
from eda.network.fit import ROWS_BEFORE_GROWTH
from eda.search.archive import Archive
from eda.search.cubes import Cubes
from eda.search.exact import ROUNDING, mispredicted
from eda.search.models import ROWS_PER_TERM
from eda.search.noise import Estimates
from eda.search.protocol import Context, Reason, Structure
from eda.search.report import Report, Trust
from eda.search.significance import significant_edges
from eda.search.strategy import SHORT_RUN
from eda.search.survey import JUDGED
from eda.search.trust import ENOUGH_CHECKS, FEWEST, Forecasts, isolated, r_squared, sure_r_squared
from eda.walsh.fitting import fit_complete, with_singles
from eda.walsh.link import scaled
from eda.walsh.model import WalshModel

GOOD_VALUES, EXACT_SHARE = 20, 0.05
"""An exact model errs by under this share of the range of the best so many distinct values."""

FAR_MISS = 8
"""A point is missed if its error passes that range, and this many times the median error."""

HELD_OUT_EVERY, MOST_HELD_OUT, FOLDS = 5, 200, 3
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
    converged: bool,
    forecasts: Forecasts,
    surveyed: Indices,
    estimates: Estimates,
) -> Report:
    """Work out the model of a structure, and how far it can be trusted."""
    archive, rows = context.archive, context.archive.usable()
    values = archive.values[rows]
    estimate = estimates.best() if context.noisy and estimates.archive is archive else None
    hints = _hints(context)
    if not context.noisy and archive.distinct == len(values) == context.space.size:
        model = fit_complete(archive.points(rows), values, context.space)
        if _is_exact(values, archive.predictions(model, rows)):
            trust = Trust(exact=True, checks=len(values), complete=True)
            return Report(model, trust, structure.reasons, None, hints)
    given, held = structure.model, checks_passed
    ended = structure.settled or archive.distinct == context.space.size
    if given is None and (structure.exact or structure.logarithm or context.plain):
        given = context.model.least_squares(with_singles(context.n, structure.edges))
    elif given is not None and structure.exact and ended and not context.plain:
        refuted = mispredicted(structure, given, values, archive.predictions(given, rows)).any()
        if refuted and len(rows) <= context.network.dense_rows:  # the network has error bars
            structure, given = Structure(list(given.terms), grow=True), None
    if given is None:
        model, tested = _network_model(context, structure := replace(structure), surveyed)
    else:
        model, tested = given, forecasts.pairs()
    trust = Trust(
        checks=len(tested),
        r2=sure_r_squared(*tested.T, random=given is None and len(surveyed) >= JUDGED),
    )
    if given is not None:
        trust = replace(trust, where="that the search went on to")
    probed = given is not None and bool(
        structure.exact and structure.reasons and not structure.grow
    )
    predictions = archive.predictions(model, rows)
    wrong = mispredicted(structure, model, values, predictions).any()
    if (
        held
        and not wrong
        and _is_exact(*(scaled(each, model.link) for each in (values, predictions)))
    ):
        exact = held >= ENOUGH_CHECKS or converged
        trust = Trust(exact=exact, checks=held, matched=not exact)
        return Report(model, trust, structure.reasons, None, hints, tested[-held:], probed)
    trust = replace(trust, unfinished=structure.exact and not structure.settled)
    if len(values) and not context.noisy:
        own, errors = r_squared(values, predictions), np.abs(values / 2 - predictions / 2)
        far = max(_good_range(values) / 2, FAR_MISS * float(np.median(errors)))
        r2 = trust.r2 if own is None or trust.r2 is None else min(trust.r2, own)
        trust = replace(trust, r2=r2, misses=int(np.count_nonzero(errors > far)))
    reasons = {edge: why for edge, why in structure.reasons.items() if given or edge in model.terms}
    return Report(model, trust, reasons, estimate, hints, tested, probed)


def recorded_report(archive: Archive, *, noisy: bool) -> Report:
    """The report of an outcome that no search has modelled."""
    return report_of(
        Context(archive.n, np.random.default_rng(0), archive, noisy=noisy),
        Structure(grow=True),
        checks_passed=0,
        converged=False,
        forecasts=Forecasts(),
        surveyed=np.empty(0, dtype=np.int64),
        estimates=Estimates(archive),
    )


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
    if structure.grow:
        fork.adopt(_edges_to_fit(context, network.edges), grow=False)
    # The rows around the best point would otherwise outweigh the whole rest of the space.
    others = np.setdiff1d(rows, surveyed)
    room = max(network.dense_rows, ROWS_PER_TERM * len(network.terms)) - len(surveyed)
    step = -(-len(others) // max(room, MOST_HELD_OUT)) or 1
    rows = np.union1d(np.union1d(surveyed, others[::step]), archive.fittest(GOOD_VALUES))
    folds = [surveyed[::-HELD_OUT_EVERY][:MOST_HELD_OUT]]
    if len(surveyed) < JUDGED:
        # These few rows are all that the model knows of most of the space, so they take turns.
        held = isolated(archive, rows, context.feasible)[: max(len(rows) // HELD_OUT_EVERY, FEWEST)]
        enough = FEWEST <= len(held) <= len(rows) / 2
        folds = [held[start::FOLDS] for start in range(FOLDS * enough)]
    pairs = [
        np.column_stack(
            [archive.values[held], archive.predictions(fitted(np.setdiff1d(rows, held)), held)]
        )
        for held in folds
    ]
    tested = np.vstack([np.empty((0, 2)), *pairs])
    return fitted(rows), tested


def _edges_to_fit(context: Context, grown: list[Edge]) -> list[Edge]:
    """The edges that are proved or pass a test, and all the grown ones if the rows are many.

    A false edge makes the model too sure of itself, and growth on few rows admits many.
    """
    archive = context.archive
    ample = len(archive.usable()) > ROWS_BEFORE_GROWTH * len(context.network.basis.singles)
    proofs = {} if context.noisy else Cubes(archive).proofs
    proved = sorted(proofs, key=lambda edge: -abs(proofs[edge].contrast))[: archive.n]
    return [*grown * ample, *proved, *significant_edges(archive, [*proved, *grown])]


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
        size = abs(archive.measured[np.isinf(archive.values)].max())
        hints.append(
            f"{count:,} values were taken for penalties, the mildest of size {size:.3g}. Their "
            "points count as infeasible, and the model does not describe them."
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
