"""Samplers of a Walsh model, read as the energy of a Markov network."""
