"""The Markov network that is fitted to all the data, with a prior on every Walsh coefficient."""
