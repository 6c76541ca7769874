"""A user's dictionary, fitted to two vocabularies."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress

import numpy as np

from ble_torch.core import store
from ble_torch.core.lexicon import Lexicon
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError, log
from ble_torch.text.analyser import Analyser

Side = tuple[Vocab, Analyser]
Pair = tuple[str, str]
FEW_PAIRS = 100  # with fewer, identical strings join the dictionary


@dataclass(frozen=True, eq=False)
class Seeds:
    """Dictionary pairs as they were written, and as keys, whether or not the text has them."""

    written: list[Pair]
    keys: list[Pair]
    scarce: bool = False

    @classmethod
    def fit(cls, lexicons: Lexicon | Iterable[Lexicon], source: Side, target: Side) -> "Seeds":
        """Each lexicon may come in either direction."""
        lexicons = [lexicons] if isinstance(lexicons, Lexicon) else lexicons
        oriented = [_oriented(lexicon, source, target) for lexicon in lexicons]
        written = [pair for lexicon in oriented for pair in lexicon]
        keys = _keys(written, source, target)
        # "au vent" comes down to "vent", but says nothing of it unless there is no plain entry.
        plain = [
            (" " not in a or " " in x) and (" " not in b or " " in y)
            for (a, b), (x, y) in zip(written, keys)
        ]
        known = {key[0] for key in compress(keys, plain)}
        kept = [is_plain or key[0] not in known for key, is_plain in zip(keys, plain)]
        seeds = cls(list(compress(written, kept)), list(compress(keys, kept)))
        usable = len(seeds.ids(source[0], target[0]))
        if usable >= FEW_PAIRS:
            return seeds
        # Names, acronyms and loan words are what is left to start from.
        same = [(term, term) for term in source[0].terms if term in target[0]]
        names, coverage = ", ".join(x.name for x in oriented), seeds.coverage(source[0], target[0])
        found = f"{names}: {usable} pairs occur on both sides ({coverage:.1f}% coverage)"
        found = found if oriented else "there is no dictionary"
        if not same and not usable:
            raise InputError(f"{found}, and no word is the same in both; check the languages")
        log.warning(f"{found}; adding {len(same):,} words that are the same in both languages")
        return cls(seeds.written + same, seeds.keys + same, scarce=True)

    @cached_property
    def columns(self) -> tuple[list[str], list[str]]:
        return [source for source, _ in self.keys], [target for _, target in self.keys]

    @cached_property
    def fingerprint(self) -> str:
        return store.fingerprint(*map("\n".join, self.columns))

    @property
    def given_sources(self) -> set[str]:
        """The source keys that the user's dictionary translates."""
        return {source for source, target in self.keys if not (self.scarce and source == target)}

    def ids(self, source: Vocab, target: Vocab) -> np.ndarray:
        """The distinct pairs that both vocabularies know, as ids [P, 2], in rising order."""
        left, right = source.ids(self.columns[0]), target.ids(self.columns[1])
        keys = np.unique((left * len(target) + right)[(left >= 0) & (right >= 0)])
        return np.stack(np.divmod(keys, max(1, len(target))), 1)

    def coverage(self, source: Vocab, target: Vocab) -> float:
        """The percentage of the source text that has a translation among the target's terms."""
        counts = np.maximum(source.counts, 1)
        return 100 * float(counts[np.unique(self.ids(source, target)[:, 0])].sum() / counts.sum())

    def without(self, sources: Container[str]) -> "Seeds":
        kept = [source not in sources for source in self.columns[0]]
        return Seeds(
            list(compress(self.written, kept)), list(compress(self.keys, kept)), self.scarce
        )

    def plus(self, keys: list[Pair]) -> "Seeds":
        return Seeds(self.written + keys, self.keys + keys, self.scarce)


def _keys(pairs: list[Pair], source: Side, target: Side) -> list[Pair]:
    left = cache(lambda text: source[0].key(text, source[1]))
    right = cache(lambda text: target[0].key(text, target[1]))
    return [(left(a), right(b)) for a, b in pairs]


def _oriented(lexicon: Lexicon, source: Side, target: Side) -> Lexicon:
    sample = Lexicon(lexicon.pairs[:: len(lexicon) // 2000 + 1])

    def fit(pairs: Lexicon) -> int:
        keys = _keys(pairs.pairs, source, target)
        return sum(a != b and a in source[0] and b in target[0] for a, b in keys)

    if fit(sample.swapped()) > 1.5 * fit(sample):
        log.warning(f"{lexicon.name}: fits the other way round, so its columns were swapped")
        return lexicon.swapped()
    return lexicon
