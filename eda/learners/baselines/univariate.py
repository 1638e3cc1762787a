"""No interactions: the first DEUM (Shakya, McCall and Brown, 2005)."""

from eda.learners.baselines.rounds import RoundLearner


class Univariate(RoundLearner):
    """Fits one coefficient for each variable, and no others."""

    def __init__(self) -> None:
        super().__init__()
        self.complete = True
