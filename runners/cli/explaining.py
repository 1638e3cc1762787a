"""What `learn --explain` says: the step of growth that brought each interaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from eda.arrays import Edge
from eda.search.protocol import Reason
from eda.text import edge_label
from eda.walsh.model import WalshModel


def explanations(
    model: WalshModel, reasons: Mapping[Edge, Reason], names: Sequence[str] | None
) -> list[str]:
    """A line for each step that left an interaction in the model, in the learner's order.

    A step grows one edge, and may bring terms on parts of it, which have no signal of their own.
    The edges that growth only passed through are left out.
    """
    interactions = {edge for edge in model.terms if len(edge) > 1}
    brought: dict[Reason, list[Edge]] = defaultdict(list)
    for edge, reason in reasons.items():
        if edge in interactions:
            brought[reason].append(edge)
    lines = []
    for reason, edges in brought.items():
        grown = _grown(reason)
        whole, partial, last = (
            edge_label(edge, names) for edge in (grown, reason.partial, (reason.variable,))
        )
        note = "" if grown in interactions else " (no term of its own)"
        lines.append(f"{whole}{note}: {partial} was partial, and {last} completed it")
        if parts := sorted(set(edges) - {grown}, key=lambda edge: (len(edge), edge)):
            lines.append(f"  within it: {', '.join(edge_label(edge, names) for edge in parts)}")
    if unexplained := len(interactions - reasons.keys()):
        lines.append(f"the learner gave no reason for {unexplained:,} of the interactions")
    return lines or ["the model has no interactions"]


def reason_fields(edge: Edge, reason: Reason) -> dict[str, object]:
    """A term's reason for JSON. `within` is the larger edge that the reason is about, if any."""
    grown = _grown(reason)
    return reason._asdict() | ({} if grown == edge else {"within": grown})


def _grown(reason: Reason) -> Edge:
    return tuple(sorted((*reason.partial, reason.variable)))
