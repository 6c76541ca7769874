"""Turns text into a stream of numbered forms, analysing each distinct chunk once."""

import re
from array import array
from collections import defaultdict
from itertools import count

import numpy as np

from ble_torch.text.analyser import Analyser

# The stream's first ids mark where a unit ends. Each mark also ends the smaller units.
SENTENCE, PARAGRAPH, DOCUMENT = range(3)
MARKS = ("<sentence end>", "<paragraph end>", "<document end>")
UNITS = ("sentence", "paragraph", "document")

NAME = "\ufdd4"  # starts a line that names the file after it; Unicode sets it aside for such uses
LONGEST_FORM = 100  # characters; anything longer is debris, and counts as punctuation
_FULL_STOPS = frozenset("。｡؟۔।॥።։")
_AFTER_FULL_STOP = re.compile(f"(?<=[{''.join(_FULL_STOPS)}])")
_LAST_STOP = re.compile(r"""[.!?…]['"’”»)\]]*$""")
_ABBREVIATION = re.compile(r"\W*((\w\.)*[^\W\d]|al|cf|dr|eq|fig|mme|mrs?|prof|vs)\.", re.I)


def ends_sentence(chunk: str) -> bool:
    """Whether a run of characters between spaces is the last of its sentence."""
    if chunk[-1].isalnum():  # as most are
        return False
    return bool(_LAST_STOP.search(chunk[-8:])) and not _ABBREVIATION.fullmatch(chunk)


def sentences(line: str) -> list[str]:
    """A line's sentences, as the scanner's marks cut it."""
    cut = " ".join([chunk + "\n" * ends_sentence(chunk) for chunk in line.split()])
    return [sentence.strip() for sentence in _AFTER_FULL_STOP.sub("\n", cut).split("\n")]


class Scanner:
    """Numbers `forms` in order of first sight. A chunk is a run of characters between spaces."""

    def __init__(self, analyser: Analyser) -> None:
        from ble_kernels.cpu.chunks import Numbering

        self.analyser, self.numbering = analyser, Numbering()
        self.forms: dict[str, int] = defaultdict(count(len(MARKS)).__next__, zip(MARKS, count()))
        # Chunk i has the forms ids[starts[i] : starts[i + 1]].
        self.ids, self.starts = array("i", [PARAGRAPH]), array("i", [0, 1])

    def scan(self, text: bytes) -> np.ndarray:
        """Form ids and marks [N] of whole lines of UTF-8.

        A line is a paragraph, and a blank line ends a document.
        """
        from ble_kernels.cpu.chunks import expand

        chunks, new = self.numbering(text)
        for chunk in new:
            self.ids.extend(map(self.forms.__getitem__, self._forms(chunk.decode())))
            self.starts.append(len(self.ids))
        stream: np.ndarray = expand(chunks, np.asarray(self.starts), np.asarray(self.ids))
        ends = np.flatnonzero(stream == PARAGRAPH)
        stream[ends[np.diff(ends, prepend=-1) == 1]] = DOCUMENT
        return stream

    def _forms(self, chunk: str) -> list[str]:
        if chunk[0] == NAME:
            return []
        forms = self.analyser.forms(chunk)
        if self.analyser.pretokenized or (chunk.isalpha() and len(chunk) <= LONGEST_FORM):
            return forms
        forms = [
            MARKS[SENTENCE] if form in _FULL_STOPS else "*" if form[LONGEST_FORM:] else form
            for form in forms
        ]
        return forms + [MARKS[SENTENCE]] * ends_sentence(chunk)
