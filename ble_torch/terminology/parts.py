"""What a term is made of: words, which translate, and codes and negation, which carry over."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.terminology.compounds import compound_parts
from ble_torch.text.analyser import closed_class, languages

_PIECES = re.compile("[ -]")
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile("[a-zα-ω]")
_ROMAN = {"ii": "2", "iii": "3", "iv": "4"}
_ALWAYS_NEGATES = "non", "nicht"  # whether or not the text has the rest of the word
SHORTEST_STEM = 4  # letters under a negating affix


class Marks(NamedTuple):
    """What tells terms with the same words apart. Each field is [terms]."""

    codes: Tensor  # a digest of its letters and numbers; 0 if it has none
    is_phrase: Tensor
    negated: Tensor  # by a word of its own, as in "non-invasive"
    maybe_negated: Tensor  # by that or by what looks like an affix, as in "unstable"

    def pick(self, rows: Tensor) -> "Marks":
        return Marks(*(field[rows] for field in self))


class Splitter:
    """Takes apart the keys of a corpus's terms, into words of `vocab`."""

    def __init__(self, corpus: Corpus, vocab: Vocab) -> None:
        self.vocab, self.known, self.closed = vocab, corpus.vocab, closed_class(corpus.lang)
        negations = languages().get(corpus.lang, {}).get("negations", "").split()
        self.negations = {word for word in negations if "-" not in word}
        self.prefixes = tuple(word.rstrip("-") for word in negations if word[0] != "-")
        self.suffixes = tuple(word[1:] for word in negations if word.startswith("-"))

    def words(self, key: str) -> list[str]:
        """The known words in a phrase or a compound; none if it is a simple word."""
        if " " in key:
            return [word for word in key.split(" ") if word in self.vocab]
        if "-" in key and (self.codes(key) or self._is_negated(key)):
            pieces = (piece for piece in key.split("-") if piece not in self.suffixes)
            return [piece for piece in pieces if piece in self.vocab]
        return compound_parts(key, self.vocab)

    def codes(self, key: str) -> list[str]:
        """The numbers and single letters in a key, as in `type 2`, `HER2` and `T-cell`."""
        if key.isalpha():
            return []
        pieces = _PIECES.split(key)
        # Between two words, a letter that is also a function word is taken for that.
        letters = [
            piece
            for place, piece in enumerate(pieces)
            if _LETTER.fullmatch(piece) and (piece not in self.closed or place == len(pieces) - 1)
        ]
        numerals = [_ROMAN[piece] for piece in pieces if piece in _ROMAN]
        return sorted(_DIGITS.findall(key) + numerals + letters)

    def marks(self, keys: Sequence[str]) -> np.ndarray:
        """The fields of `Marks`: [4, terms]."""
        rows = [
            (
                zlib.crc32(" ".join(self.codes(key)).encode()),
                " " in key,
                self._is_negated(key),
                self._is_negated(key) or any(map(self._has_affix, _PIECES.split(key))),
            )
            for key in keys
        ]
        return np.array(rows, np.int64).reshape(-1, len(Marks._fields)).T

    def _is_negated(self, key: str) -> bool:
        return not key.isalpha() and not self.negations.isdisjoint(_PIECES.split(key))

    def _has_affix(self, word: str) -> bool:
        """`unstable` has one, since `stable` is a word; `invasive` has none."""
        stems = {*map(word.removeprefix, self.prefixes), *map(word.removesuffix, self.suffixes)}
        if any(len(stem) >= SHORTEST_STEM and stem in self.known for stem in stems - {word}):
            return True
        return word in self.suffixes or word.startswith(_ALWAYS_NEGATES)


def conflicts(sources: Marks, targets: Marks) -> Tensor:
    """Which pairs [sources, targets] cannot mean the same: they differ in a code, or in negation.

    A word may have a code by its spelling alone (e-mail), so one is no fault in a target.
    """
    codes, _, negated, maybe_negated = (field[:, None] for field in sources)
    other_code = (codes != targets.codes) & ((codes != 0) | (targets.is_phrase != 0))
    return other_code | (negated > targets.maybe_negated) | (maybe_negated < targets.negated)
