"""The default learner: growth from partial signals, with evaluations shared between subsets."""

from eda.learners.subset_walsh.learner import SubsetWalsh

__all__ = ["SubsetWalsh"]
