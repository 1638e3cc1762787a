"""Group-L1 regularisation: the penalty, a solver for any loss, and one for least squares."""
