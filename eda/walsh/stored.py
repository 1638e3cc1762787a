"""The file of a saved model. docs/formats.md describes it."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from eda.arrays import Edge
from eda.checks import check_version, whole_number
from eda.space.space import Space
from eda.walsh.dense import Dense
from eda.walsh.link import Link
from eda.walsh.series import WalshSeries

FORMAT = "walsh-eda model"
"""What a saved model calls itself."""

VERSION = 3
"""The newest version of that format. The oldest that can hold the model is written."""

LINK_KEYS = ("kind", "slope", "shift", "power")


def model_text(model: WalshSeries, dense: Dense | None, link: Link | None) -> str:
    """A model's explicit part and its dense one as JSON, with one entry of each list a line."""
    space, described = model.space, model.space.to_json()
    version = 2 if space.named or dense is not None else 1
    if link or not _fits_version_2(space):
        version = VERSION
    for row, own in zip(described.get("variables", ()), space.variables, strict=False):
        if version == VERSION and own.ordered and not own.is_range:
            row["scale"] = own.scale.name
    fields = {"format": FORMAT, "version": version, **described}
    if link:
        fields["link"] = asdict(link)
    fields["constant"] = model.constant
    fields["terms"] = [
        {"edge": edge, "coefficient": model.terms[edge]}
        for edge in _in_order(model.terms.keys() - model.tables.keys())
    ]
    if model.tables:
        fields["tables"] = [
            {"edge": edge, "values": model.tables[edge].tolist()}
            for edge in _in_order(model.tables)
        ]
    if dense is not None:
        fields["rates"] = dense.rates.tolist()
        points = dense.points.tolist()
        for i in np.flatnonzero(space.ranges).tolist():  # by value, so that the grid may change
            for point in points:
                point[i] = space.levels[i][point[i]]
        pairs = zip(points, dense.weights.tolist(), strict=True)
        fields["dense"] = [{"point": point, "weight": weight} for point, weight in pairs]
    return "{\n" + ",\n".join(_field(*field) for field in fields.items()) + "\n}\n"


def model_arguments(text: bytes) -> tuple[dict[str, Any], Link | None]:
    """What a saved model's text gives to the constructor, and its link."""
    stored = json.loads(text)
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f'it is not a saved model, which has "format": "{FORMAT}"')
    check_version(whole_number('"version"', stored["version"]), VERSION)
    if "variables" in stored:  # before version 3, the levels of a list were evenly spaced
        rows = [{"scale": "rank", **row} for row in stored["variables"]]
        space = Space.from_json({"variables": rows})
    else:
        space = Space.of(stored["n"], stored.get("names"))
    arguments = {"n": space, "constant": stored["constant"]}
    arguments["terms"] = _by_edge(stored, "terms", "coefficient")
    if "tables" in stored:
        arguments["tables"] = _by_edge(stored, "tables", "values")
    if "dense" in stored:
        pairs = _rows(stored, "dense", "point", "weight")
        points, weights = [point for point, _ in pairs], [weight for _, weight in pairs]
        for i in np.flatnonzero(space.ranges).tolist():
            for point in (point for point in points if len(point) == space.n):
                point[i] = space.number(i, point[i], "the dense part")
        arguments["dense"] = Dense(space, points, weights, stored["rates"])
    if not isinstance(link := stored.get("link", {}), dict):
        raise ValueError(f'"link" must be an object with {", ".join(LINK_KEYS)}')
    return arguments, Link(*map(link.__getitem__, LINK_KEYS)) if link else None


def _fits_version_2(space: Space) -> bool:
    even = all(own.scale.is_even for own in space.variables if own.ordered)
    return even and space.closed and not (space.conditional or space.continuous.any())


def _in_order(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (len(edge), edge))


def _field(key: str, value: Any) -> str:
    if key not in ("variables", "terms", "tables", "dense"):
        return f'  "{key}": {json.dumps(value)}'
    rows = ",".join(f"\n    {json.dumps(row)}" for row in value)
    return f'  "{key}": [{rows}\n  ]'


def _rows(stored: dict[str, Any], field: str, key: str, value: str) -> list[tuple[Any, Any]]:
    rows = stored[field]
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError(f'"{field}" must be a list of objects with "{key}" and "{value}"')
    return [(row[key], row[value]) for row in rows]


def _by_edge(stored: dict[str, Any], field: str, value: str) -> dict[Edge, Any]:
    rows = _rows(stored, field, "edge", value)
    entries = {tuple(edge): entry for edge, entry in rows}
    if len(entries) < len(rows):
        raise ValueError("it lists an edge twice")
    return entries
