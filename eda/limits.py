"""The sizes past which a job is refused before any work. docs/limits.md states them for users."""

MAX_VARIABLES = 100_000
"""The longest string of bits."""

MAX_LEVELS = 5_000
"""The most levels in one variable's list."""

MAX_RANGES = 1000
"""The most wide ranges in a space. Each keeps a grid of up to 20,000 values."""

MAX_TOTAL_LEVELS = 2_000_000
"""The most levels of all lists together."""

MAX_CONSTRAINT_CELLS = 2**25
"""The most inequalities times levels of all variables, which are kept as one matrix."""

MAX_OBJECTIVES, MAX_REQUIREMENTS = 4, 16
"""With more objectives nearly every point is on the front. Each outcome also needs a model."""

MAX_SUBSET = 20
"""The most variables in one subset Walsh transform, which takes 2^k evaluations a sample."""

MAX_FITTED_SUBSET = 10
"""The same for a fitted model, where each of the 2^k coefficients costs N² for N points."""

MAX_WORKERS = 512
"""The most processes that a run starts. More belong on a cluster, behind `executor`."""

MAX_BATCH_SIZE = 10_000
"""The most points that are evaluated at once."""

MAX_ARCHIVE_BYTES = 16 * 2**30
"""The most memory that a run's evaluations may take."""

MAX_SWEEPS = 10**9
"""Past this, a chain of `anneal` on even a small model runs for hours."""

MAX_CHAIN_BITS = 2**27
"""The most bits in all chains of `anneal` together, which then take a few GiB on the way."""

MAX_JOINT_STATES = 2**20
"""The largest table of exact pairwise inference: a complete graph of 20 binary nodes."""

MAX_EDGE_WEIGHTS = 5_000_000
"""The size of a pairwise model. The solver keeps about fifty vectors of this length."""

MAX_GROUP_L1_VARIABLES = 1000
"""The longest string for the learner group-l1, whose model has weights for every pair."""

MAX_PAIR_TEST_VARIABLES = 3000
"""The longest string for the learners that test every pair."""

MAX_LASSO_TERMS = 5_000_000
"""The most terms that the learner lasso scores in one pass."""

MAX_FILE_BYTES = 256 * 2**20
"""The most text that is read from a problem's file, after decompression."""

MAX_TABLE_CELLS = 2**22
"""The most cells of a problem's lookup tables that are stored, or expanded into true terms."""

MAX_GP_BUDGET = 2000
"""The largest budget of the reference optuna-gp, whose fit for each point is cubic in them all."""

MAX_RUNS = 100_000
"""A report holds all runs in memory, and a comparison larger than this is taken for a mistake."""


def most_evaluations(n: int) -> int:
    """How many evaluations of n bits fit in the archive."""
    copies, bookkeeping = 3, 250  # a key, a packed row and room to grow; Python's own bytes
    return MAX_ARCHIVE_BYTES // (copies * ((n + 7) // 8) + bookkeeping)


def default_budget(n: int) -> int:
    """Where a run without a budget ends if its model never settles."""
    return min(10_000 + 200 * n, most_evaluations(n))
