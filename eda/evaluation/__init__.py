"""The one path to the fitness function: budget, cache, workers and journal."""
