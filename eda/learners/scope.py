"""What the baselines and the paper's learner may spend, and which problems they take."""

import math

from eda.search.protocol import Batch, Context, Probing

LEARNING_SHARE = 3 / 4
"""A learner asks for no points after this share of the budget, so that its model is searched."""


def spare_evaluations(context: Context) -> float:
    """How many more points the learner may ask for."""
    if context.budget is None or not context.optimising:
        return math.inf
    return math.floor(LEARNING_SHARE * context.budget) - len(context.archive)


def within_budget(probing: Probing[None], context: Context) -> Probing[bool]:
    """Run some probing until it would spend too much. Return whether it came to its end."""
    try:
        batch = next(probing)
        while len(batch.points if isinstance(batch, Batch) else batch) <= spare_evaluations(
            context
        ):
            batch = probing.send((yield batch))
    except StopIteration:
        return True
    return False


def refuse_levels(learner: str, context: Context) -> None:
    """Refuse a space in which some variable does not have two levels."""
    for label, size in zip(context.space.labels, context.space.sizes, strict=True):
        if size != 2:
            raise ValueError(
                f"the learner {learner} takes variables of two levels, and {label!r} has {size:,}; "
                "subset-walsh, group-l1 and chi-square take any"
            )
    if not context.space.binary:
        raise ValueError(
            f"the learner {learner} takes no ranges, conditions or data on unlisted levels; "
            "subset-walsh, group-l1 and chi-square do"
        )


def refuse_constraints(learner: str, context: Context) -> None:
    """Refuse constraints, for a learner whose probes must be free to flip any bits."""
    if context.feasible.constrained:
        raise ValueError(
            f"the learner {learner} needs every point to be feasible; under constraints, choose "
            "subset-walsh, group-l1, chi-square or lasso"
        )
