"""UGMlearn's first demo: the least-squares paths under the three norms."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eda.arrays import Floats, Indices
from eda.group_l1.lasso import GroupLasso
from eda.group_l1.path import Path

NORMS = {"1-norm": 1, "2-norm": 2, "∞-norm": np.inf}

STEPS, OVERSHOOT = 1000, 1.05
"""A path has this many evenly spaced strengths, from just above the critical one down to 0."""

PALETTE = colormaps["tab10"]


class GroupedData(NamedTuple):
    """A design, its targets, and each column's group, counted from 1."""

    X: Floats
    y: Floats
    groups: Indices


def generate(*, cases: int, variables: int, group_size: int, seed: int) -> GroupedData:
    """Standard normal data, in which a group's number multiplies its weights."""
    rng = np.random.default_rng(seed)
    groups = 1 + np.arange(variables, dtype=np.int64) // group_size
    X = rng.standard_normal((cases, variables))
    return GroupedData(X, X @ rng.normal(0, groups) + rng.standard_normal(cases), groups)


def paths(data: GroupedData) -> dict[str, Path]:
    """The path under each norm."""
    found = {}
    for title, norm in NORMS.items():
        lasso = GroupLasso(data.groups, norm=norm, fit_intercept=False)
        critical = lasso.path(data.X, data.y, strengths=1).strengths[0]
        strengths = np.linspace(OVERSHOOT * critical, 0, STEPS, endpoint=False)
        found[title] = lasso.path(data.X, data.y, strengths=strengths)
    return found


def vanishing_strengths(path: Path) -> Floats:
    """For each coefficient, the least strength of the path from which it stays exactly zero."""
    always_zero_so_far = np.logical_and.accumulate(path.weights == 0)
    strengths: Floats = path.strengths[always_zero_so_far.sum(axis=0) - 1]
    return strengths


def paths_figure(found: dict[str, Path], groups: Indices) -> Figure:
    """The paths side by side, coloured by group."""
    figure = Figure(figsize=(13, 4.6), layout="constrained")
    axes = figure.subplots(1, len(found), sharey=True)
    for ax, (title, path) in zip(axes, found.items(), strict=True):
        _draw(ax, path, groups)
        ax.set(title=title, xlabel="strength", xlim=(0, path.strengths[0]))
    axes[0].set_ylabel("coefficient")
    handles = [Line2D([], [], color="grey", linestyle=":", label="reaches zero")]
    if groups[-1] <= PALETTE.N:  # beyond that the colours repeat
        named = [
            Line2D([], [], color=PALETTE(g), label=f"group {g + 1}") for g in range(groups[-1])
        ]
        handles = named + handles
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    return figure


def _draw(ax: Axes, path: Path, groups: Indices) -> None:
    for weights, zero_at, group in zip(
        path.weights.T, vanishing_strengths(path), groups, strict=True
    ):
        colour, shown = PALETTE((group - 1) % PALETTE.N), path.strengths <= zero_at
        ax.plot(path.strengths[shown], weights[shown], color=colour)
        ax.axvline(zero_at, color=colour, linestyle=":", linewidth=1)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.spines[["top", "right"]].set_visible(False)
