"""What a column's heading says about it. Content and position decide where it says nothing."""

import re
from typing import NamedTuple

PREDICTED = re.compile(r"predicted( .+)?|chance of meeting")
"""The columns that `suggest` adds."""

NEVER_SETTINGS = re.compile(
    r"((bio|tech)\w* )?(rep|replica|replicate|repeat|repetition)s? ?(no|nr|num|number|id)?"
    r"|(note|comment|remark)s?|(.+ )?(sd|se|sem|std|stdev|stddev|stderr)|" + PREDICTED.pattern
)
"""Replicate numbers, notes, standard deviations and predictions."""

LABELS = re.compile(
    r"(.+ )?id|(run|row|trial|sample|experiment|well|plate|batch|block|round|index|date|timestamp)"
    r" ?(no|nr|num|number|id|name|order)?"
)
"""Where or when a row was made."""

SEQUENCES = re.compile(r"(.+ )?(seq|sequence|genotype|variant|peptide|motif|combo)s?")
"""Strings in which each letter is a variable."""

PERCENTAGES = re.compile(r"\b(yield|purity|conversion|selectivity|accuracy|recovery|viability)\b")
"""Results that cannot pass 100%."""

RESULTS = re.compile(
    PERCENTAGES.pattern + r"|\b(fitness|result|response|outcome|score|loss|error|rmse|mse|mae|auc"
    r"|f1|conv|yld|ee|turnover|impurity|impurities|byproduct|titer|titre|cost|throughput|latency|runtime)\b"
)
"""What is measured."""

VAGUE_RESULTS = re.compile(r"[yf]|value|output|target|objective|mean|average")
"""Likely names for the result, which a setting may have too."""

SETTINGS = re.compile(
    r"\b(temp|temperature|pressure|ph|conc|concentration|dose|amount|loading|eq|equiv|equivalents"
    r"|minutes|hours|(reaction|residence|incubation) time|catalyst|ligand|base|solvent|additive)\b"
)
"""What is set."""


class Heading(NamedTuple):
    """A column's name, as words in lower case."""

    words: str

    @classmethod
    def of(cls, name: str) -> "Heading":
        """The heading of `Yield_pct` or `ligandCAS`."""
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
        return cls(" ".join(re.findall(r"[^\W_]+", spaced.lower())))

    def is_(self, kind: re.Pattern[str]) -> bool:
        """Whether the whole heading is of a kind."""
        return kind.fullmatch(self.words) is not None

    @property
    def result(self) -> str | None:
        """The word that makes it a result's."""
        return match[0] if (match := RESULTS.search(self.words)) else None

    @property
    def setting(self) -> bool:
        """Whether it is a setting's."""
        return self.result is None and SETTINGS.search(self.words) is not None

    def resembles(self, other: "Heading") -> bool:
        """Whether one has all the words of the other, as `ligand CAS` has of `ligand`."""
        mine, theirs = set(self.words.split()), set(other.words.split())
        return mine < theirs or theirs < mine
