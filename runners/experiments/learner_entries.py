"""The learners of a comparison, from the ways in which users give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eda.learners import make_learner
from eda.search.protocol import Learner
from problems import Problem
from problems.specs import options_of, split_spec
from problems.user_code import is_user_code, load_object
from runners.experiments import fingerprint
from runners.experiments.fingerprint import SourceFile
from runners.experiments.variants import (
    Options,
    Variant,
    as_table,
    locate,
    name_of,
    variants,
    with_options,
)
from runners.learner_specs import build_learner

LearnerLike = str | Learner | Mapping[str, Any]


@dataclass(frozen=True)
class LearnerEntry:
    """A learner, or the name of a reference."""

    label: str
    source: str | Learner
    fingerprint: str
    file: SourceFile | None = None
    plain: bool = False
    """Whether it runs as a published DEUM, without the search that learners otherwise share."""

    def build(self, problem: Problem) -> Learner:
        """A fresh learner for one run."""
        if self.file:
            self.file.pin()
        if isinstance(self.source, str):
            return build_learner(self.source, problem)
        return make_learner(self.source)


def learner_entries(given: LearnerLike, root: Path) -> list[LearnerEntry]:
    """One entry for each combination of options."""
    return [_learner_entry(variant, root) for variant in variants(as_table(given))]


def _learner_entry(variant: Variant, root: Path) -> LearnerEntry:
    source, options, label, _ = variant
    if not isinstance(source, str):
        plain = _is_plain(options)
        if options or isinstance(source, type):
            raise TypeError(f"give the learner {name_of(source)} as an object, with its options")
        mark, digest = ":plain" * plain, fingerprint.of_object(make_learner(source))
        return LearnerEntry(label or name_of(source) + mark, source, digest + mark, plain=plain)
    spec = with_options(source, options)
    located, file = locate(spec, root) if is_user_code(spec) else (spec, None)
    identity = f"{spec} {file.digest}" if file else spec
    stem, separator, rest = located.rpartition(".py:")
    name, options = split_spec(rest)
    bare = stem + separator + name
    if "plain" not in options or (file and _takes_plain(bare)):
        return LearnerEntry(label or spec, located, identity, file)
    plain = _is_plain(options)
    return LearnerEntry(label or spec, with_options(bare, options), identity, file, plain)


def _is_plain(options: Options) -> bool:
    """Take out the one option that is the comparison's and not the learner's."""
    plain = options.pop("plain", False)
    if not isinstance(plain, bool):
        raise ValueError(f"plain must be true or false, not {plain!r}")
    return plain


def _takes_plain(spec: str) -> bool:
    """Whether a user's learner has an option of that name itself."""
    maker = load_object(spec)
    return callable(maker) and "plain" in options_of(maker)
