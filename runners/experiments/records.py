"""One finished run, and the JSON file that holds it."""

import hashlib
import json
import re
import reprlib
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from eda.arrays import Edge
from eda.checks import NewerFormatError, check_version, whole_number

FORMAT = "walsh-eda run"
"""What a run's file calls itself."""

VERSION = 2
"""The newest version of that format. A run that version 1 can hold is written as that."""

SLUG_LENGTH = 40
"""How much of a label goes into a file's name. A digest of the whole keeps the names apart."""


class Settings(NamedTuple):
    """What a result depends on, beside its seed. A file or an object is known by its digest."""

    problem: str
    learner: str
    budget: int
    held_out: int
    noisy: bool = False
    on_error: str = "raise"
    timeout: float | None = None


class Scores(NamedTuple):
    """How good a learned model is. None is unknown, or a share of nothing."""

    edge_precision: float | None = None
    edge_recall: float | None = None
    hyperedge_precision: float | None = None
    hyperedge_recall: float | None = None
    coefficient_error: float | None = None
    held_out_r2: float | None = None


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """One learner on one instance. Values are in the problem's own sign, and None is unknown."""

    problem: str
    family: str
    """The problem without its size."""
    learner: str
    seed: int
    """Of the search, and of a built-in problem's instance."""
    settings: Settings
    versions: dict[str, str] = field(default_factory=dict)
    n: int | None = None
    names: list[str] | None = None
    levels: list[list[Any]] | None = None
    """Of each variable, unless the variables are plain bits. A range has an empty list."""
    constraints: list[str] = field(default_factory=list)
    """The declared constraints, in words."""
    minimize: bool = False
    optimum: float | None = None
    bound: float | None = None
    """A value that no point can beat. If the run met it, it is the optimum too."""
    stop_reason: str = "error"
    error: str | None = None
    evaluations: int | None = None
    best_fitness: float | None = None
    x: str | dict[str, Any] | None = None
    """A string of bits, or a level for each name."""
    evaluations_to_optimum: int | None = None
    seconds: float | None = None
    scoring_evaluations: int = 0
    """Those spent on `held_out_r2` and on retesting a noisy run's point: in no other count."""
    scores: Scores = field(default_factory=Scores)
    history: list[tuple[int, float]] = field(default_factory=list)
    """Each new best value, after the number of evaluations that it took."""
    checkpoints: list[tuple[int, Scores]] = field(default_factory=list)
    """The scores of the model so far, likewise."""
    hyperedges: list[Edge] | None = None
    true_hyperedges: list[Edge] | None = None

    @property
    def key(self) -> tuple[str, str, int]:
        """What tells it from the other runs."""
        return self.problem, self.learner, self.seed

    @property
    def has_goal(self) -> bool:
        """False if there was no telling when it saw the optimum, so that it cannot have missed."""
        known = self.optimum is not None or self.bound is not None or self.n is None
        return known and not self.settings.noisy

    @property
    def level_numbers(self) -> list[int]:
        """The best point, as the place of each variable's level among its levels, or else 0."""
        if isinstance(self.x, dict):
            pairs = zip(self.names or (), self.levels or (), strict=True)
            return [own.index(self.x[name]) if own and name in self.x else 0 for name, own in pairs]
        return list(map(int, self.x or ""))

    @property
    def name(self) -> str:
        """The name of its file."""
        return f"{slug(self.problem, self.learner)}-seed{self.seed}.json"

    def to_json(self) -> str:
        """The text of its file, one field a line."""
        fields: dict[str, Any] = {"format": FORMAT, "version": VERSION} | vars(self)
        fields |= {"settings": self.settings._asdict(), "scores": self.scores._asdict()}
        defaults = Settings._field_defaults  # these and the next two came in version 2
        if not (self.levels or self.constraints) and defaults.items() <= fields["settings"].items():
            del fields["levels"], fields["constraints"]
            older = {key: value for key, value in fields["settings"].items() if key not in defaults}
            fields |= {"version": 1, "settings": older}
        lines = (f'  "{k}": {json.dumps(v, allow_nan=False)}' for k, v in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"


def slug(*labels: str) -> str:
    """A file name that is safe everywhere, and that other labels do not share."""
    words = [re.sub(r"[^a-z0-9]+", "-", text.lower())[-SLUG_LENGTH:].strip("-") for text in labels]
    digest = hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:8]
    return "-".join([*filter(None, words), digest])


def read_run(path: Path) -> RunRecord:
    """Read a run's file."""
    try:
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        check_version(whole_number('"version"', stored.pop("version")), VERSION)
        return _from_fields(stored)
    except NewerFormatError as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path} is damaged or not a run ({cause}); remove it, and compare makes it again"
        ) from None


def _from_fields(stored: dict[str, Any]) -> RunRecord:
    stored["settings"] = Settings(**stored["settings"])
    stored["scores"] = Scores(**stored["scores"])
    stored["history"] = [(count, value) for count, value in stored["history"]]
    stored["checkpoints"] = [(count, Scores(*scores)) for count, scores in stored["checkpoints"]]
    for key in ("hyperedges", "true_hyperedges"):
        stored[key] = stored[key] and [tuple(edge) for edge in stored[key]]
    for key, kind in get_type_hints(RunRecord).items():
        if key in stored and not isinstance(stored[key], _outer_types(kind)):
            raise TypeError(f"{key} cannot be {reprlib.repr(stored[key])}")
    return RunRecord(**stored)


def _outer_types(annotation: Any) -> tuple[type, ...]:
    """What `isinstance` can check of an annotation. JSON tools may write 8.0 as 8."""
    members = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    kinds = tuple(get_origin(member) or member for member in members)
    return (*kinds, int) if float in kinds else kinds
