"""Comparisons of learners: what to run, running it, and what came out."""
