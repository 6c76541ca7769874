"""Turns text into a stream of numbered forms, analysing each distinct chunk once."""

import re
from array import array
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from ble_torch.text.analyser import Analyser

# The stream's first ids mark where a unit ends. Each mark also ends the smaller units.
SENTENCE, PARAGRAPH, DOCUMENT = range(3)
MARKS = ("<sentence end>", "<paragraph end>", "<document end>")
UNITS = ("sentence", "paragraph", "document")

LONGEST_FORM = 100  # characters; anything longer is debris, and counts as punctuation
_FULL_STOPS = frozenset("。｡؟۔।॥።։")
_LAST_STOP = re.compile(r"""[.!?…]['"’”»)\]]*$""")
_ABBREVIATION = re.compile(r"\W*((\w\.)*[^\W\d]|al|cf|dr|eq|fig|mme|mrs?|prof|vs)\.", re.I)


def ends_sentence(chunk: str) -> bool:
    """Whether a run of characters between spaces is the last of its sentence."""
    return bool(_LAST_STOP.search(chunk[-8:])) and not _ABBREVIATION.fullmatch(chunk)


class Chunks(NamedTuple):
    """Text cut at white space: its bytes, each chunk's number, and the distinct chunks."""

    data: bytes
    ids: np.ndarray
    distinct: np.ndarray

    @classmethod
    def of(cls, text: str) -> "Chunks":
        from ble_kernels.cpu.chunks import number_chunks

        data = text.encode(errors="replace") + b"\n" * (not text.endswith("\n"))
        return cls(data, *number_chunks(np.frombuffer(data, np.uint8)))


class Scanner(dict[bytes, bytes]):
    """Numbers forms in order of first sight. As a dict, it maps a chunk to its forms' ids."""

    def __init__(self, analyser: Analyser) -> None:
        self.analyser = analyser
        self.forms: dict[str, int] = defaultdict(count(len(MARKS)).__next__, zip(MARKS, count()))
        self[b"\n"] = array("i", [PARAGRAPH]).tobytes()

    def __missing__(self, chunk: bytes) -> bytes:
        text = chunk.decode()
        forms = self.analyser.forms(text)
        if not self.analyser.pretokenized and not (text.isalpha() and len(text) <= LONGEST_FORM):
            forms = [
                MARKS[SENTENCE] if form in _FULL_STOPS else "*" if form[LONGEST_FORM:] else form
                for form in forms
            ]
            forms += MARKS[:1] * ends_sentence(text)
        ids = self[chunk] = array("i", map(self.forms.__getitem__, forms)).tobytes()
        return ids

    def scan(self, text: Chunks) -> np.ndarray:
        """Form ids and marks [N]. A line is a paragraph, and a blank line ends a document."""
        from ble_kernels.cpu.chunks import expand

        _, chunks, distinct = text
        forms = list(map(self.__getitem__, distinct.tobytes().split(b" ")))
        starts = np.cumsum([0, *map(len, forms)]) // 4
        stream: np.ndarray = expand(chunks, starts, np.frombuffer(b"".join(forms), np.int32))
        ends = np.flatnonzero(stream == PARAGRAPH)
        stream[ends[np.diff(ends, prepend=-1) == 1]] = DOCUMENT
        return stream
