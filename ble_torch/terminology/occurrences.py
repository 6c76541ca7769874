"""Finds terms in the whole of a text, a block at a time, so that memory follows the terms only.

A term is a run of lemmas, which passes over articles and stops at punctuation. Runs are tensors
[P, length] of ids in `Text.lemmas`, padded with -1, and are compared by 64-bit digests.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.core.text import Example, Text
from ble_torch.text.scanner import MARKS

LONGEST = 16  # lemmas in a term that is looked for
USES = 48  # of each term that are kept
TABLE = 1 << 22  # runs that are counted at once; past twice this, the rarest give way
COMFORTABLE = 20  # forms in the sentence of an example
_MIX = 0x9E3779B97F4A7C15 - (1 << 64)  # odd, with no pattern in its bits


class Uses(NamedTuple):
    """How often each run occurs, and an even sample of its uses, ordered by run."""

    counts: Tensor  # [P]
    owners: Tensor  # [U] the run of each use
    starts: Tensor  # [U] its first place in `Text.stream`,
    stops: Tensor  # [U] and the place after its last
    first_words: Tensor  # [U] the same two in `Text.words`
    next_words: Tensor


class Shape(NamedTuple):
    """Which lemmas a run may have in which position: three masks [lemmas]."""

    first: Tensor
    inner: Tensor
    last: Tensor
    longest: int


def encode(text: Text, keys: Sequence[str], device: torch.device) -> Tensor:
    """Terms' keys as runs. One that the text cannot have is all padding."""
    split = [[key] if key in text.lemmas else key.split(" ")[: LONGEST + 1] for key in keys]
    lengths = np.fromiter(map(len, split), int, len(split))
    runs = np.full((len(keys), lengths.max(initial=1)), -1)
    runs[np.arange(runs.shape[1]) < lengths[:, None]] = text.lemmas.ids(chain(*split))
    runs[((runs >= 0).sum(1) < lengths) | (lengths > LONGEST)] = -1
    return torch.from_numpy(runs).to(device)


def decode(text: Text, runs: Tensor) -> list[str]:
    """The key of each run."""
    lemmas = text.lemmas.terms
    return [" ".join([lemmas[i] for i in run if i >= 0]) for run in runs.tolist()]


def frequent_runs(text: Text, shape: Shape, min_count: int) -> tuple[Tensor, Tensor]:
    """The distinct runs of a shape [P, longest] that occur `min_count` times, and their counts.

    In a text with over twice TABLE distinct runs, rare ones may be missed or undercounted.
    """
    digests = counts = torch.zeros(0, dtype=torch.int64, device=shape.first.device)
    runs = digests.new_zeros(0, shape.longest, dtype=torch.int32)
    first, inner, last = (pad(mask, (0, 1)) for mask in (shape.first, shape.inner, shape.last))
    for lemmas, _, _ in _blocks(text, digests.device):
        starts = first[lemmas].nonzero()[:, 0]
        digest, found = torch.zeros_like(starts), []
        for length in range(1, shape.longest + 1):
            newest = lemmas[starts + length - 1]
            digest, whole = _extended(digest, newest), last[newest]
            found.append((digest[whole], starts[whole], torch.full_like(starts[whole], length)))
            if length > 1:
                starts, digest = starts[inner[newest]], digest[inner[newest]]
        new, starts, lengths = map(torch.cat, zip(*found))
        new, chosen, added = _distinct(new, torch.ones_like(new))
        columns = torch.arange(shape.longest, device=new.device)
        spelled = lemmas[starts[chosen, None] + columns].int()
        spelled.masked_fill_(columns >= lengths[chosen, None], -1)
        digests, chosen, counts = _distinct(torch.cat([digests, new]), torch.cat([counts, added]))
        runs = torch.cat([runs, spelled])[chosen]
        if len(counts) > 2 * TABLE:
            kept = counts.argsort(descending=True, stable=True)[:TABLE]
            digests, counts, runs = digests[kept], counts[kept], runs[kept]
    return runs[counts >= min_count].long(), counts[counts >= min_count]


