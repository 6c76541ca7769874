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
    # How many of a tile's negatives each centre meets. They form blocks, which CBOW's centres take
    # in turns, since neighbours have much the same hidden vector, and Skip-gram's in runs.
    share: int
    weight: float  # what each counts for, per positive
    threads: int = 1  # of the CPU kernel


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
    centre, rates = slice(window, window + TILE), batch.rates[first::stride, None, None]

    def tiles(places: Tensor) -> Tensor:  # [places] -> [B, span]
        return places[TILE - window :].unfold(0, span, TILE)[first : len(batch.rates) : stride]

    words, sentences = tiles(batch.words), tiles(batch.sentences)
    columns = torch.arange(span, device=model.device)
    distance = (columns - columns[centre, None]).abs().char()
    band = distance.masked_fill_(distance == 0, 127) <= tiles(batch.reach)[:, centre, None]
    band = (band & (sentences[:, centre, None] == sentences[:, None])).float()  # [B, TILE, span]
    contexts = band.sum(2, keepdim=True)
    positives = contexts.clamp_max(1) if rule.cbow else contexts

    bags = _rows(model.bags, words if rule.cbow else words[:, centre])
    present = (bags >= 0).float()[..., None]
    hidden = _rows(model.inputs, bags)
    hidden = hidden[:, :, 0] if bags.shape[2] == 1 else (hidden * present).sum(2) / present.sum(2)
    hidden = (band / contexts.clamp_min(1)) @ hidden if rule.cbow else hidden  # [B, TILE, D]

    def errors(scores: Tensor, meetings: Tensor, labels: Tensor | int) -> Tensor:
        losses.append((softplus(scores) - labels * scores).mul_(meetings).sum())
        return scores.sigmoid_().sub_(labels).mul_(meetings).mul_(-rates)

    losses: list[Tensor] = []
    negatives = batch.negatives[first::stride]
    noise = _rows(model.outputs, negatives)
    wrong = errors(hidden @ noise.mT, positives * _blocks(rule, negatives), 0)
    steps = wrong @ noise
    targets = _rows(model.targets, words[:, centre] if rule.cbow else words)
    if rule.cbow:  # each centre meets its own targets [B, TILE, L] only
        outputs = _rows(model.outputs, targets >> 1)
        own = errors((outputs * hidden[:, :, None]).sum(3), positives * (targets >= 0), targets & 1)
        for level in range(targets.shape[2]):
            steps.addcmul_(own[..., level, None], outputs[:, :, level])
        changes = torch.mul(own[..., None], hidden[:, :, None], out=outputs)
    else:
        meetings = (band[..., None] * (targets >= 0)[:, None]).flatten(2)
        outputs = _rows(model.outputs, targets.flatten(1) >> 1)
        own = errors(hidden @ outputs.mT, meetings, targets.flatten(1)[:, None] & 1)
        steps.baddbmm_(own, outputs)
        changes = own.mT @ hidden
    _add(model.outputs, targets >> 1, changes)
    _add(model.outputs, negatives, wrong.mT @ hidden)
    # As in word2vec, each row behind a mean gets the whole step, not its share.
    steps = band.mT @ steps if rule.cbow else steps
    _add(model.inputs, bags, steps if bags.shape[2] == 1 else steps[:, :, None] * present)
    return torch.stack([losses[0] + losses[1], positives.sum()]).double()


def settle(weights: Tensor, hot: Tensor, limit: float) -> None:
    """Clip what a step added to each hot row of weights [R, D], and renew the copy [H, D].

    A frequent word is hit hundreds of times in one large step. In sequence, each hit would shrink
    the next; summed, they overshoot and diverge.
    """
    head = weights[: len(hot)]
    head.copy_(hot.add_(head.sub_(hot).renorm_(2, 0, limit)))


def _blocks(rule: Rule, negatives: Tensor) -> Tensor:
    """What each of a tile's negatives counts for, for each centre: [TILE, K]."""
    share, pool = max(1, rule.share), negatives.shape[1]
    blocks, centres = max(1, pool // share), torch.arange(TILE, device=negatives.device)[:, None]
    block = centres % blocks if rule.cbow else centres // (TILE // blocks)
    return (torch.arange(pool, device=negatives.device) // share == block) * rule.weight


def _rows(matrix: Tensor, ids: Tensor) -> Tensor:
    return embedding(ids.clamp_min(0), matrix)


def _add(matrix: Tensor, ids: Tensor, changes: Tensor) -> None:
    rows, changes = ids.flatten().clamp_min(0).long(), changes.reshape(-1, matrix.shape[1])
    if matrix.is_cuda:  # sorts first, where index_add_ would add in a different order each time
        matrix.index_put_((rows,), changes, accumulate=True)
    else:
        matrix.index_add_(0, rows, changes)
