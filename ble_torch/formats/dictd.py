"""FreeDict's dictionaries in dictd form: an index, and the entries that it points into."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath, open_bytes, read_text

EXTENSIONS = (".index", ".dict", ".dz")
_ASIDES = re.compile(r"<[^>]*>|\([^)]*\)|\[[^]]*\]|\{[^}]*\}|\s/[^/]+/")
_SENSE = re.compile(r"\s*\d+\.\s")


def read_pairs(path: StrPath) -> Iterator[tuple[str, str]]:
    """Either file of the dictionary may be named."""
    stem = re.sub(r"\.(index|dict|dict\.dz)$", "", str(path))
    plain = Path(f"{stem}.dict")
    with open_bytes(plain if plain.exists() else f"{stem}.dict.dz") as file:
        entries = file.read()
    for number, line in enumerate(read_text(f"{stem}.index").splitlines(), 1):
        try:
            word, start, size = line.split("\t")[:3]
            entry = entries[_number(start) : _number(start) + _number(size)]
        except ValueError:
            raise InputError(f"{stem}.index, line {number}: not a dictd index") from None
        if not re.match("00-?database", word):
            yield from _pairs(entry.decode(errors="replace"))


def _pairs(entry: str) -> Iterator[tuple[str, str]]:
    """Translations are on the numbered lines, or else the first; the rest explains them."""
    head, *lines = entry.strip().split("\n")
    senses = [line[found.end() :] for line in lines if (found := _SENSE.match(line))] or lines[:1]
    for source in _terms(head):
        yield from ((source, target) for sense in senses for target in _terms(sense))


def _terms(text: str) -> list[str]:
    terms = (
        " ".join(term.split())
        for term in re.split("[,;]", re.sub(r"\s\d+\.$", "", _ASIDES.sub("", text)))
    )
    return list(filter(None, terms))


def _number(digits: str) -> int:
    return int.from_bytes(base64.b64decode(digits.rjust(12, "A"), validate=True))
