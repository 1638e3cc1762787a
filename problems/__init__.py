"""Things to optimise: built-in families, files, and users' functions and programs."""

from problems.loading import load, load_program, load_table
from problems.problem import Problem
from problems.user_code import load_object

__all__ = ["Problem", "load", "load_object", "load_program", "load_table"]