def find(text: Text, runs: Tensor, most: int = USES) -> Uses:
    """Count distinct runs [P, length] exactly, and keep `most` uses of each."""
    lengths = (runs >= 0).sum(1)
    # For each length: the digests of the runs' beginnings, and the run that ends there, or -1.
    levels, digest = [], torch.zeros_like(lengths)
    for length in range(1, min(LONGEST, runs.shape[1]) + 1):
        digest = _extended(digest, runs[:, length - 1])
        rows = (lengths >= length).nonzero()[:, 0]
        known, slots = digest[rows].unique(return_inverse=True)
        ending = torch.where(lengths[rows] == length, rows, -1)
        levels.append((known, torch.full_like(known, -1).scatter_reduce_(0, slots, ending, "amax")))

    counts, kept = torch.zeros_like(lengths), lengths.new_zeros(5, 0)
    for lemmas, places, words in _blocks(text, runs.device):
        starts = (lemmas >= 0).nonzero()[:, 0]
        digest, found = torch.zeros_like(starts), [kept]
        for length, (known, ending) in enumerate(levels, 1):
            if not len(known):
                break
            digest = _extended(digest, lemmas[starts + length - 1])
            slots = torch.searchsorted(known, digest).clamp_max_(len(known) - 1)
            going = (known[slots] == digest).nonzero()[:, 0]
            starts, digest, owners = starts[going], digest[going], ending[slots[going]]
            owners, firsts = owners[owners >= 0], starts[owners >= 0]
            counts += torch.bincount(owners, minlength=len(counts))
            lasts = firsts + length - 1
            edges = places[firsts], places[lasts] + 1, words[firsts], words[lasts + 1]
            found.append(torch.stack([owners, *edges]))
        kept = _thinned(torch.cat(found, 1), most)
    return Uses(counts, *kept)


def examples(text: Text, keys: Sequence[str], device: torch.device) -> list[Example]:
    """For each of some distinct terms, a sentence of a comfortable length that uses it."""
    uses = find(text, encode(text, keys, device), USES // 4)
    owners, places = uses.owners.cpu().numpy(), uses.starts.cpu().numpy()
    reach = np.arange(1, 2 * COMFORTABLE)
    lengths = 0
    for side in (-1, 1):
        around = text.stream.take(places[:, None] + side * reach, mode="wrap")
        lengths += np.cumprod(around >= len(MARKS), 1).sum(1)
    order = np.lexsort([np.abs(lengths - COMFORTABLE), owners])
    best = order[np.diff(owners[order], prepend=-1) > 0]
    found = dict(zip(owners[best].tolist(), text.examples(places[best])))
    return [found.get(owner, Example()) for owner in range(len(keys))]


def _blocks(text: Text, device: torch.device) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each block without its articles: lemma ids, -1 at a break; their places in the stream; and
    the content words before each. Breaks pad the end, so that a run may be read past it."""
    is_article = np.fromiter(map(text.corpus.analyser.is_article, text.forms), bool)
    tables = is_article, text.form_lemmas, text.form_words >= 0
    skipped, lemma_of, is_word = (torch.from_numpy(table).to(device) for table in tables)
    for block, stream in text.blocks():
        forms = torch.from_numpy(stream).to(device)
        places = (~skipped[forms]).nonzero()[:, 0]
        forms = forms[places]
        words = pad(is_word[forms].cumsum(0), (1, 0)) + block.word
        yield pad(lemma_of[forms], (0, LONGEST), value=-1), places + block.place, words


def _extended(digests: Tensor, lemmas: Tensor) -> Tensor:
    mixed = (digests + lemmas + 2) * _MIX
    return mixed ^ (mixed >> 29 & (1 << 35) - 1)


def _distinct(digests: Tensor, counts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct digests, a place where each stands, and its total count."""
    distinct, slots = digests.unique(return_inverse=True)
    places = torch.arange(len(digests), device=digests.device)
    chosen = torch.zeros_like(distinct).scatter_reduce_(0, slots, places, "amax")
    return distinct, chosen, torch.zeros_like(distinct).index_add_(0, slots, counts)


def _thinned(uses: Tensor, most: int) -> Tensor:
    """Of uses [5, U], the `most` of each run whose places have the least digests. That is an even
    sample, whatever the blocks and whichever other runs are looked for."""
    owners, starts = uses[0], uses[1]
    order = (owners << 31 | _extended(starts, 0 * starts) & 0x7FFFFFFF).argsort(stable=True)
    owners = owners[order]
    return uses[:, order[owners != pad(owners, (most, 0), value=-1)[: len(owners)]]]
