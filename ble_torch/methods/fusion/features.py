"""Each source word's candidates, and what every signal says about them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz import process
from rapidfuzz.distance import Indel, JaroWinkler, Levenshtein
from torch import Tensor

from ble_torch.core.task import SIDES, Task
from ble_torch.messages import progress
from ble_torch.methods.base import NONE, Method
from ble_torch.methods.grammar import Grammar
from ble_torch.methods.spelling import Spelling
from ble_torch.mining.specificity import specificity
from ble_torch.ops import ranks
from ble_torch.ops.runtime import block_size
from ble_torch.ops.scatter import add_at
from ble_torch.ops.similarity import top_k

CANDIDATES = 50
NOMINATED = 16  # by each signal
PER_SIGNAL, SPELLING, FREQUENCY = 6, 4, 12  # features


class Table(NamedTuple):
    """For each source word: its candidates [S, C] and their features [S, C, F]."""

    targets: Tensor
    features: Tensor
    valid: Tensor  # [S, C]: some signal nominated it


def describe(task: Task, signals: Sequence[Method], folds: list[tuple[Task, Tensor]]) -> Table:
    """Each fold is a task and the source ids to describe under it.

    The features are PER_SIGNAL for each signal, then those of spelling, frequency and dictionary.
    """
    size, width = map(len, task.vocabs)
    count = min(CANDIDATES, width)
    zeros = task.tensor(np.zeros(1, np.float32)).new_zeros
    targets, votes = zeros(size, count, dtype=torch.int64), zeros(size, count)
    scores, taken = zeros(len(signals), size, count), zeros(size, count, 2)
    row_moments, column_moments = zeros(len(signals), 2, size), zeros(len(signals), 2, width)
    rank, world = ranks.share()
    for fold, ids in progress("scoring", folds, unit="fold"):
        scorers, ids = [signal.fit(fold) for signal in signals], ids[rank::world]
        for block in ids.split(block_size(task.device, 4 * width * (len(signals) + 2), 1 << 27)):
            rows, ballots = [], zeros(len(block), width)
            for i, (signal, scorer) in enumerate(zip(signals, scorers)):
                found = scorer(block)
                if not isinstance(signal, Grammar):  # which fits far too many words to name any
                    best, nominees = top_k(found, NOMINATED)
                    weights = 1 / (2 + torch.arange(best.shape[1], device=task.device))
                    gained = ballots.gather(1, nominees) + weights * (best > NONE)
                    ballots.scatter_(1, nominees, gained)
                rows.append(found.nan_to_num_(neginf=0))
                for power, values in enumerate((found, found.square())):
                    row_moments[i, power, block] = values.mean(1)
                    column_moments[i, power] += values.sum(0) / size
            votes[block], targets[block] = top_k(ballots, count)
            for i, found in enumerate(rows):
                scores[i, block] = found.gather(1, targets[block])
        taken[ids] = _dictionary_features(fold)[targets[ids]]
    for tensor in targets, votes, scores, taken, row_moments, column_moments:
        ranks.add_up(tensor)
    blocks = [
        _signal_features(*signal, targets) for signal in zip(scores, row_moments, column_moments)
    ]
    blocks += [_spelling_features(task, targets), _frequency_features(task, targets), taken]
    return Table(targets, torch.cat(blocks, 2), votes > 0)


def rivals(scores: Tensor, targets: Tensor, floor: float) -> Tensor:
    """For each candidate [S, C], the best score that another source word gives the same target."""

    def best(values: Tensor) -> Tensor:
        columns = values.new_full((int(targets.max()) + 1,), floor)
        return columns.scatter_reduce_(0, targets.flatten(), values.flatten(), "amax")[targets]

    first = best(scores)
    return torch.where(scores < first, first, best(scores.masked_fill(scores == first, floor)))


def _signal_features(scores: Tensor, rows: Tensor, columns: Tensor, targets: Tensor) -> Tensor:
    """A score beside those of its row (other targets) and its column (other sources)."""
    row_spread, column_spread = ((x[1] - x[0] ** 2).clamp_min(0).sqrt() for x in (rows, columns))
    scale = scores.std(correction=0).clamp_min(1e-6)
    in_row = (scores - rows[0, :, None]) / (row_spread[:, None] + 0.02 * scale)
    in_column = (scores - columns[0, targets]) / (column_spread[targets] + 0.02 * scale)
    two = scores.topk(min(2, scores.shape[1])).values
    lead = scores - torch.where(scores < two[:, :1], two[:, :1], two[:, -1:])
    place = scores.argsort(dim=1, descending=True, stable=True).argsort(1)
    column_lead = scores - rivals(scores, targets, float(scores.min()))
    features = scores / scale, in_row, in_column, lead / scale, column_lead / scale
    return torch.stack([*(x.asinh() for x in features), place.float().log1p()], 2)


def _spelling_features(task: Task, targets: Tensor) -> Tensor:
    (plain, theirs), (respelled, _) = Spelling(False).spellings(task), Spelling().spellings(task)
    right = np.array(theirs, object)[targets.flatten().cpu().numpy()]
    columns = [
        process.cpdist(
            np.repeat(np.array(left, object), targets.shape[1]),
            right,
            scorer=metric.normalized_similarity,
            dtype=np.float32,
        )
        for left, metric in ((plain, Levenshtein), (respelled, JaroWinkler), (respelled, Indel))
    ]
    columns.append((columns[0] == 1).astype(np.float32))
    return task.tensor(np.stack(columns, 1)).view(*targets.shape, -1)


def _frequency_features(task: Task, targets: Tensor) -> Tensor:
    def of(side: int) -> Tensor:
        vocab, union = task.vocabs[side], task.unions[side]
        counts = (
            vocab.counts / task.corpora[side].size,
            np.maximum(union.vocab.counts_of(vocab.terms), vocab.counts) / union.size,
        )
        lengths = np.fromiter(map(len, vocab.terms), float)
        columns = [*np.log(counts), np.log(lengths), specificity(task, side) * task.has_general]
        return task.tensor(np.stack(columns, 1)).float()

    source, target = (of(side) for side in SIDES)
    source, target = torch.broadcast_tensors(source[:, None], target[targets])
    return torch.cat([(source - target).abs(), source, target], 2)


def _dictionary_features(fold: Task) -> Tensor:
    """For each target word: how much source text already claims it, and whether it is listed."""
    source, target = fold.vocabs
    rows, columns = fold.pairs().T
    shares = fold.tensor(source.counts / fold.corpora[0].size).float()[rows]
    shares = shares / torch.bincount(rows)[rows]
    claimed = add_at(shares.new_zeros(len(target)), columns, shares)
    own = fold.tensor(target.counts / fold.corpora[1].size).float()
    ids = target.ids(fold.seeds.columns[1])
    listed = fold.tensor(np.bincount(ids[ids >= 0], minlength=len(target))).float()
    return torch.stack([(claimed / own).log1p(), listed.log1p()], 1)
