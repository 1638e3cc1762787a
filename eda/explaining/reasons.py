"""The part of a summary that says why: what each change brings, and which variables interact."""

from collections.abc import Iterable, Iterator, Sequence

from eda.arrays import Edge
from eda.explaining.explanation import SHOWN_EFFECTS, SHOWN_SHARES, Amount
from eda.explaining.findings import Findings
from eda.explaining.wording import amount, important, is_exact, is_poor, listed
from eda.search.trust import FEWEST
from eda.text import edge_label

SHOWN_NAMES = 30
"""A list of variables is cut off here, unless it is the answer."""

LEAST_TOGETHER = 0.1
"""What changes do together is left out if it is under this part of the largest share."""

Rows = Iterator[tuple[str, Sequence[str | Amount]]]
"""Each label with its lines of text, which a ranking may follow."""


def reason_rows(run: Findings, count: int = SHOWN_EFFECTS) -> Rows:
    """What lies behind one outcome's value, with so many effects and interactions."""
    space = run.model.space
    if has_shares(run):
        yield from _share_rows(run, count)
    elif run.optimising and space.named:
        yield from idle_rows(run)
    if run.untested:
        names = listed([space.labels[i] for i in run.untested], SHOWN_NAMES)
        yield "Untested", ["not looked at yet, or never apart from another change:", *names]
    if not run.optimising or (run.baseline is None and space.names is not None):
        guess = [] if is_tested(run) else ["a guess, from a model that is poor or not yet tested:"]
        if ranking := important(run.model, SHOWN_SHARES):
            yield "Importance", guess + ranking
    if not run.optimising and (effects := clear_effects(run, count)):
        heading = f"what changing only these from {run.reference_name} adds, beyond their parts:"
        yield "Effects", [heading, *effects]
    yield from interaction_rows(run, count)


def interaction_rows(run: Findings, count: int) -> Rows:
    """The interactions that are established, and then what is only suspected."""
    found = run.interactions

    def named(edges: Iterable[Edge]) -> list[str]:
        return listed([edge_label(edge, run.model.space.labels) for edge in edges], count)

    if not found.established:
        yield "Interactions", [_verdict(run)]
    elif count:
        yield "Interactions", named(found.established)
    if count and found.suspected:
        yield "Suspected", named(found.suspected)
    if link := run.model.link:
        yield "Scale", [f"the model is a sum of terms in {link}, where f is the value"]
    if found.by_model or link:
        return
    tested = found.cubes.pairs[1]
    if scale := found.cubes.simpler_scale():
        text = f"in the {scale[0]} of the value, the pairs that were measured add up"
        yield "Scale", [text + ", except:" * bool(scale[1]), *named(scale[1])]
    elif found.cubes.dense:
        text = f"all {tested:,} pairs that were measured interact, so only the largest mean much"
        yield "Scale", [text, "(noise does that too: if values vary, pass noisy=True)"]


def is_tested(run: Findings) -> bool:
    """Whether the model has done well on unseen points from all over the space."""
    return _has_matched(run) or (run.trust.r2 is not None and not is_poor(run.trust))


def has_shares(run: Findings) -> bool:
    """Whether there is a difference to share out: a measured one, or an exact model's."""
    if not (run.optimising and run.changed):
        return False
    return run.differs if run.gain is not None else _has_matched(run)


def is_known(run: Findings, each: Amount) -> bool:
    """Whether a figure is exact, or has an error and can be told from zero."""
    return each.is_clear and (each.error is not None or _has_matched(run))


def clear_effects(run: Findings, count: int) -> list[Amount]:
    """The largest effects that say something."""
    return [each for each in run.explanation.largest_effects(count) if is_known(run, each)]


def _share_rows(run: Findings, count: int) -> Rows:
    told = run.explanation
    shares = told.largest_shares(without=run.idle + run.untested)
    unclear = [each for each in shares if each.edge and not is_known(run, each)]
    if len(unclear) < sum(bool(each.edge) for each in shares):
        origin = f" from {run.reference_name} ({told.baseline_value:.6g})" * (run.baseline is None)
        heading = f"what each change contributes to the difference{origin}:"
        yield (
            "Shares",
            [heading, *(each for each in shares if each.is_clear and each not in unclear)],
        )
    if unclear:
        names = listed([each.label for each in unclear])
        yield "Unclear", ["too little is known to say what these contribute:", *names]
    yield from idle_rows(run)
    least = LEAST_TOGETHER * max((abs(each.value) for each in shares if each.edge), default=0.0)
    effects = [
        e for e in clear_effects(run, SHOWN_NAMES) if len(e.edge) > 1 and abs(e.value) >= least
    ]
    yield "Together", [_together(run, each) for each in effects[:count]]


def idle_rows(run: Findings) -> Rows:
    """The settings of the best point that make no difference."""
    if run.idle:
        # With a baseline, each change is advice, and so each idle one is marked.
        names = listed(list(map(run.setting, run.idle)), None if run.baseline else SHOWN_NAMES)
        where = [] if is_exact(run.trust) else ["(wherever such a change was made alone)"]
        yield "No effect", names + where


def _together(run: Findings, effect: Amount) -> str:
    *others, last = effect.label.split(" × ", len(effect.edge) - 1)
    size = amount(abs(effect.value), effect.error, "")
    more = "more" if run.sign * effect.value > 0 else "less"
    parts = "they do apart" if len(others) == 1 else "their parts add up to"
    verb = "save" if run.minimize else "gain"
    return f"{', '.join(others)} and {last} together {verb} {size} {more} than {parts}"


def _verdict(run: Findings) -> str:
    """What it means that no interaction is established."""
    if is_exact(run.trust) or run.model.n == 1:
        return "none"
    # With no more points than single terms, a sum of singles fits whatever the function is.
    few = len(run.archive.usable()) <= (run.model.space.sizes > 1).sum() + 1
    if (run.trust.unfinished or few) and not run.interactions.cubes.pairs[1]:
        return "not looked at yet"
    return "none shown so far, which does not rule them out"


def _has_matched(run: Findings) -> bool:
    """Whether the model has predicted enough unseen values exactly to speak without an error."""
    return is_exact(run.trust) or (run.trust.matched and run.trust.checks >= FEWEST)
