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
from ble_torch.text.garbled import check_decoded, reads_as_1252

StrPath = str | os.PathLike[str]
STDIN = Path("-")
COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
ENCODINGS = """
ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 iso8859-15 mac-roman cp1250 iso8859-2
cp1254 cp1257 cp1258 cp1251 koi8-r koi8-u iso8859-5 cp866 cp1253 iso8859-7 cp1255 cp1256 cp874
cp932 shift_jis euc-jp iso2022-jp gb18030 big5 cp949 euc-kr
""".split()
# A few accents fit many code pages about as well, and this one is by far the most used.
WINDOWS_1252_PRIOR = 1.75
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
    with open_bytes(path) as stream:
        buffered = io.BufferedReader(stream, SAMPLE)
        yield io.TextIOWrapper(buffered, encoding_of(buffered.peek(SAMPLE), str(path)))


def read_text(path: StrPath) -> str:
    with open_text(path) as text:
        return text.read()


def encoding_of(sample: bytes, name: str) -> str:
    """The encoding that a text declares, as HTML and XML can, or else the likeliest one."""
    import chardet

    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=SAMPLE,
        include_encodings=ENCODINGS,
        compat_names=False,
    )
    priors = {"cp1252": WINDOWS_1252_PRIOR} if found[1:] and reads_as_1252(sample) else {}
    best = max(found, key=lambda guess: guess["confidence"] * priors.get(str(guess["encoding"]), 1))
    if not best["encoding"]:
        raise NotText(f"{name}: not a text file")
    encoding = best["encoding"].replace("ascii", "utf-8")
    check_decoded(sample, encoding, name)
    return encoding
