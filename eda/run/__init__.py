"""One run: its options, its state, the loop that evaluates for it, and its result."""
