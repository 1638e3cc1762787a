"""Pairwise Markov and conditional random fields whose graph is learned by group-L1."""
