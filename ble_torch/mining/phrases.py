"""Multi-word terms: runs of content words that recur, with only joining words between."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.excerpt import Excerpt
from ble_torch.core.task import Task
from ble_torch.core.vocab import Vocab
from ble_torch.mining.rules import row_ids
from ble_torch.text.analyser import fold, languages, written

LONGEST = 5  # content words
MOST = 100_000  # of each length; the most frequent are kept


class Phrases(NamedTuple):
    vocab: Vocab
    free: np.ndarray  # [P] the share of uses outside its commonest longer phrase
    owners: np.ndarray  # [N] the phrase of each use,
    starts: np.ndarray  # [N] and its first word's index among the excerpt's terms


def find_phrases(task: Task, side: int) -> Phrases:
    return task.once(_find, task.excerpt(side), max(2, task.min_count), task.device)


def _find(excerpt: Excerpt, min_count: int, device: torch.device) -> Phrases:
    arrays = excerpt.terms, _joined(excerpt), excerpt.caseless, excerpt.places
    terms, joined, stream, places = (torch.from_numpy(array).to(device) for array in arrays)
    vocab = excerpt.corpus.vocab
    usable = terms < len(vocab.cut(min_count))
    linked = joined & usable[:-1] & usable[1:] & (terms[:-1] != terms[1:])
    linked = torch.nn.functional.pad(linked, (0, LONGEST))
    starts, ids = torch.arange(len(terms), device=device), terms
    names: list[str] = []
    forms: list[str] = []
    uses = [(terms[:0], terms[:0])]
    counts, nested = terms[:0], terms[:0]
    for length in range(2, LONGEST + 1):
        longer = linked[starts + length - 2]
        starts, ids = starts[longer], ids[longer]
        _, ids, found = (ids << 31 | terms[starts + length - 1]).unique(
            return_inverse=True, return_counts=True
        )
        least = max(min_count, int(found.topk(MOST).values[-1]) + 1 if len(found) > MOST else 0)
        frequent = found >= least
        starts, ids = starts[frequent[ids]], (frequent.cumsum(0) - 1)[ids[frequent[ids]]]
        found = found[frequent]
        if length > 2:  # each use holds two shorter ones, which start here and at the next word
            shorter = torch.full_like(terms, -1).index_copy_(0, uses[-1][1], uses[-1][0])
            for inner in shorter[starts], shorter[starts + 1]:
                nested.scatter_reduce_(0, inner[inner >= 0], found[ids][inner >= 0], "amax")
        uses.append((ids + len(names), starts))
        counts, nested = torch.cat([counts, found]), torch.cat([nested, torch.zeros_like(found)])
        edges = places[starts], places[starts + length - 1]
        typical = starts[_commonest(ids, len(found), stream, *edges)].cpu().numpy()
        words = excerpt.terms[typical[:, None] + np.arange(length)].tolist()
        names += [" ".join([vocab.terms[word] for word in row]) for row in words]
        spans = zip(excerpt.places[typical].tolist(), excerpt.places[typical + length - 1].tolist())
        forms += [_shown(excerpt, first, last) for first, last in spans]
    columns = (torch.cat(column).cpu().numpy() for column in zip(*uses))
    free = 1 - nested / counts
    return Phrases(Vocab(names, counts.cpu().numpy(), forms), free.cpu().numpy(), *columns)


def _joined(excerpt: Excerpt) -> np.ndarray:
    """Whether only joining words lie between each content word and the next: [M - 1]."""
    joins = set(languages().get(excerpt.corpus.lang, {}).get("joins", "").split())
    other = np.array([fold(form) not in joins for form in excerpt.forms])[excerpt.stream]
    return (np.diff(other.cumsum()[excerpt.places]) == 1) & (np.diff(excerpt.places) <= 3)


def _commonest(ids: Tensor, size: int, stream: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
    """For each phrase, a use in its commonest wording: [size]."""
    digests = torch.zeros_like(ids)
    for shift in range(3 * LONGEST):
        digests = (digests * 1_000_003 + stream[(firsts + shift).minimum(lasts)]) % 2_147_483_647
    wordings = row_ids(torch.stack([ids, digests], 1))
    merits = torch.bincount(wordings)[wordings] << 32 | torch.arange(len(ids), device=ids.device)
    return ids.new_zeros(size).scatter_reduce_(0, ids, merits, "amax") & 0xFFFFFFFF


def _shown(excerpt: Excerpt, first: int, last: int) -> str:
    """A use as written, but without capitals that its words do not usually have."""
    words = []
    for form in excerpt.stream[first : last + 1].tolist():
        text, term = excerpt.forms[form], excerpt.form_terms[form]
        words.append(
            text.lower() if term < 0 or excerpt.corpus.vocab.forms[term].islower() else text
        )
    return written(words)


def compound_parts(word: str, vocab: Vocab) -> list[str]:
    """The known words that a word is made of, or nothing: `read-only`, `Wind|geschwindigkeit`."""
    if "-" in word:
        parts = [part for part in word.split("-") if part in vocab]
        return parts if 1 < len(parts) <= LONGEST else []
    splits = [
        [word[:end], word[end + link :]]
        for end in range(3, len(word) - 3)
        if word[:end] in vocab.index
        for link in (0, 1, 2)  # letters that only link, as in Rotation-s-achse
        if len(word) - end - link > 3 and word[end + link :] in vocab.index
    ]
    return max(
        splits, key=lambda parts: (len("".join(parts)), vocab.counts_of(parts).prod()), default=[]
    )
