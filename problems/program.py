"""An external program as a fitness function."""

import json
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from eda.evaluation.backend import EvaluationError
from eda.evaluation.values import PrintedObject
from eda.space.levels import plain
from eda.space.space import Point, Space
from eda.text import bit_string
from problems.placeholders import check_placeholders, filled

TAIL_BYTES = 2**16
"""Only this much of the end of a program's output is read, however much it writes."""

SHOWN_LINES, SHOWN_CHARACTERS = 10, 1000
"""How much of the program's output a failure shows."""


class Program:
    """Starts a command for each point, without a shell.

    The program reads one line such as `0110` from its input, and writes the value as the last
    line of its output, or ends it with a JSON object of outcomes. A string is split into words as
    a shell would; nothing is expanded. On Windows a backslash is an ordinary character.

    A point of named levels is a line of JSON instead, and each `{name}` in the words is replaced
    by its level. With the `space`, those names are checked at once, and the option of an inactive
    variable is left out.
    """

    def __init__(
        self, command: str | Sequence[str | os.PathLike[str]], space: object = None
    ) -> None:
        try:
            words = _split(command) if isinstance(command, str) else list(map(str, command))
        except ValueError as error:
            raise ValueError(f"cannot split the command {command!r}: {error}") from None
        if not words:
            raise ValueError("the command is empty")
        self._names: tuple[str, ...] = ()
        if space is not None:
            check_placeholders(words, checked := Space.of(space))
            self._names = checked.labels if checked.conditional else ()
        if shutil.which(words[0]) is None and "{" not in words[0]:
            raise _not_runnable(words[0])
        self.words = words

    def __call__(self, x: Point) -> Any:
        if isinstance(x, Mapping):
            words = filled(self.words, x, self._names)
            line = json.dumps({name: plain(x[name]) for name in x})
        else:
            words, line = self.words, bit_string(x)
        # Files, not pipes: they hold any amount, and a child left behind cannot keep us waiting.
        with TemporaryFile() as point, TemporaryFile() as output, TemporaryFile() as errors:
            point.write(f"{line}\n".encode())
            point.seek(0)
            status = _call(words, stdin=point, stdout=output, stderr=errors)
            if status != 0:
                raise _failure(words, _ending(status), errors)
            if not (lines := _last_lines(output)):
                raise _failure(words, "exited with status 0 but printed no value", errors)
            try:
                return _reported(lines)
            except ValueError as cause:
                raise _failure(words, f"exited with status 0, but {cause}", errors) from None

    def __repr__(self) -> str:
        return f"Program({shlex.join(self.words)!r})"


def _reported(lines: list[str]) -> float | dict[str, Any]:
    """The number on the last line, or the JSON object that ends there, on however many lines."""
    with suppress(ValueError):
        return float(lines[-1])
    last = lines[-1][-SHOWN_CHARACTERS:]
    starts = [i for i, line in enumerate(lines) if line.lstrip().startswith("{")]
    if not (starts and last.rstrip().endswith("}")):
        raise ValueError(f"its last line, {last!r}, is not a number or a JSON object")
    for start in reversed(starts):  # an inner object may begin a line too
        with suppress(ValueError, RecursionError):
            return PrintedObject(json.loads("\n".join(lines[start:]), strict=False))
    raise ValueError(
        f"its output ends with {last!r}, which is not valid JSON; write names in double quotes, "
        'and null for a value that is missing, as in {"time": 1.5, "size": null}'
    )


def _failure(words: list[str], cause: str, errors: IO[bytes]) -> EvaluationError:
    tail = "\n".join(_last_lines(errors)[-SHOWN_LINES:])[-SHOWN_CHARACTERS:]
    said = f"; its error output ends with:\n{tail}" if tail else ""
    return EvaluationError(f"{shlex.join(words)} {cause}{said}")


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # a backslash separates folders there
    return list(words)


def _call(words: list[str], **files: IO[bytes]) -> int:
    """As `subprocess.call`, but nothing that the program started outlives a Ctrl-C or a kill."""
    from eda.evaluation.guard import shared_guard

    guard = shared_guard()
    child = guard.start(words, {}, **files)
    try:
        child.process.communicate()  # unlike psutil's wait, it gives Ctrl-C a moment to work
    except BaseException:
        guard.kill(child)
        raise
    return int(child.process.returncode)


def _not_runnable(name: str) -> OSError:
    if not Path(name).is_file():
        return FileNotFoundError(f"there is no program {name!r}")
    if os.access(name, os.X_OK):
        return FileNotFoundError(f"{name!r} is not on the PATH; write ./{name}")
    return PermissionError(f"{name!r} is not executable; use chmod +x, or name its interpreter")


def _ending(status: int) -> str:
    if status > 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def _last_lines(file: IO[bytes]) -> list[str]:
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    return file.read().decode("utf-8-sig", errors="replace").strip().splitlines()
