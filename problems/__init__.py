"""Things to optimise: built-in families, files, and users' functions and programs."""

from problems.loading import load, load_table
from problems.problem import Problem
from problems.program import Program

__all__ = ["Problem", "Program", "load", "load_table"]
