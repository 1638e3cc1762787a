"""The DEUM loop, its schedule and its proposers, and what a learner sees of a run."""
