"""Vector files: word2vec text and binary, fastText `.vec`, and headerless GloVe."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import IO, Any

import numpy as np
import torch
from ble_kernels.cpu.decimals import NOT_A_NUMBER, format_rows, parse_rows
from ble_kernels.cpu.jit import in_threads

from ble_torch.core.vectors import Vectors
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError, log
from ble_torch.text.files import StrPath, extension, open_bytes

BLOCK = 1 << 24  # bytes
MAX_WIDTH = 16_384  # dimensions
MAX_KEY = 1 << 16  # bytes, in a binary file
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_NUMERIC = re.compile(rb"[-+]?(?:[.,]?\d[\d.,eE+-]*|(?i:nan|inf|infinity))")
Block = tuple[list[bytes], np.ndarray]


def read_vectors(path: StrPath, limit: int | None = None) -> Vectors:
    """The first `limit` vectors, or all. A `.bin` file is word2vec's binary form."""
    keys: list[bytes] = []
    matrices = []
    with open_bytes(path) as file:
        first = file.readline(1 << 24).removeprefix(b"\xef\xbb\xbf")
        if first.startswith(FASTTEXT_MAGIC):
            raise InputError(f"{path}: is a fastText model, not vectors; use its .vec file")
        header = re.fullmatch(rb"\s*(\d+)[ \t]+(\d+)\s*", first)
        width = int(header[2]) if header else first.rstrip().count(b" ", len(_key(first)))
        binary = extension(path) == ".bin"
        if not width or (binary and not header):
            raise InputError(f"{path}, line 1: not a vector file")
        if width > MAX_WIDTH:
            raise InputError(f"{path}, line 1: {width:,} dimensions; the limit is {MAX_WIDTH:,}")
        blocks = (
            _binary(path, file, width)
            if binary
            else _text(path, file, width, b"" if header else first)
        )
        for found, matrix in blocks:
            keys += found
            matrices.append(matrix)
            if limit and len(keys) >= limit:
                break
        else:
            if header and int(header[1]) != len(keys):
                raise InputError(
                    f"{path}: the header says {int(header[1])} vectors, but there are {len(keys)}"
                )
    rows: dict[str, int] = {}
    broken = 0
    for row, key in enumerate(keys := keys[:limit]):
        try:
            rows.setdefault(key.decode(), row)
        except UnicodeDecodeError:
            broken += 1
    if not rows:
        raise InputError(f"{path}: holds no vectors")
    matrix = np.concatenate(matrices)[: len(keys)]
    if len(rows) < len(keys):
        log.warning(
            f"{path}: skipped {len(keys) - len(rows) - broken} repeated words "
            f"and {broken} that are not UTF-8"
        )
        matrix = matrix[list(rows.values())]
    return Vectors(Vocab.from_terms(list(rows)), torch.from_numpy(matrix))


def write_vectors(vectors: Vectors, file: IO[bytes], kind: str) -> None:
    """`kind` is vec, bin or glove. Spaces in a term become underscores."""
    matrix = vectors.dense.detach().float().cpu().numpy()
    if not np.isfinite(matrix).all():
        raise InputError("the vectors hold a value that is not a finite number")
    if kind != "glove":
        file.write(b"%d %d\n" % matrix.shape)
    size = BLOCK // (24 * matrix.shape[1]) + 1
    text = np.empty(size * (24 * matrix.shape[1] + 1), np.uint8)
    for start in range(0, len(matrix), size):
        block = np.ascontiguousarray(matrix[start : start + size], "<f4")
        if kind == "bin":
            rows = [b" " + row.tobytes() for row in block]
        else:
            rows = text[: format_rows(block, text)].tobytes().split(b"\n")
        keys = (
            term.replace(" ", "_").encode() for term in vectors.vocab.terms[start : start + size]
        )
        file.write(b"".join(key + row + b"\n" for key, row in zip(keys, rows)))


def _text(path: StrPath, file: Any, width: int, start: bytes) -> Iterator[Block]:
    """Only bytes 0x20 and 0x0A separate, so a key may hold any other kind of space."""
    line = 1 if start else 2
    while data := start + file.read(BLOCK) + file.readline():
        data, start = data if data.endswith(b"\n") else data + b"\n", b""
        keys, starts, lines, at = [], [], [], 0
        while at < len(data):
            end = data.index(b"\n", at)
            if end - at > 8 or data[at:end].strip():
                cut = data.find(b" ", at + 1, end)
                starts.append(cut if cut >= 0 else end)
                keys.append(data[at : starts[-1]])
                lines.append(line)
                if end - starts[-1] < 2 * width:  # an error, so allocate no rows after it
                    break
            at, line = end + 1, line + 1
        matrix, widths = _parse(data, np.array(starts, np.int64), width)
        if len(spaced := np.flatnonzero(widths == NOT_A_NUMBER)):
            for row in spaced:
                begin = starts[row] - len(keys[row])
                keys[row] = _key(data[begin : data.index(b"\n", begin)])
                starts[row] = begin + len(keys[row])
            matrix[spaced], widths[spaced] = _parse(data, np.array(starts, np.int64)[spaced], width)
            widths[spaced[widths[spaced] != width]] = NOT_A_NUMBER
        for row in np.flatnonzero(widths != width)[:1]:
            cause = f"has {widths[row]} numbers, not {width}"
            if widths[row] == NOT_A_NUMBER:
                cause = "holds a value that is not a finite number"
            raise InputError(f"{path}, line {lines[row]}: {cause}")
        yield keys, matrix


def _key(line: bytes) -> bytes:
    """All before the first number, since some of GloVe's keys hold spaces."""
    first, *others = line.rstrip().split(b" ")
    return b" ".join([first, *takewhile(lambda word: not _NUMERIC.fullmatch(word), others)])


def _parse(data: bytes, starts: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    text = np.frombuffer(data, np.uint8)
    matrix, widths = np.empty((len(starts), width), np.float32), np.empty(len(starts), np.int64)
    in_threads(
        lambda a, b: parse_rows(text, starts[a:b], matrix[a:b], widths[a:b]),
        np.arange(len(starts) + 1),
        torch.get_num_threads(),
    )
    return matrix, widths


def _binary(path: StrPath, file: Any, width: int) -> Iterator[Block]:
    data, count = b"", 0
    while more := file.read(BLOCK):
        data += more
        keys, rows, at = [], [], 0
        while 0 <= (cut := data.find(b" ", at)) < len(data) - 4 * width:
            keys.append(data[at:cut].lstrip(b"\n"))
            at = cut + 1 + 4 * width
            rows.append(data[cut + 1 : at])
        matrix = np.frombuffer(b"".join(rows), "<f4").reshape(-1, width)
        for row in np.flatnonzero(~np.isfinite(matrix).all(1))[:1]:
            raise InputError(
                f"{path}, vector {count + row + 1}: holds a value that is not a finite number"
            )
        data, count = data[at:], count + len(keys)
        if len(data) > MAX_KEY + 4 * width:
            raise InputError(f"{path}, vector {count + 1}: its key is over {MAX_KEY:,} bytes long")
        yield keys, matrix
    if data.strip():
        raise InputError(f"{path}: cut short in vector {count + 1}")
