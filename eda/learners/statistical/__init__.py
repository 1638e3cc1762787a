"""Learning where residuals never vanish: noise, monotone links, dense functions and tables."""

from eda.learners.statistical.learner import StatisticalGrowth

__all__ = ["StatisticalGrowth"]
