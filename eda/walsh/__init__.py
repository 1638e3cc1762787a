"""The Walsh basis: the model, its transforms and its least-squares fit."""
