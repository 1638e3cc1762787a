"""`walsh-eda list`."""

import inspect
from collections.abc import Callable

import click

from eda.learners import LEARNERS, learner_class
from problems.families import FAMILIES
from problems.formats import FORMATS
from problems.specs import options_of

Rows = list[tuple[str, str]]


def _problems() -> Rows:
    rows = []
    for name, family in FAMILIES.items():
        rows += [(name, _summary(family)), ("", _defaults(family))]
    return [*rows, ("", ""), ("each also takes", "seed=0, shuffle=false, mask=false")]


def _learners() -> Rows:
    rows = []
    for name, entry in LEARNERS.items():
        rows.append((name, entry.summary))
        if defaults := _defaults(learner_class(name)):
            rows.append(("", defaults))
    return rows


def _references() -> Rows:
    from runners.experiments.references import REFERENCES

    return [(name, reference.summary) for name, reference in REFERENCES.items()]


def _formats() -> Rows:
    return [
        (" ".join([name, *entry.extensions]), _summary(entry.reader))
        for name, entry in FORMATS.items()
    ]


def _summary(function: Callable[..., object]) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _defaults(maker: Callable[..., object]) -> str:
    options = options_of(maker).values()
    return ", ".join(f"{o.name}={o.default}".lower() for o in options if o.default is not o.empty)


SECTIONS = {
    "problems": _problems,
    "learners": _learners,
    "references": _references,
    "formats": _formats,
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(SECTIONS)), required=False)
def listing(kind: str | None) -> None:
    """List the built-in problems, learners, references and file formats.

    Options follow a name after a colon, as in trap:n=100,k=5,shuffle.

    \b
    Example:
      walsh-eda list learners
    """
    formatter = click.HelpFormatter(max_width=100)
    for section in [kind] if kind else SECTIONS:
        with formatter.section(section.capitalize()):
            formatter.write_dl(SECTIONS[section]())
    click.echo(formatter.getvalue(), nl=False)
