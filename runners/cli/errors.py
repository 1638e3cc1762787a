"""How the command fails: in one line, after a traceback only of the user's own code."""

import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches

import click

INTERRUPTED = 130
"""The shell's exit status for Ctrl-C."""

BAD_INPUT = (ValueError, TypeError, OSError, ImportError, MemoryError)
"""The errors whose message is meant for users. Any other is a bug, and keeps its traceback."""

NEAR_ENOUGH = 0.8
"""How alike two flags must be for a typo. difflib's 0.6 is met by little more than the dashes."""


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn whatever a user can cause into one line and a non-zero exit status."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        raise click.UsageError(_usage_message(error)) from None
    except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise
    except KeyboardInterrupt as error:
        click.echo(" ".join(["Interrupted.", *getattr(error, "__notes__", ())]), err=True)
        raise click.exceptions.Exit(INTERRUPTED) from None
    except (Exception, SystemExit) as error:
        from eda.evaluation.backend import EvaluationError

        if trace := _users_traceback(error):
            click.echo(trace, err=True, nl=False)
            raise click.exceptions.Exit(1) from None
        if isinstance(error, (*BAD_INPUT, EvaluationError)):
            raise click.ClickException(_message(error)) from None
        if isinstance(error, EOFError):  # click would take it for Ctrl-D, and say only "Aborted!"
            traceback.print_exception(error)
            raise click.exceptions.Exit(1) from None
        raise


@contextmanager
def one_line_warnings() -> Iterator[None]:
    """Show a warning without the file and the line of code that gave it."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        yield


def _usage_message(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption) and error.ctx is not None:
        parameters = error.ctx.command.get_params(error.ctx)
        flags = [flag for p in parameters for flag in p.opts + p.secondary_opts if flag[:2] == "--"]
        if nearest := get_close_matches(error.option_name, flags, n=1, cutoff=NEAR_ENOUGH):
            return f"unknown option {error.option_name}; did you mean {nearest[0]}?"
        return f"unknown option {error.option_name}; choose from {', '.join(flags)}"
    return " ".join(error.format_message().split())


def _message(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}"
    return "; ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", ())])


def _users_traceback(error: BaseException) -> str:
    """Where in a user's own code an error arose, or nothing if it did not."""
    from problems import user_code

    # A worker sends its traceback as text, in which our frames end with one in user_code.
    ours = rf'(?:  .*\n)*  File "{re.escape(user_code.__file__)}".*\n(?:    .*\n)*'
    remote, found = re.subn(f"(?m)^{ours}", "", str(error.__cause__))
    if found:
        return "\n".join([remote, *getattr(error, "__notes__", ()), ""])
    frames = traceback.format_tb(user_code.users_part(error.__traceback__))
    if frames:
        frames.insert(0, "Traceback (most recent call last):\n")
    elif not isinstance(error, SyntaxError):  # which names its own file and line
        return ""
    return "".join(frames + traceback.format_exception_only(error))
