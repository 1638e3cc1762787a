"""Groups of commands that import a command only when it is used."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

import click

from runners.cli.errors import one_line_errors, one_line_warnings


class Entry(NamedTuple):
    """Where a command lives, as `module:name`, and its line in the help."""

    address: str
    summary: str


class LazyGroup(click.Group):
    """A group whose commands come from a table."""

    def __init__(self, *, table: Mapping[str, Entry], **settings: Any) -> None:
        super().__init__(**settings)
        self.table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.table)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.table:
            if ctx.resilient_parsing:  # the shell is asking for completions
                return None
            ctx.fail(f"unknown command {cmd_name!r}; choose from {', '.join(self.table)}")
        command: click.Command = resolve_name(self.table[cmd_name].address)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in self.table.items()])


class MainGroup(LazyGroup):
    """The outermost group, where every error is put into words."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with one_line_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors(), one_line_warnings():
            return super().invoke(ctx)
