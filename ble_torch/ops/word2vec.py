"""One step of word2vec, on tiles of consecutive words that share their negative samples.

CBOW and Skip-gram, under both losses, are one computation. Each centre word has a hidden vector
(its window's mean, or its own vector) and a list of output rows to tell apart (its own targets, or
its window's), and each such meeting is a logistic regression.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, softplus

from ble_torch.ops.dispatch import fused

TILE = 32  # centre words in a tile; also the padding at both ends of a batch, and the widest window


class Model(NamedTuple):
    """The weights, and which rows belong to each word. Tables are int32, padded with -1."""

    inputs: Tensor  # [I, D]
    outputs: Tensor  # [O, D]
    # The first rows of both, as they were when the step began; it reads these and writes those.
    hot_inputs: Tensor
    hot_outputs: Tensor
    bags: Tensor  # [V, G] input rows whose mean is the word: itself, then its pieces
    targets: Tensor  # [V, L] 2 * output row + label: itself, then its path down the tree

    @property
    def device(self) -> torch.device:
        return self.inputs.device


class Batch(NamedTuple):
    """Sampled text, TILE * (tiles + 2) places long. Padding has word 0 and sentence -1."""

    words: Tensor  # [places] int32
    sentences: Tensor  # [places] int32
    reach: Tensor  # [places] int8: how far each centre's window goes
    negatives: Tensor  # [tiles, K] int32 output rows; K is 0 without negative sampling
    rates: Tensor  # [tiles] learning rates


class Rule(NamedTuple):
    cbow: bool
    window: int
    share: int  # how many of the tile's negatives a centre meets, from number centre * share on
    weight: float  # what each counts for, per positive


def _example(step: Callable[..., Tensor], device: torch.device) -> Any:
    """The change that a small step makes, in units of the learning rate."""
    random = torch.Generator().manual_seed(0)
    start = (torch.randn(2, 40, 48, generator=random) / 8).to(device)
    words, bags, targets, negatives = (
        torch.randint(40, shape, generator=random, dtype=torch.int32).to(device)
        for shape in [(4 * TILE,), (40, 2), (40, 3), (2, 32)]
    )
    sentences = (torch.arange(4 * TILE, device=device) // 9).int()
    batch = Batch(words, sentences, (words % 3 + 1).char(), negatives, start.new_full([2], 0.01))
    changes = []
    for cbow in (True, False):
        weights = start.clone()
        model = Model(weights[0], weights[1], start[0], start[1], bags, targets)
        loss = step(model, batch, Rule(cbow, 3, 32, 5 / 32), 0, 1)
        changes += [(weights - start) / 0.01, loss]
    return changes


@fused(_example)
def learn(model: Model, batch: Batch, rule: Rule, first: int, stride: int) -> Tensor:
    """Learn from tiles first, first + stride, ...; returns the summed loss and the positives [2].

    This form reads all rows before it writes any, so it has no need of the hot copies.
    """
    window, span = rule.window, TILE + 2 * rule.window

    def tiles(places: Tensor) -> Tensor:  # [places] -> [B, span]
        return places[TILE - window :].unfold(0, span, TILE)[first : len(batch.rates) : stride]

    centre = slice(window, window + TILE)
    words, sentences = tiles(batch.words).long(), tiles(batch.sentences)
    columns = torch.arange(span, device=model.device)
    distance = (columns - columns[centre, None]).abs().char().masked_fill_(columns == columns[centre, None], 127)
    band = distance <= tiles(batch.reach)[:, centre, None]
    band = (band & (sentences[:, centre, None] == sentences[:, None])).float()  # [B, TILE, span]
    contexts = band.sum(2, keepdim=True)

    bags = model.bags[words if rule.cbow else words[:, centre]]
    hidden = _rows(model.inputs, bags[..., 0])
    if bags.shape[2] > 1:
        present = (bags >= 0).float()[..., None]
        hidden = (_rows(model.inputs, bags) * present).sum(2) / present.sum(2)
    if rule.cbow:
        hidden = band @ hidden / contexts.clamp_min(1)
        positives, targets = contexts.clamp_max(1), model.targets[words[:, centre]]
        meetings = torch.diag_embed(positives[..., 0])
    else:
        positives, targets, meetings = contexts, model.targets[words], band

    if targets.shape[2] > 1:
        meetings = (meetings[..., None] * (targets >= 0)[:, None]).flatten(2)
    targets, pool = targets.flatten(1), batch.negatives.shape[1]
    wanted = meetings * (targets & 1)[:, None]
    turns = torch.arange(pool, device=model.device) - columns[:TILE, None] * rule.share
    met = (turns % max(1, pool) < rule.share) * rule.weight
    meetings = torch.cat([meetings, positives * met], 2)
    rows = torch.cat([targets >> 1, batch.negatives[first::stride]], 1).clamp_min_(0).long()

    outputs = _rows(model.outputs, rows)
    scores = hidden @ outputs.mT  # [B, TILE, rows]
    own = slice(targets.shape[1])
    loss = softplus(scores).mul_(meetings).sum() - (wanted * scores[..., own]).sum()
    errors = scores.sigmoid_().mul_(meetings)
    errors[..., own] -= wanted
    errors *= -batch.rates[first::stride, None, None]
    model.outputs.index_add_(0, rows.flatten(), (errors.mT @ hidden).flatten(0, 1))
    # As in word2vec, each row behind a mean gets the whole step, not its share.
    steps = band.mT @ (errors @ outputs) if rule.cbow else errors @ outputs
    if bags.shape[2] > 1:
        steps = steps[:, :, None] * present
    model.inputs.index_add_(0, bags.flatten().clamp_min(0).long(), steps.flatten(0, -2))
    return torch.stack([loss, positives.sum()]).double()


def settle(weights: Tensor, hot: Tensor, limit: float) -> None:
    """Clip what a step added to each hot row of weights [R, D], and renew the copy [H, D].

    A frequent word is hit hundreds of times in one large step. In sequence, each hit would shrink
    the next; summed, they overshoot and diverge.
    """
    head = weights[: len(hot)]
    head.copy_(hot.add_(head.sub_(hot).renorm_(2, 0, limit)))


def _rows(matrix: Tensor, ids: Tensor) -> Tensor:
    return embedding(ids.clamp_min(0), matrix)
