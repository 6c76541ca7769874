"""A user's dictionary, fitted to two vocabularies."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress

import numpy as np

from ble_torch.core import store
from ble_torch.core.lexicon import Lexicon, LexiconLike, Pair, fit_lexicon
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError, log
from ble_torch.termbases.read import Terms
from ble_torch.text.analyser import Analyser, closed_class

Side = tuple[Vocab, Analyser]
FEW_PAIRS = 100  # with fewer, identical strings join the dictionary


@dataclass(frozen=True, eq=False)
class Seeds:
    """Dictionary pairs as they were written, and as keys, whether or not the text has them."""

    written: list[Pair]
    keys: list[Pair]
    scarce: bool = False

    @classmethod
    def fit(cls, dictionary: LexiconLike, source: Side, target: Side) -> "Seeds":
        """From a path, a dict, pairs, or a list of those, each in either direction."""
        left, right = _Lookup(*source), _Lookup(*target)
        lexicon = _fit(dictionary, left, right)
        written = lexicon.pairs
        keys = [(left.key(a), right.key(b)) for a, b in written]
        seeds = cls(written, keys)
        usable = len(seeds.ids(source[0], target[0]))
        if usable >= FEW_PAIRS:
            return seeds
        # Names, acronyms and loan words are what is left to start from.
        same = [(term, term) for term in source[0].terms if term in target[0]]
        coverage = seeds.coverage(source[0], target[0])
        found = f"{lexicon.name}: {usable} pairs occur on both sides ({coverage:.1f}% coverage)"
        found = found if lexicon else "there is no dictionary"
        if not same and not usable:
            raise InputError(f"{found}, and no word is the same in both; check the languages")
        log.warning(f"{found}; adding {len(same):,} words that are the same in both languages")
        return cls(seeds.written + same, seeds.keys + same, scarce=True)

    @cached_property
    def columns(self) -> tuple[list[str], list[str]]:
        return [source for source, _ in self.keys], [target for _, target in self.keys]

    @cached_property
    def fingerprint(self) -> str:
        return store.fingerprint(*map("\n".join, self.columns), self.scarce)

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


def fit_to_corpora(given: LexiconLike, source: Side, target: Side) -> Lexicon:
    """A gold list from source to target, with a line logged for each of its files."""
    return _fit(given, _Lookup(*source), _Lookup(*target))


def fit_terms(listed: Terms, source: Side) -> list[str]:
    """A list's terms, with a line logged about its file."""
    name, terms, used = listed
    found = sum(map(_Lookup(*source).occurs, terms))
    log.info(f"{name}: {used}; {len(terms):,} terms, {found:,} in the source corpus")
    return terms


class _Lookup:
    """Finds written terms in a vocabulary, and analyses each only once."""

    def __init__(self, vocab: Vocab, analyser: Analyser) -> None:
        self.index, self.lang = vocab.index, analyser.lang
        self.closed = closed_class(analyser.lang)
        # In a dictionary, `who` is the pronoun, whatever acronyms the corpus has.
        self.key = cache(
            lambda text: analyser.term(text) if text in self.closed else vocab.key(text, analyser)
        )

    def occurs(self, text: str) -> bool:
        """A vocabulary has no phrases, so one counts if all its content words do."""
        key = self.key(text)
        words = [word for word in key.split() if len(word) > 1 and word not in self.closed]
        return key in self.index or (
            " " in key and all(map(self.index.__contains__, words or [key]))
        )


def _fit(given: LexiconLike, source: _Lookup, target: _Lookup) -> Lexicon:
    langs = source.lang, target.lang
    return fit_lexicon(given, langs, lambda a, b: source.occurs(a) and target.occurs(b))
