"""The DEUM loop: learn the structure, fit the network, sample it, evaluate, and learn again."""

from eda.search.protocol import Batch, Context, Learner, Probing, Structure
from eda.search.report import Report
from eda.walsh.model import WalshModel


class Deum:
    """One run's search. It knows no budget: the driver stops it."""

    def __init__(self, learner: Learner, context: Context) -> None:
        self.learner = learner
        self.context = context
        self.model = WalshModel(context.n)
        self.converged = False
        """Whether the model has held on fresh checks and its best points are evaluated."""

    def run(self) -> Probing[None]:
        """Ask for points without end. Every generation asks for at least one new point."""
        while True:
            learning = self.learner.learn(self.context)
            structure = learning if isinstance(learning, Structure) else (yield from learning)
            self.model = structure.model or self.model
            yield Batch(self.context.random_points(self.context.batch_size), "sampling")

    def report(self) -> Report:
        """What is known now. Asking changes nothing in the run."""
        return Report(self.model)
