"""The DEUM loop and what it shares with learners. Nothing here calls the fitness function."""
