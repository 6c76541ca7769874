"""Opens users' files: compressed or not, in whatever encoding they were saved."""

import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

from ble_torch.messages import InputError

StrPath = str | os.PathLike[str]
STDIN = Path("-")
COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
# Code pages that look like Windows-1252 are left out: short files cannot tell them apart.
ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1251 cp932 gb18030".split()
SAMPLE = 1 << 22  # bytes from which the encoding is told


class NotText(InputError):
    """A binary file where text was expected."""


def extension(path: StrPath) -> str:
    """The lower-case extension, under any compression: `.txt` for `a.TXT.gz`."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED else name).suffix


@contextmanager
def open_bytes(path: StrPath) -> Iterator[Any]:
    """The decompressed bytes of a file. Any fault while reading becomes an error that names it."""
    from xopen import xopen

    try:
        source: Any = nullcontext(sys.stdin.buffer) if Path(path) == STDIN else open(path, "rb")  # noqa: SIM115
        with source as raw:
            yield xopen(raw, "rb", threads=0)
    except UnicodeError as error:
        raise InputError(f"{path}: mixes encodings ({error}); save it as UTF-8") from None
    except Exception as error:
        # zstd's error class lives in a module that depends on the Python version.
        damaged = isinstance(error, EOFError | LZMAError | zlib.error | OSError)
        if not damaged and type(error).__name__ not in ("ZstdError", "IsalError", "error"):
            raise
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({error})"
        raise InputError(f"{path}: {cause}") from None


@contextmanager
def open_text(path: StrPath) -> Iterator[IO[str]]:
    """A file's text, with every kind of line end read as a line feed."""
    import chardet

    with open_bytes(path) as stream:
        buffered = io.BufferedReader(stream, SAMPLE)
        sample = buffered.peek(SAMPLE)
        found = chardet.detect(sample, max_bytes=SAMPLE, include_encodings=ENCODINGS)
        if not found["encoding"]:
            raise NotText(f"{path}: not a text file")
        encoding = found["encoding"].replace("Windows-", "cp").replace("ascii", "utf-8")
        yield io.TextIOWrapper(buffered, encoding)


def read_text(path: StrPath) -> str:
    with open_text(path) as text:
        return text.read()
