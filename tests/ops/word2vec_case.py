"""Checks any form of the word2vec step against autograd on the loss, written out pair by pair."""

import itertools

import torch
from torch.nn.functional import normalize, softplus

from ble_torch.ops.word2vec import TILE, Batch, StepConfig, Weights

RATE, WORDS, TILES = 1e-4, 50, 3
# CBOW or not, width, window, rows in a bag, levels of targets, pool of negatives, share of it.
CASES = [
    (cbow, *sizes)
    for cbow in (True, False)
    for sizes in [
        (16, 1, 1, 1, 32, 8),
        (112, 5, 3, 1, 32, 32),
        (304, 32, 1, 4, 0, 0),
        (48, 17, 2, 3, 64, 64),
        (128, 16, 1, 2, 18, 18),
    ]
]


def check_step(learn, device, cbow, width, window, bag, levels, pool, share):
    random = torch.Generator().manual_seed(width)

    def ints(below, *shape):
        return torch.randint(below, shape, generator=random, dtype=torch.int32)

    start = torch.randn(2, WORDS, width, generator=random) * width**-0.25
    bags, targets = ints(WORDS, WORDS, bag), ints(2 * WORDS, WORDS, levels)
    targets = targets.sort(descending=True).values
    bags[::2, 1:] = targets[::3, 2:] = -1
    size = (TILES + 2) * TILE
    words, reach = ints(WORDS, size), (ints(window, size) + 1).char()
    sentences = (ints(15, size) == 0).cumsum(0).int()
    for padding in slice(TILE), slice(-TILE - 5, None):
        words[padding], sentences[padding], reach[padding] = 0, -1, 0
    negatives = ints(WORDS, TILES, pool)
    config = StepConfig(cbow, window, share, 5 / max(1, share), threads=2)

    exact = start.double().requires_grad_()
    loss, positives = torch.zeros((), dtype=torch.float64), 0
    for tile, t in itertools.product((0, 2), range(TILE)):
        place = (tile + 1) * TILE + t
        near = range(place - int(reach[place]), place + int(reach[place]) + 1)
        others = [int(words[i]) for i in near if i != place and sentences[i] == sentences[place]]
        if not others:
            continue
        sources, sinks = (others, [int(words[place])]) if cbow else ([int(words[place])], others)
        rows = [exact[0, bags[word][bags[word] >= 0]] for word in sources]
        # word2vec gives each row behind a mean the whole gradient, as if the mean were a sum.
        total = torch.cat(rows).sum(0)
        hidden = total + (torch.stack([x.mean(0) for x in rows]).mean(0) - total).detach()
        codes = targets[sinks][targets[sinks] >= 0]
        loss = loss + softplus(exact[1, codes >> 1] @ hidden * (1 - 2 * (codes & 1))).sum()
        if pool:
            block = t % (pool // share) if cbow else t // (TILE * share // pool)
            noise = exact[1, negatives[tile, block * share :][:share]]
            loss = loss + len(sinks) * config.negative_weight * softplus(noise @ hidden).sum()
        positives += len(sinks)
    (gradients,) = torch.autograd.grad(loss, exact)

    weights, hot = start.to(device, copy=True), start[:, :20].to(device, copy=True)
    state = Weights(*weights, *hot, bags.to(device), targets.to(device))
    batch = Batch(
        *(x.to(device) for x in (words, sentences, reach, negatives, torch.full([TILES], RATE)))
    )
    totals = weights.new_zeros(TILES, 2)
    learn(state, batch, config, 0, 2, totals)
    found = totals.sum(0).tolist()
    assert found[1] == positives and abs(found[0] / loss.item() - 1) < 0.01
    for step, gradient in zip((weights.cpu() - start) / RATE, gradients):
        assert (step + gradient).norm() < 0.02 * gradient.norm()


def check_clipping(clip_updates, device, width):
    random = torch.Generator().manual_seed(width)
    before, directions = torch.randn(2, 2, WORDS, width, generator=random)
    lengths = (torch.arange(WORDS) % 5 / 2)[:, None]  # 0, 0.5, ... 2
    after = before + lengths * normalize(directions, dim=2)
    matrices, hot = after.to(device, copy=True), (9, 38)
    frozen = [matrix[:size].to(device, copy=True) for matrix, size in zip(before, hot)]
    clip_updates(Weights(*matrices, *frozen, None, None), 1.2)
    clipped = before + lengths.clamp_max(1.2) * normalize(directions, dim=2)
    for side, size in enumerate(hot):
        expected = torch.cat([clipped[side, :size], after[side, size:]])
        torch.testing.assert_close(matrices[side].cpu(), expected)
        assert torch.equal(frozen[side], matrices[side, :size])
