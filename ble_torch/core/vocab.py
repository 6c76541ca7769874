"""Terms and their ids."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from ble_torch.core import store
from ble_torch.text.analyser import Analyser, fold

READING_MARGIN = 4  # how much likelier a term must be with capitals than as it was typed
UNSEEN = 0.01  # the weight of a word that does not occur


@dataclass(frozen=True, eq=False, repr=False)
class Vocab:
    """Keys, counts [V] and the form to show for each term, by falling count."""

    terms: list[str]
    counts: np.ndarray
    forms: list[str]

    @classmethod
    def from_counts(cls, counts: dict[str, int], forms: dict[str, str]) -> "Vocab":
        """Ties go by spelling, so the order never depends on how the counts were gathered."""
        terms = sorted(counts)
        terms.sort(key=counts.__getitem__, reverse=True)
        ordered = np.fromiter(map(counts.__getitem__, terms), np.int64, len(terms))
        return cls(terms, ordered, list(map(forms.__getitem__, terms)))

    @classmethod
    def from_terms(cls, terms: list[str]) -> "Vocab":
        """Terms that come in order of frequency, without their counts."""
        return cls(terms, np.zeros(len(terms), np.int64), terms)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self))))

    @cached_property
    def fingerprint(self) -> str:
        return store.fingerprint("\n".join(self.terms + self.forms), self.counts.tolist())

    def __len__(self) -> int:
        return len(self.terms)

    def __contains__(self, term: str) -> bool:
        return term in self.index

    def __repr__(self) -> str:
        return f"Vocab({len(self):,} terms)"

    def __add__(self, other: "Vocab") -> "Vocab":
        """The union, with counts added up; this side's forms win."""
        counts = dict(zip(other.terms, other.counts.tolist()))
        for term, count in zip(self.terms, self.counts.tolist()):
            counts[term] = counts.get(term, 0) + count
        forms = dict(zip(other.terms + self.terms[::-1], other.forms + self.forms[::-1]))
        return Vocab.from_counts(counts, forms)

    def ids(self, terms: Iterable[str]) -> np.ndarray:
        """The id of each term, or -1."""
        return np.fromiter(map(self.index.get, terms, repeat(-1)), np.int64)

    def key(self, text: str, analyser: Analyser) -> str:
        """The key of a term as a user wrote it. Case matters only where it tells terms apart."""
        key, *others = analyser.readings(text)
        for other in others:
            # A term is likelier to be asked for in its base form than inflected.
            margin = 1 / READING_MARGIN if other == text and text in self else READING_MARGIN
            if other != key and self._support(other) > margin * self._support(key):
                return other
        if text in self and text not in others:  # as a row of a migrated model may be
            return text
        if analyser.pretokenized and key not in self:
            words = [
                word if word in self else self._caseless.get(fold(word), fold(word))
                for word in key.split()
            ]
            return self._caseless.get(fold(key).replace(" ", "_"), " ".join(words))
        return key

    def _support(self, key: str) -> float:
        """How well the counts speak for a key: the product over its words."""
        ids = map(self.index.get, key.split())
        return math.prod(UNSEEN if i is None else 1 + int(self.counts[i]) for i in ids)

    @cached_property
    def _caseless(self) -> dict[str, str]:
        return {fold(term): term for term in reversed(self.terms)}

    def counts_of(self, terms: Iterable[str]) -> np.ndarray:
        """The count of each term, or 0."""
        return np.append(self.counts, 0)[self.ids(terms)]

    def cut(self, min_count: int) -> "Vocab":
        """The terms seen at least `min_count` times."""
        return self.first(int(np.count_nonzero(self.counts >= min_count)))

    def first(self, size: int) -> "Vocab":
        return Vocab(self.terms[:size], self.counts[:size], self.forms[:size])

    def followed_by(self, other: "Vocab") -> "Vocab":
        """These terms under their own ids, then the other's that are new."""
        new = np.flatnonzero(self.ids(other.terms) < 0)
        return Vocab(
            self.terms + [other.terms[i] for i in new],
            np.concatenate([self.counts, other.counts[new]]),
            self.forms + [other.forms[i] for i in new],
        )

    def save(self, folder: Path, name: str = "vocab") -> None:
        store.write_lines(folder / f"{name}-terms.txt", self.terms)
        store.write_lines(folder / f"{name}-forms.txt", self.forms)
        (folder / f"{name}-counts.i64").write_bytes(self.counts.astype("<i8").tobytes())

    @classmethod
    def load(cls, folder: Path, name: str = "vocab") -> "Vocab":
        return cls(
            store.read_lines(folder / f"{name}-terms.txt"),
            np.fromfile(folder / f"{name}-counts.i64", "<i8"),
            store.read_lines(folder / f"{name}-forms.txt"),
        )
