"""The built-in families of problems.

A family is a function `(rng, /, *, n=..., other options) -> Problem`, in a file of its own, with a
line in FAMILIES. Its signature gives its options, and its docstring's first line its summary.
"""

from collections.abc import Callable, Mapping

import numpy as np

from problems.families.chain import chain
from problems.families.checkerboard import checkerboard
from problems.families.contamination import contamination_control
from problems.families.disguise import disguise
from problems.families.facility_location import facility_location
from problems.families.hiff import hiff
from problems.families.ising import ising
from problems.families.knapsack import knapsack
from problems.families.leading_ones import leading_ones
from problems.families.maxsat import maxsat
from problems.families.nk import nk
from problems.families.odd_zeros import odd_zeros
from problems.families.ones import ones
from problems.families.pest_control import pest_control
from problems.families.sensor_choice import sensor_choice
from problems.families.trap import trap
from problems.problem import Problem
from problems.specs import check_options, options_of

FAMILIES: dict[str, Callable[..., Problem]] = {
    "ones": ones,
    "checkerboard": checkerboard,
    "odd-zeros": odd_zeros,
    "trap": trap,
    "nk": nk,
    "ising": ising,
    "maxsat": maxsat,
    "hiff": hiff,
    "leading-ones": leading_ones,
    "chain": chain,
    "knapsack": knapsack,
    "contamination-control": contamination_control,
    "pest-control": pest_control,
    "facility-location": facility_location,
    "sensor-choice": sensor_choice,
}

INSTANCE_STREAM = 0x70726F62
"""Keeps an instance's random numbers apart from those of a search that has the same seed."""


def build(name: str, options: Mapping[str, object]) -> Problem:
    """An instance of a family, from its own options and `seed`, `shuffle` and `mask`."""
    family = FAMILIES[name]

    def instance(*, seed: int = 0, shuffle: bool = False, mask: bool = False) -> Problem:
        if seed < 0:
            raise ValueError(f"{name}: seed must not be negative, but is {seed}")
        rng = np.random.default_rng([seed, INSTANCE_STREAM])
        return disguise(family(rng, **own), rng, shuffle=shuffle, mask=mask)

    shared = options_of(instance)
    own = {key: value for key, value in options.items() if key not in shared}
    rest = {key: value for key, value in options.items() if key in shared}
    check_options(name, family, own, also=shared)
    check_options(name, instance, rest)
    return instance(**rest)  # type: ignore[arg-type]  # the values were checked just above
