"""The start of a corpus as it was written, function words and punctuation included."""

from functools import cached_property

import numpy as np

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError
from ble_torch.text.analyser import fold
from ble_torch.text.documents import BLOCK
from ble_torch.text.scanner import DOCUMENT, MARKS, PARAGRAPH, Scanner, ends_sentence

LONGEST_EXAMPLE = 240  # characters


class Excerpt:
    """`stream` [N] numbers `forms`. Its content words stand at `places` [M] and are `terms` [M],
    as ids in the corpus's vocabulary."""

    def __init__(self, corpus: Corpus) -> None:
        files = (part.folder / "excerpt.txt" for part in corpus.parts)
        self.lines = "".join(file.read_bytes().decode() for file in files).split("\n")
        if not any(self.lines):
            raise InputError(
                "a selection has no running text, so it serves as a general corpus only"
            )
        self.corpus, scanner = corpus, Scanner(corpus.analyser)
        step = max(1, BLOCK * len(self.lines) // sum(map(len, self.lines)))
        blocks = (
            "\n".join(self.lines[i : i + step]) + "\n" for i in range(0, len(self.lines), step)
        )
        self.stream = np.concatenate([scanner.scan(block.encode()) for block in blocks])
        self.forms = list(scanner.forms)
        self.form_terms = corpus.vocab.ids(map(corpus.analyser.key, self.forms))
        self.form_terms[: len(MARKS)] = -1
        self.places = np.flatnonzero(self.form_terms[self.stream] >= 0)
        self.terms = self.form_terms[self.stream[self.places]]

    @property
    def fingerprint(self) -> str:
        return self.corpus.fingerprint

    @cached_property
    def caseless(self) -> np.ndarray:
        """The stream [N], with one id for forms that differ only in case."""
        folded = list(map(fold, self.forms))
        return Vocab.from_terms(folded).ids(folded)[self.stream]

    def find(self, keys: list[str]) -> list[np.ndarray]:
        """For each term, the indices in `places` where it starts, within one sentence."""
        order = np.argsort(self.terms, kind="stable")
        bounds = np.searchsorted(self.terms[order], np.arange(len(self.corpus.vocab) + 1))
        sentences = np.cumsum(self.stream < len(MARKS))[self.places]
        found = []
        for key in keys:
            words = self.corpus.vocab.ids([key] if key in self.corpus.vocab else key.split())
            if not len(words) or words.min() < 0:
                found.append(order[:0])
                continue
            rarest = int(words.argmax())
            starts = order[bounds[words[rarest]] : bounds[words[rarest] + 1]] - rarest
            if len(words) > 1:
                starts = starts[(starts >= 0) & (starts <= len(self.terms) - len(words))]
                runs = self.terms[starts[:, None] + np.arange(len(words))]
                starts = starts[(runs == words).all(1)]
                starts = starts[sentences[starts] == sentences[starts + len(words) - 1]]
            found.append(starts)
        return found

    def examples(self, keys: list[str]) -> list[str]:
        """For each term, a sentence of a comfortable length that uses it, if there is one."""
        ends = np.flatnonzero(self.stream < len(MARKS))
        lines = np.flatnonzero((self.stream == PARAGRAPH) | (self.stream == DOCUMENT))
        lengths = np.diff(ends, prepend=-1)
        examples = []
        for starts in self.find(keys):
            places = self.places[starts[:: len(starts) // 32 + 1]]
            if not len(places):
                examples.append("")
                continue
            place = places[np.abs(lengths[ends.searchsorted(places)] - 20).argmin()]
            line = lines.searchsorted(place)
            earlier = ends.searchsorted(place) - (
                ends.searchsorted(lines[line - 1]) + 1 if line else 0
            )
            examples.append(_sentence(self.lines[line], earlier, self.forms[self.stream[place]]))
        return examples


def _sentence(line: str, number: int, form: str) -> str:
    """A line's sentence by its number, cut down to the surroundings of a form."""
    chunks = line.split()
    cuts = [0, *(i + 1 for i, chunk in enumerate(chunks) if ends_sentence(chunk)), len(chunks)]
    text = " ".join(chunks[slice(*cuts[number : number + 2])]) if number < len(cuts) - 1 else line
    start = max(0, min(text.find(form) - LONGEST_EXAMPLE // 2, len(text) - LONGEST_EXAMPLE))
    return (
        "…" * (start > 0)
        + text[start : start + LONGEST_EXAMPLE]
        + "…" * (start + LONGEST_EXAMPLE < len(text))
    )
