"""How `learn` prints a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from eda.arrays import Edge
from eda.search.protocol import Reason
from eda.text import term_labels
from eda.walsh.backgrounds import Backgrounds
from eda.walsh.model import WalshModel
from runners.cli import output
from runners.cli.explaining import explanations, reason_fields


@dataclass(frozen=True)
class View:
    """What the user has asked to see of a model."""

    explain: bool
    top: int
    as_json: bool

    def show(
        self,
        fields: dict[str, object],
        model: WalshModel,
        reasons: Mapping[Edge, Reason],
        established: Sequence[Sequence[str]],
    ) -> None:
        """Print the model, as JSON after `fields` or as the end of a summary."""
        if not self.as_json:
            self._echo_terms(model, established)
            if self.explain:
                output.echo_rows("Growth", explanations(model, reasons))
            return
        terms, backgrounds, labels = [], Backgrounds(model), model.space.labels
        for edge, value in model.strongest(len(model.terms), min_order=1):
            term: dict[str, object] = {"edge": edge, "coefficient": value}
            if model.names is not None:
                term["names"] = [labels[variable] for variable in edge]
            if edge in model.tables:
                term["table"] = model.table(edge).tolist()
            if self.explain and len(edge) > 1:
                term |= reason_fields(edge, reasons.get(edge), backgrounds)
            terms.append(term)
        space = model.space.to_json() if model.space.named else {}
        if model.link:
            fields = fields | {"link": asdict(model.link)}
        output.echo_json(
            fields | {"names": model.names, **space, "constant": model.constant, "terms": terms}
        )

    def _echo_terms(self, model: WalshModel, established: Sequence[Sequence[str]]) -> None:
        orders = sorted(Counter(map(len, model.terms)).items())
        counts = [f"{count:,} of order {order}" for order, count in orders]
        lines = [", ".join([f"constant {model.constant:.6g}", *counts])]
        if model.link:
            lines.append(f"(the terms add up to {model.link}, where f is the value)")
        if not model.space.binary:
            lines.append("(on more than two levels, a term is given by its root mean square)")
        shown, sure = model.strongest(self.top, min_order=1), list(map(set, established))
        for (edge, _), line in zip(shown, term_labels(shown, model.names), strict=True):
            names = {model.space.labels[i] for i in edge}
            doubtful = len(edge) > 1 and not any(names <= each for each in sure)
            lines.append(line + "  (suspected)" * doubtful)
        if hidden := len(model.terms) - len(shown):
            lines.append(f"and {hidden:,} more terms; --top, --out or --json shows them")
        output.echo_rows("Walsh terms", lines)
