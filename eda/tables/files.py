"""The text of a file, plain or compressed, and errors that say where in it they are."""

import bz2
import gzip
import lzma
import tomllib
import zlib
from collections.abc import Callable, Iterator
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

from eda.limits import MAX_FILE_BYTES

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
"""How a packed file is opened, by its last extension."""

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
"""What editors and spreadsheets save. Among more, a lone ° or µ is taken for another script."""

SAMPLED_BYTES = 2**24
"""How much of a file decides its encoding."""

SHOWN_CHARACTERS = 40
"""How much of a file's text a message quotes."""


class FormatError(ValueError):
    """A file is broken or ambiguous."""


def extension(path: Path) -> str:
    """The extension in lower case, looking past that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def quoted(text: str) -> str:
    """A file's text as it is shown in a message: short, and on one line."""
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "...")


class Line(NamedTuple):
    """The words or cells of one line."""

    path: Path
    number: int
    words: list[str]

    def with_cell(self, index: int, cell: str) -> "Line":
        """The line with another cell in one place, or with one more."""
        return self._replace(words=[*self.words[:index], cell, *self.words[index + 1 :]])

    def error(self, cause: str) -> FormatError:
        """An error that names the file and this line."""
        return FormatError(f"{self.path}, line {self.number}: {cause}")


class TextFile:
    """A file that is read a line at a time, so that a fault ends the reading where it is."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding

    def error(self, cause: str) -> FormatError:
        """An error that names the file."""
        return FormatError(f"{self.path}: {cause}")

    def toml(self) -> dict[str, Any]:
        """The file's content as TOML."""
        try:
            return tomllib.loads("".join(line.rstrip("\r\n") + "\n" for line in self.text_lines()))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise self.error(
                f"is not valid TOML: {error}. Words need straight quotes, as in "
                'level = ["O1", "O2"], spaces must be plain ones, true and false are in lower '
                "case, and each name is given once"
            ) from None

    def text_lines(self, errors: str = "strict") -> Iterator[str]:
        """Each line with its line end. `errors` is as in `open`."""
        from chardet import detect  # only when a file is read

        with OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb") as file:
            try:
                data = BufferedReader(file, SAMPLED_BYTES)
                found = detect(
                    data.peek(),
                    include_encodings=ENCODINGS,
                    max_bytes=SAMPLED_BYTES,
                    prefer_superset=False,  # or chardet 8 would call ASCII Windows-1252
                )
                self.encoding = self.encoding or found["encoding"]
                if self.encoding is None:
                    raise self.error(
                        f"is not plain text; a packed file must end in {', '.join(OPENERS)}, "
                        "and text in a rare encoding needs --encoding"
                    )
                with TextIOWrapper(data, self.encoding, errors, newline="") as text:
                    room = MAX_FILE_BYTES
                    while line := text.readline(room + 1):
                        if (room := room - len(line)) < 0:
                            raise self.error(f"is past the limit of {MAX_FILE_BYTES >> 20} MiB")
                        yield line.removeprefix("\ufeff")  # joined files have several such marks
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as cause:
                raise self.error(f"cannot be unpacked: {cause}") from None
            except (UnicodeError, LookupError):
                raise self.error(
                    f"cannot be read as {self.encoding}; name its encoding, as in --encoding cp932"
                ) from None
