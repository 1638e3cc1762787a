"""What `learn --explain` says: the points that prove each interaction, and how it was grown."""

from collections import defaultdict
from collections.abc import Mapping

from eda.arrays import Edge
from eda.explaining.wording import columns, level_text
from eda.run.result import Result
from eda.search.protocol import Reason
from eda.text import edge_label
from eda.walsh.backgrounds import Backgrounds
from eda.walsh.model import WalshModel
from runners.cli.json_fields import point_field


def explanations(model: WalshModel, reasons: Mapping[Edge, Reason]) -> list[str]:
    """Lines for each step that left an interaction in the model, in the learner's order.

    A step grows one edge, and may bring terms on parts of it, which have no signal of their own.
    The edges that growth only passed through are left out.
    """
    names, backgrounds = model.names, Backgrounds(model)

    def transforms(*edges: Edge) -> list[str]:
        rows = {edge_label(e, names): row for e in edges if (row := backgrounds.coefficient(e))}
        width = max(map(len, rows), default=0)
        return [
            f"  {label:{width}}  mean {row.mean:<+10.4g} σ {row.std:<10.4g} {row.status}"
            for label, row in rows.items()
        ]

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
        lines += transforms(reason.partial, grown)
        if parts := sorted(set(edges) - {grown}, key=lambda edge: (len(edge), edge)):
            lines += ["  within it:", *transforms(*parts)]
    if unexplained := sorted(interactions - reasons.keys()):
        lines.append(f"the learner gave no reason for {len(unexplained):,} of the interactions:")
        lines += transforms(*unexplained)
    return lines or ["the model has no interactions"]


def proof_lines(result: Result) -> list[str]:
    """For each proved interaction: its coefficient, the background, and each corner's value."""
    space, lines = result.space, []
    for names, (points, values, coefficient) in result.proofs.items():
        codes, edge = space.encode(points), [space.index(name) for name in names]
        label, background = " × ".join(names), space.show(codes[0])
        lines.append(f"{label} has the coefficient {coefficient:+.4g} around {background}")
        corners = (
            ", ".join(f"{space.labels[i]}={level_text(space, i, code[i])}" for i in edge)
            for code in codes
        )
        lines += [
            f"  {row}" for row in columns(zip(corners, map("{:.10g}".format, values), strict=True))
        ]
    return lines


def proof_fields(result: Result) -> list[dict[str, object]]:
    """The same for JSON."""
    return [
        {"names": names, **proof._asdict(), "points": list(map(point_field, proof.points))}
        for names, proof in result.proofs.items()
    ]


def reason_fields(edge: Edge, reason: Reason | None, backgrounds: Backgrounds) -> dict[str, object]:
    """A term's transform and reason for JSON. `within` is any larger edge that was grown."""
    row = backgrounds.coefficient(edge)
    fields: dict[str, object] = {} if row is None else row._asdict()
    if reason is not None:
        fields |= reason._asdict() | ({} if _grown(reason) == edge else {"within": _grown(reason)})
        if partial := backgrounds.coefficient(reason.partial):
            fields["partial_transform"] = partial._asdict()
    return fields


def _grown(reason: Reason) -> Edge:
    return tuple(sorted((*reason.partial, reason.variable)))
