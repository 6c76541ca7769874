"""All the runs of words that could be terms, with the variants of each gathered in one entry."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.text import Text
from ble_torch.terminology.occurrences import Shape, Uses, decode, find, frequent_runs
from ble_torch.text.analyser import closed_class

LONGEST = 5  # lemmas
USES = 32  # of each variant, from which it is described
FITTED_SIZE = 30_000  # content words in each text that the scorer was fitted on
GROWTH = 0.6  # a text n times as long uses the term of a given rank n ** GROWTH times as often


class Kind(IntEnum):
    """What a lemma is, as far as can be told without a tagger."""

    WORD = 0
    ARTICLE = 1
    JOIN = 2  # a function word that may stand inside a term
    FUNCTION = 3  # any other
    CODE = 4  # a number or a single letter
    BREAK = 5  # punctuation, or the end of a line


class Candidates(NamedTuple):
    variants: list[list[str]]  # the keys of each entry, the commonest first
    runs: Tensor  # [E, LONGEST] of its first key
    uses: Uses  # of all its keys
    kinds: Tensor  # [lemmas + 1], so that the id -1 is a break


def count_scale(text: Text) -> float:
    """The count that means as much in this text as one use does in those of the fitting."""
    return max(1, len(text.words) / FITTED_SIZE) ** GROWTH


def find_candidates(text: Text, device: torch.device) -> Candidates:
    analyser, lemmas = text.corpus.analyser, text.lemmas.terms
    kinds, negates = _kinds(text).to(device), analyser.listed_lemmas("negations")
    negations = torch.tensor([lemma in negates for lemma in lemmas]).to(device)
    is_word, is_code, joins = (kinds[:-1] == kind for kind in (Kind.WORD, Kind.CODE, Kind.JOIN))
    is_letter = is_code & torch.tensor(list(map(str.isalpha, lemmas))).to(device)
    least = round(count_scale(text))
    recurs = torch.from_numpy(text.lemmas.counts >= least).to(device)
    shape = Shape(
        first=(is_word | is_letter | negations) & recurs,
        inner=(is_word | is_code | negations | joins) & recurs,
        last=(is_word | is_code) & recurs,
        longest=LONGEST,
    )
    runs, counts = frequent_runs(text, shape, least)
    kept = _well_formed(runs, kinds)
    runs = runs[kept][counts[kept].argsort(descending=True, stable=True)]
    # However rare a spelling is, it counts for its entry.
    rare = (is_word & ~recurs).nonzero()
    runs = torch.cat([runs, torch.nn.functional.pad(rare, (0, runs.shape[1] - 1), value=-1)])

    entries: dict[str, list[int]] = {}
    keys = decode(text, runs)
    for row, identity in enumerate(map(analyser.identity, keys)):
        if row < len(runs) - len(rare) or identity in entries:
            entries.setdefault(identity, []).append(row)
    rows, owners, firsts = (
        torch.tensor(numbers, dtype=torch.int64).to(device)
        for numbers in (
            [row for variants in entries.values() for row in variants],
            [entry for entry, variants in enumerate(entries.values()) for _ in variants],
            [variants[0] for variants in entries.values()],
        )
    )
    return Candidates(
        [[keys[row] for row in variants] for variants in entries.values()],
        runs[firsts],
        _merged(find(text, runs[rows], USES), owners, len(entries)),
        kinds,
    )


def _kinds(text: Text) -> Tensor:
    listed = text.corpus.analyser.listed_lemmas
    articles, joins = listed("articles") | listed("openers"), listed("joins") - listed("articles")
    closed = closed_class(text.corpus.lang)
    is_word = np.zeros(len(text.lemmas), bool)
    is_word[text.form_lemmas[text.form_words >= 0]] = True

    def kind(lemma: str, content: bool) -> Kind:
        if lemma in joins or lemma in articles:
            return Kind.JOIN if lemma in joins else Kind.ARTICLE
        if content and any(map(str.isalpha, lemma)):
            return Kind.WORD
        if lemma in closed:
            return Kind.FUNCTION
        return Kind.CODE if lemma.isalnum() else Kind.BREAK

    return torch.tensor([*map(kind, text.lemmas.terms, is_word.tolist()), Kind.BREAK])


def _well_formed(runs: Tensor, kinds: Tensor) -> Tensor:
    """A term has a word, at most one code, and no lemma twice."""
    kind = kinds[runs]
    repeats = ((runs[:, :, None] == runs[:, None]).sum(2) > 1) & (kind == Kind.WORD)
    loose_code = (kind[:, :-1] == Kind.JOIN) & (kind[:, 1:] != Kind.WORD)
    codes = (kind == Kind.CODE).sum(1)
    return (kind == Kind.WORD).any(1) & (codes <= 1) & ~repeats.any(1) & ~loose_code.any(1)


def _merged(uses: Uses, entries: Tensor, size: int) -> Uses:
    """The uses of runs as those of their `entries` [runs], which do not decrease."""
    counts = entries.new_zeros(size).index_add_(0, entries, uses.counts)
    return uses._replace(counts=counts, owners=entries[uses.owners])
