"""Fits a user's dictionary to two vocabularies."""

from functools import cache

import numpy as np

from ble_torch.core.lexicon import Lexicon
from ble_torch.core.vocab import Vocab
from ble_torch.messages import log
from ble_torch.text.analyser import Analyser

Side = tuple[Vocab, Analyser]
Pair = tuple[str, str]


def analysed(lexicon: Lexicon, source: Side, target: Side) -> list[Pair]:
    """Each pair as keys of the two vocabularies, whether or not they occur there."""
    left = cache(lambda text: source[0].key(text, source[1]))
    right = cache(lambda text: target[0].key(text, target[1]))
    return [(left(a), right(b)) for a, b in lexicon]


def oriented(lexicon: Lexicon, source: Side, target: Side) -> Lexicon:
    """The lexicon from source to target: swapped, if it fits the text far better that way."""
    sample = Lexicon(lexicon.pairs[:: len(lexicon) // 2000 + 1])

    def fit(pairs: Lexicon) -> int:
        return sum(a != b and a in source[0] and b in target[0] for a, b in analysed(pairs, source, target))

    if fit(sample.swapped()) > 1.5 * fit(sample):
        log.warning(f"{lexicon.name}: fits the corpora the other way round; its columns were swapped")
        return lexicon.swapped()
    return lexicon


def pair_ids(pairs: list[Pair], source: Vocab, target: Vocab) -> np.ndarray:
    """The distinct pairs that both vocabularies know, as ids [P, 2], in rising order."""
    left, right = source.ids(a for a, _ in pairs), target.ids(b for _, b in pairs)
    keys = np.unique((left * len(target) + right)[(left >= 0) & (right >= 0)])
    return np.stack(np.divmod(keys, max(1, len(target))), 1)


def identical(source: Vocab, target: Vocab) -> list[Pair]:
    """Names, acronyms and loan words: what is left to start from without a dictionary."""
    return [(term, term) for term in source.terms if term in target]
