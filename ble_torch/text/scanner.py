"""Turns text into a stream of numbered forms, analysing each distinct chunk once."""

import re
from array import array
from collections import defaultdict
from itertools import count, islice

import numpy as np

from ble_torch.text.analyser import Analyser, is_heading_word

# The stream's first ids mark where a unit ends. Each mark also ends the smaller units.
SENTENCE, PARAGRAPH, DOCUMENT = range(3)
MARKS = ("<sentence end>", "<paragraph end>", "<document end>")
UNITS = ("sentence", "paragraph", "document")

NAME = "\ufdd4"  # starts a line that names the file after it; Unicode sets it aside for such uses
LONGEST_FORM = 100  # characters; anything longer is debris, and counts as punctuation
_NEUTRAL, _RUNNING, _HEADING = range(3)  # what a form's case says of the text around it
_NEIGHBOURS = np.array([-1, 1, -2, 2])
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


def _case(form: str) -> int:
    if form.isupper():
        return _HEADING if is_heading_word(form) else _NEUTRAL
    return _RUNNING if form[0].isalpha() else _NEUTRAL


class Scanner:
    """Numbers `forms` in order of first sight. A chunk is a run of characters between spaces."""

    def __init__(self, analyser: Analyser) -> None:
        from ble_kernels.cpu.chunks import Numbering

        self.analyser, self.numbering = analyser, Numbering()
        self.forms: dict[str, int] = defaultdict(count(len(MARKS)).__next__, zip(MARKS, count()))
        # Chunk i has the forms ids[starts[i] : starts[i + 1]].
        self.ids, self.starts = array("i", [PARAGRAPH]), array("i", [0, 1])
        # By id: the form, its case, and its id in lower case if it may be a function word.
        self._names = list(MARKS)
        self._cases, self._lowered = np.zeros(len(MARKS), np.uint8), np.zeros(len(MARKS), np.int32)

    def scan(self, text: bytes) -> np.ndarray:
        """Form ids and marks [N] of whole lines of UTF-8.

        A line is a paragraph, and a blank line ends a document.
        """
        from ble_kernels.cpu.chunks import expand

        chunks, new = self.numbering(text)
        known = len(self.forms)
        for chunk in new:
            self.ids.extend(map(self.forms.__getitem__, self._forms(chunk.decode())))
            self.starts.append(len(self.ids))
        stream: np.ndarray = expand(chunks, np.asarray(self.starts), np.asarray(self.ids))
        ends = np.flatnonzero(stream == PARAGRAPH)
        stream[ends[np.diff(ends, prepend=-1) == 1]] = DOCUMENT
        self._names += reversed(list(islice(reversed(self.forms), len(self.forms) - known)))
        self._lower_headings(stream, known)
        return stream

    def _lower_headings(self, stream: np.ndarray, known: int) -> None:
        """Put function words in lower case where their neighbours are in capitals too, so that
        the capitals that remain show acronyms. Forms from id `known` on are new."""
        new = self._names[known:]
        lowered = {
            number: self.analyser.fold(form)
            for number, form in enumerate(new, known)
            if form.isupper() and self.analyser.is_ambiguous_acronym(form)
        }
        for word in lowered.values():
            if self.forms[word] == len(self._names):
                self._names.append(word)
        cases = bytes(map(_case, self._names[known:]))
        self._cases = np.append(self._cases, np.frombuffer(cases, np.uint8))
        self._lowered = np.pad(self._lowered, (0, len(cases)))
        self._lowered[list(lowered)] = [self.forms[word] for word in lowered.values()]
        if not self._lowered.any():
            return
        places = np.flatnonzero(self._lowered.astype(bool).take(stream))
        around = self._cases[stream.take(places[:, None] + _NEIGHBOURS, mode="clip")]
        in_heading = (around[:, :2] == _HEADING).any(1) | (around != _RUNNING).all(1)
        stream[places[in_heading]] = self._lowered[stream[places[in_heading]]]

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
