"""One step of word2vec (Mikolov et al., 2013), on tiles of consecutive words that share their
negative samples (Ji et al., 2016).

CBOW and Skip-gram, under both losses, are one computation. Each centre word has a hidden vector
(its window's mean, or its own vector) and some output rows to tell apart (its own targets, or
its window's), and each such pair is a logistic regression.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, softplus

from ble_torch.ops.dispatch import fused
from ble_torch.ops.scatter import add_at

TILE = 32  # centre words in a tile; also the padding at both ends of a batch, and the widest window


class Weights(NamedTuple):
    """Both matrices, and which rows belong to each word. Tables are int32, padded with -1."""

    inputs: Tensor  # [I, D]
    outputs: Tensor  # [O, D]
    # The first rows of both, as they were when the step began; it reads these and writes those.
    hot_inputs: Tensor
    hot_outputs: Tensor
    bags: Tensor  # [V, G] input rows whose mean is the word: itself, then its pieces
    targets: Tensor  # [V, L] 2 * output row + label: itself, then its path up the tree

    @property
    def device(self) -> torch.device:
        return self.inputs.device

    @property
    def hot_rows(self) -> list[tuple[Tensor, Tensor]]:
        """For each matrix, a view of its hot rows, and their frozen copy."""
        both = (self.inputs, self.hot_inputs), (self.outputs, self.hot_outputs)
        return [(matrix[: len(frozen)], frozen) for matrix, frozen in both]


class Batch(NamedTuple):
    """Sampled text, TILE * (tiles + 2) places long. Padding has word 0 and sentence -1."""

    words: Tensor  # [places] int32
    sentences: Tensor  # [places] int32
    reach: Tensor  # [places] int8: how far each centre's window goes
    negatives: Tensor  # [tiles, K] int32 output rows; K is 0 without negative sampling
    rates: Tensor  # [tiles] learning rates


class StepConfig(NamedTuple):
    cbow: bool
    window: int
    # A tile's negatives form blocks of this size, which CBOW's centres take in turns, since
    # neighbours have much the same hidden vector, and Skip-gram's in runs.
    negatives_per_centre: int
    negative_weight: float  # what each counts for, per positive
    threads: int = 1  # of the CPU kernel


def _example_weights(device: torch.device) -> Weights:
    random = torch.Generator().manual_seed(0)
    inputs, outputs = (torch.randn(2, 40, 48, generator=random) / 8).to(device)
    bags, targets = torch.randint(40, (2, 40, 2), generator=random, dtype=torch.int32).to(device)
    return Weights(inputs, outputs, inputs.clone(), outputs.clone(), bags, targets)


def _learn_example(learn: Callable[..., None], device: torch.device) -> list[Tensor]:
    """The change that a small step makes, in units of the learning rate, and its totals."""
    places, rate = torch.arange(4 * TILE, dtype=torch.int32, device=device), 0.01
    words, rates = places * places % 37, torch.full([2], rate, device=device)
    batch = Batch(words, places // 9, (words % 3 + 1).char(), places[:64].view(2, 32) % 40, rates)
    found = []
    for cbow in (True, False):
        weights, totals = _example_weights(device), rates.new_empty(2, 2)
        learn(weights, batch, StepConfig(cbow, 3, 32, 5 / 32), 0, 1, totals)
        found += [totals, *((rows - frozen) / rate for rows, frozen in weights.hot_rows)]
    return found


def _clip_example(clip_updates: Callable[..., None], device: torch.device) -> Weights:
    weights = _example_weights(device)
    weights.inputs.mul_(2)
    weights.outputs.mul_(3)
    clip_updates(weights, 1.0)
    return weights


@fused(_learn_example, atomic=True)
def learn(
    weights: Weights, batch: Batch, config: StepConfig, first: int, stride: int, totals: Tensor
) -> None:
    """Descend the loss of tiles first, first + stride, ... Each one's loss and number of positives
    go into its row of totals [tiles, 2].

        loss = sum over centres t and outputs c of
               pair_weights[t, c] * (softplus(score) - labels[c] * score),
        where score = hidden[t] . outputs[c]

    This form reads all rows before it writes any, so it has no need of the frozen copies.
    """
    tiles = slice(first, len(batch.rates), stride)
    words, band = _windows(batch, config.window, tiles)  # [B, span], [B, TILE, span]
    centres, contexts = words[:, config.window : config.window + TILE], band.sum(2, keepdim=True)
    if config.cbow:  # the mean of a window predicts its centre
        sources, predicted = words, centres
        pairs = torch.diag_embed(contexts[..., 0].clamp_max(1))
        hidden = band / contexts.clamp_min(1) @ _bag_means(weights, sources)
    else:  # a centre predicts each word of its window
        sources, predicted, pairs = centres, words, band
        hidden = _bag_means(weights, sources)  # [B, TILE, D]
    positives = pairs.sum(2, keepdim=True)

    # A tile's C outputs are its negatives, then the targets of each predicted word.
    negatives, targets = batch.negatives[tiles], _rows(weights.targets, predicted)
    codes = torch.cat([2 * negatives, targets.flatten(1)], 1)
    negative_pairs = positives * config.negative_weight * _negative_blocks(config, negatives)
    target_pairs = (pairs[..., None] * (targets >= 0).float()[:, None]).flatten(2)
    pair_weights = torch.cat([negative_pairs, target_pairs], 2)  # [B, TILE, C]
    outputs, labels = _rows(weights.outputs, codes >> 1), (codes & 1)[:, None].float()

    scores = hidden @ outputs.mT
    losses = softplus(scores).sub_(labels * scores).mul_(pair_weights)
    errors = scores.sigmoid_().sub_(labels).mul_(pair_weights).mul_(-batch.rates[tiles, None, None])
    totals[tiles] = torch.stack([losses.sum((1, 2)), positives.sum((1, 2))], 1)

    # As in word2vec, each row behind a mean gets the whole step, not its share.
    steps = band.mT @ (errors @ outputs) if config.cbow else errors @ outputs
    bags = _rows(weights.bags, sources)
    _add_rows(weights.inputs, bags, steps[:, :, None] * (bags >= 0).float()[..., None])
    _add_rows(weights.outputs, codes >> 1, errors.mT @ hidden)


@fused(_clip_example, cpu=False)
def clip_updates(weights: Weights, limit: float) -> None:
    """Shorten to `limit` what a step added to each hot row, and renew the frozen copies.

    A frequent word is hit hundreds of times in one large step. In sequence, each hit would shrink
    the next; summed, they overshoot and diverge.
    """
    for rows, frozen in weights.hot_rows:
        rows.copy_(frozen.add_(rows.sub_(frozen).renorm_(2, 0, limit)))


def tile_bytes(weights: Weights, config: StepConfig) -> int:
    """About the most memory that `learn` takes for a tile, in its tensor form."""
    span, width = TILE + 2 * config.window, weights.inputs.shape[1]
    sources, predicted = (span, TILE) if config.cbow else (TILE, span)
    outputs = config.negatives_per_centre + predicted * weights.targets.shape[1]
    return 4 * (outputs * (2 * width + 7 * TILE) + sources * (weights.bags.shape[1] + 2) * width)


def _windows(batch: Batch, window: int, tiles: slice) -> tuple[Tensor, Tensor]:
    """The words of each tile with its margins [B, span], and which of those are in each centre's
    window [B, TILE, span]."""
    span, centres = TILE + 2 * window, slice(window, window + TILE)
    words, sentences, reach = (
        places[TILE - window :].unfold(0, span, TILE)[tiles]
        for places in (batch.words, batch.sentences, batch.reach)
    )
    columns = torch.arange(span, device=words.device, dtype=reach.dtype)
    distance = (columns - columns[centres, None]).abs()
    near = (distance > 0) & (distance <= reach[:, centres, None])
    return words, (near & (sentences[:, centres, None] == sentences[:, None])).float()


def _bag_means(weights: Weights, words: Tensor) -> Tensor:
    """words [B, N] -> the mean of each one's input rows [B, N, D]."""
    bags = _rows(weights.bags, words.flatten())
    shares = (bags >= 0) / (bags >= 0).sum(1, keepdim=True)
    means = embedding_bag(bags.clamp_min(0), weights.inputs, mode="sum", per_sample_weights=shares)
    return means.unflatten(0, words.shape)


def _negative_blocks(config: StepConfig, negatives: Tensor) -> Tensor:
    """Which of a tile's negatives [B, K] each centre meets: [TILE, K]."""
    size, pool = max(1, config.negatives_per_centre), negatives.shape[1]
    blocks, centres = max(1, pool // size), torch.arange(TILE, device=negatives.device)[:, None]
    own = centres % blocks if config.cbow else centres // (TILE // blocks)
    return torch.arange(pool, device=negatives.device) // size == own


def _rows(matrix: Tensor, ids: Tensor) -> Tensor:
    """Padding reads row 0, and its weight of zero leaves that row as it is."""
    return embedding(ids.clamp_min(0), matrix)


def _add_rows(matrix: Tensor, ids: Tensor, steps: Tensor) -> None:
    add_at(matrix, ids.flatten().clamp_min(0), steps.reshape(-1, matrix.shape[1]))
