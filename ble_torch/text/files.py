"""Opens users' files: compressed or not, in whatever encoding they were saved."""

import io
import os
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

from ble_torch.messages import InputError
from ble_torch.text.garbled import check_decoded

StrPath = str | os.PathLike[str]
STDIN = Path("-")
COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
ENCODINGS = """
ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 iso8859-15 mac-roman
cp1251 koi8-r koi8-u iso8859-5 cp866 cp1253 iso8859-7 cp1255 cp1256 cp874
cp932 shift_jis euc-jp iso2022-jp gb18030 big5 cp949 euc-kr
"""
# A short file cannot tell these from Windows-1252, so they are tried for their own languages only.
LATIN_ENCODINGS = {
    "cp1250 iso8859-2": "bs cs hr hu pl ro sk sl sq sr",
    "cp1254": "az tr",
    "cp1257": "et lt lv",
    "cp1258": "vi",
}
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
def open_text(path: StrPath, langs: Collection[str] = ()) -> Iterator[IO[str]]:
    """A file's text, with every kind of line end read as a line feed. `langs`, the codes of its
    languages, help to tell the encoding of a short file."""
    with open_bytes(path) as stream:
        buffered = io.BufferedReader(stream, SAMPLE)
        yield io.TextIOWrapper(buffered, encoding_of(buffered.peek(SAMPLE), str(path), langs))


def read_text(path: StrPath, langs: Collection[str] = ()) -> str:
    with open_text(path, langs) as text:
        return text.read()


def encoding_of(sample: bytes, name: str, langs: Collection[str] = ()) -> str:
    """The encoding that a text declares, as HTML and XML can, or else the likeliest one."""
    import chardet

    candidates = ENCODINGS + " ".join(
        encodings
        for encodings, users in LATIN_ENCODINGS.items()
        if not langs or set(langs) & {"und", *users.split()}
    )
    found = chardet.detect(
        sample, max_bytes=SAMPLE, include_encodings=candidates.split(), compat_names=False
    )
    if not found["encoding"]:
        raise NotText(f"{name}: not a text file")
    encoding = found["encoding"].replace("ascii", "utf-8")
    check_decoded(sample, encoding, name)
    return encoding
