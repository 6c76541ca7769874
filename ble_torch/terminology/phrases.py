"""Multi-word terms: recurring runs of words and codes, with only joining words between."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.core.task import Task
from ble_torch.core.text import Text
from ble_torch.core.vocab import Vocab
from ble_torch.terminology.citation import wordings
from ble_torch.terminology.lookup import WORDINGS, usual
from ble_torch.terminology.occurrences import Shape, decode, find, frequent_runs
from ble_torch.terminology.parts import Splitter
from ble_torch.text.analyser import closed_class, written

MOST_WORDS = 5  # in a phrase, not counting function words and codes
LONGEST = 8  # lemmas
MOST = 300_000  # phrases; the most frequent are kept


class Phrases(NamedTuple):
    vocab: Vocab
    free: np.ndarray  # [P] the share of uses outside its commonest longer phrase


def find_phrases(task: Task, side: int) -> Phrases:
    return task.once(_find, task.text(side), max(2, task.min_count), task.device)


def _find(text: Text, min_count: int, device: torch.device) -> Phrases:
    analyser, lemmas = text.corpus.analyser, text.lemmas.terms
    words, closed = text.corpus.vocab.cut(min_count), closed_class(analyser.lang)
    splitter = Splitter(text.corpus, words)
    joins = analyser.listed_lemmas("joins")

    def mask(chosen: list[bool]) -> Tensor:
        return torch.tensor(chosen, dtype=torch.bool).to(device)

    is_word = mask([lemma in words for lemma in lemmas])
    is_code = ~is_word & mask([len(x) < 4 and bool(splitter.codes(f"-{x}")) for x in lemmas])
    negates = mask([lemma in splitter.negations for lemma in lemmas])
    is_closed = mask([lemma in closed for lemma in lemmas])
    shape = Shape(
        first=is_word | negates | (is_code & ~is_closed),
        inner=is_word | negates | is_code | mask([lemma in joins for lemma in lemmas]),
        last=is_word | is_code,
        longest=LONGEST,
    )
    runs, counts = frequent_runs(text, shape, min_count)
    sizes, codes = (pad(kind, (0, 1))[runs].sum(1) for kind in (is_word, is_code))
    stutters = ((runs[:, 1:] == runs[:, :-1]) & (runs[:, 1:] >= 0)).any(1)
    kept = (runs[:, 1] >= 0) & (sizes >= 1) & (sizes <= MOST_WORDS) & (codes <= 1) & ~stutters
    runs = runs[kept][counts[kept].argsort(descending=True, stable=True)[:MOST]]

    uses, found, forms = find(text, runs, WORDINGS), {}, {}
    # A letter that is also a function word is a code as a capital: vitamin A, not "take a".
    not_codes = {word for word in closed - joins if len(word) == 1 and word.isascii()}
    for key, count, ways in zip(decode(text, runs), uses.counts.tolist(), wordings(text, uses)):
        if not_codes.isdisjoint(max(ways, key=ways.__getitem__)):
            found[key], forms[key] = count, written(usual(ways))
    vocab = Vocab.from_counts(found, forms)
    return Phrases(vocab, 1 - _nested(vocab, joins) / vocab.counts)


def _nested(phrases: Vocab, joins: set[str]) -> np.ndarray:
    """For each phrase, the count of the commonest one that extends it by a word or a code."""
    nested = np.zeros(len(phrases), np.int64)
    for key, count in zip(phrases.terms, phrases.counts.tolist()):
        lemmas = key.split(" ")
        for rest, end in (lemmas[1:], 0), (lemmas[:-1], -1):
            while rest and rest[end] in joins:
                del rest[end]
            if (inner := phrases.index.get(" ".join(rest))) is not None:
                nested[inner] = max(nested[inner], count)
    return nested
