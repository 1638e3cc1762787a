"""How `learn` prints a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eda.arrays import Edge
from eda.search.protocol import Reason
from eda.text import term_labels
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
        names: Sequence[str] | None,
        reasons: Mapping[Edge, Reason],
    ) -> None:
        """Print the model, as JSON after `fields` or as the end of a summary."""
        if self.as_json:
            terms = [
                {"edge": edge, "coefficient": value}
                | (reason_fields(edge, reasons[edge]) if self.explain and edge in reasons else {})
                for edge, value in model.strongest(len(model.terms), min_order=1)
            ]
            output.echo_json(fields | {"names": names, "constant": model.constant, "terms": terms})
        else:
            self._echo_terms(model, names)
            if self.explain:
                output.echo_rows("Growth", explanations(model, reasons, names))

    def _echo_terms(self, model: WalshModel, names: Sequence[str] | None) -> None:
        orders = sorted(Counter(map(len, model.terms)).items())
        counts = [f"{count:,} of order {order}" for order, count in orders]
        output.echo_rows("Terms", [", ".join([f"constant {model.constant:.6g}", *counts])])
        interactions = model.strongest(self.top)
        singles = WalshModel(model.n, {e: c for e, c in model.terms.items() if len(e) == 1})
        for label, terms in (
            ("Interactions", interactions),
            ("Single bits", singles.strongest(self.top, min_order=1)),
        ):
            output.echo_rows(label, term_labels(terms, names))
        if hidden := len(model.terms) - len(interactions) - min(self.top, len(singles.terms)):
            output.echo_rows("", [f"and {hidden:,} more terms; --top, --out or --json shows them"])
