"""A fitness function in a file: walsh-eda run examples/fitness.py:stripes --n 30"""


def stripes(x):
    """How many neighbouring bits differ. x is an array of 0s and 1s."""
    return (x[1:] != x[:-1]).sum()
