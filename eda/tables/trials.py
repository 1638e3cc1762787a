"""The tables of scikit-learn's `cv_results_` and Optuna's `trials_dataframe`."""

import re

from eda.tables.settings import folded
from eda.tables.sheet import Sheet

PREFIXES = ("param_", "params_")
"""How their variables are marked."""

RESULT = re.compile(r"mean_test_.+|value|values_.+")


def trial_columns(sheet: Sheet) -> tuple[list[int], list[int]]:
    """The columns of the variables and of the results, or none if it is no table of trials."""
    parameters = [c for c in sheet.used if sheet.name(c).startswith(PREFIXES)]
    results = [c for c in sheet.used if RESULT.fullmatch(sheet.name(c))]
    return (parameters, results) if parameters and results else ([], [])


def finished(sheet: Sheet) -> Sheet:
    """Without the trials that stopped early. They may lack variables, and yet have a value."""
    if not trial_columns(sheet)[0] or (state := sheet.find("state")) is None:
        return sheet
    return sheet.without(
        lambda words: folded(words[state]) not in ("", "complete"), "unfinished trials"
    )
