"""The notation `name:option=value,option=value`, for problems and learners alike."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}
"""The words that stand for a value other than themselves."""

KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a word",
    NoneType: "none",
}
"""The annotations that are checked, and how a message names each."""


def split_spec(spec: str) -> tuple[str, dict[str, object]]:
    """Split a spec into its name and options. An option with no value is true."""
    name, _, rest = spec.partition(":")
    options: dict[str, object] = {}
    for item in filter(str.strip, rest.split(",")):
        key, equals, text = item.partition("=")
        key = key.strip().replace("-", "_")
        if key in options:
            raise ValueError(f"{spec!r} gives the option {key} twice")
        options[key] = _literal(text.strip()) if equals else True
    return name.strip(), options


def _literal(text: str) -> object:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return WORDS.get(text.lower(), text)


def options_of(maker: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """The parameters of a function or class that a spec can name."""
    parameters = inspect.signature(maker).parameters.values()
    return {p.name: p for p in parameters if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)}


def check_options(
    name: str,
    maker: Callable[..., object],
    options: Mapping[str, object],
    *,
    also: Collection[str] = (),
) -> None:
    """Refuse an option that `maker` lacks, or whose value does not fit its annotation.

    `also` lists options that the caller deals with, to be named among the valid choices.
    """
    known = options_of(maker)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(maker).parameters.values())
    for key, value in options.items():
        if key not in known and not takes_any:
            choices = ", ".join([*known, *also])
            advice = f"choose from {choices}" if choices else "it takes none"
            raise ValueError(f"{name} has no option {key!r}; {advice}")
        if key in known and not _fits(value, known[key].annotation):
            wanted = _describe(known[key].annotation)
            raise ValueError(f"{name}: {key} must be {wanted}, not {value!r}")


def _fits(value: object, annotation: object) -> bool:
    if get_origin(annotation) in (Union, UnionType):
        return any(_fits(value, member) for member in get_args(annotation))
    if get_origin(annotation) is Literal:
        return value in get_args(annotation)
    if annotation is float:
        return type(value) in (int, float)
    return type(value) is annotation or annotation not in KINDS


def _describe(annotation: object) -> str:
    if isinstance(annotation, type):
        return KINDS[annotation]
    members = get_args(annotation)
    return " or ".join(map(_describe, members)) if members else str(annotation)
