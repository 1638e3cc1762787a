"""The objectives and requirements in a space file, and its dotted names.

A variable may be named "objectives" or "require", so those are recognised by what they hold.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from eda.search.goal import Goal, read_requirement

OBJECTIVES, REQUIRE = ("objectives", "objective"), ("require", "requires", "requirements")


def taken_requirements(content: dict[str, Any]) -> tuple[str, ...]:
    """Remove the requirements and check them. TOML puts a late one in the last section above it."""
    parts = [each for own in content.values() for each in (own if isinstance(own, list) else [own])]
    found: list[str] = []
    for table in [content, *(part for part in parts if isinstance(part, dict))]:
        for key in [key for key in table if key.lower() in REQUIRE]:
            texts = table[key] if isinstance(table[key], list) else [table[key]]
            compares = any(
                isinstance(text, str) and re.search(r"\S\s*[<>≤≥]", text) for text in texts
            )
            if compares or not texts or (table is content and "variables" in content):
                found += [read_requirement(text).text for text in texts]
                del table[key]
    return tuple(found)


def taken_objectives(content: dict[str, Any]) -> dict[str, str] | None:
    """Remove the section of objectives and check it."""
    for key in [key for key in content if key.lower() in OBJECTIVES]:
        given = dict(dotted(content[key])) if isinstance(content[key], dict) else content[key]
        directions = isinstance(given, dict) and all(isinstance(own, str) for own in given.values())
        if directions or "variables" in content:
            if not isinstance(given, dict):
                raise TypeError('[objectives] must have a line for each, such as cost = "min"')
            del content[key]
            if given:
                Goal.of(given)  # here, so that an error names the file
            return given or None
    return None


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `cache.size = 1` as a table within a table, but a name is meant."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
