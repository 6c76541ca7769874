"""A few small networks that score candidates from their features, trained side by side."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad, silu

from ble_torch.methods.base import NONE

NETWORKS = 5
HIDDEN = 32
STEPS = 300
BATCH = 64
DECAY = 0.3
RATE = 0.01


def with_none(logits: Tensor) -> Tensor:
    """Append the logit of "no candidate is right", which is always 0: [..., C] -> [..., C + 1]."""
    return pad(logits, (0, 1))


def listed(pairs: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """Which of the candidates [N, C] of sources [N] are among pairs [P, 2]."""
    return torch.isin(sources[:, None] << 31 | targets, pairs[:, 0] << 31 | pairs[:, 1])


def listwise_loss(logits: Tensor, right: Tensor) -> Tensor:
    """Minus the log probability of all the right candidates [..., C], or of none if none is."""
    scores = with_none(logits).log_softmax(-1)
    right = torch.cat([right, ~right.any(-1, keepdim=True)], -1)
    return -scores.masked_fill(~right, NONE).logsumexp(-1)


@torch.enable_grad()
def descend(
    weights: list[Tensor],
    loss: Callable[[list[Tensor], int], Tensor],
    steps: int,
    rate: float,
    decay: float = 0,
) -> list[Tensor]:
    """AdamW with a falling rate, written out: importing torch.optim takes longer than a fit."""
    weights = [x.clone().requires_grad_() for x in weights]
    moments = [(torch.zeros_like(x), torch.zeros_like(x)) for x in weights]
    for step in range(steps):
        unbiased = math.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        size = rate * (1 - step / steps) * unbiased
        slopes = torch.autograd.grad(loss(weights, step), weights)
        for x, (first, second), slope in zip(weights, moments, slopes):
            first.lerp_(slope, 0.1)
            second.lerp_(slope * slope, 0.01)
            x.detach().mul_(1 - size * decay).addcdiv_(first, second.sqrt() + 1e-8, value=-size)
    return [x.detach() for x in weights]


@dataclass(frozen=True)
class Ranker:
    """Network n never sees the training words whose number is n modulo NETWORKS, so its scores
    for them are honest."""

    mean: Tensor  # [F]
    spread: Tensor  # [F]
    weights: list[Tensor]

    @classmethod
    def fit(cls, features: Tensor, valid: Tensor, right: Tensor, seed: int) -> "Ranker":
        """features [N, C, F]; valid and right [N, C]."""
        random, device = torch.Generator().manual_seed(seed), features.device
        size = features.shape[2]
        shapes = (size, HIDDEN), (1, HIDDEN), (HIDDEN, 1), (size, 1), (1, 1)
        weights = [
            torch.randn(NETWORKS, *s, generator=random) * 0.3 / math.sqrt(max(s)) for s in shapes
        ]
        weights = [x.to(device) for x in weights]
        ranker = cls(features[valid].mean(0), features[valid].std(0) + 1e-3, weights)
        features = ranker.standardised(features)
        seen = torch.arange(len(features)) % NETWORKS != torch.arange(NETWORKS)[:, None]
        steps = min(STEPS, 50 + len(features) // 2)
        draws = torch.multinomial(seen.float(), steps * BATCH, True, generator=random).to(device)

        def loss(weights: list[Tensor], step: int) -> Tensor:
            batch = draws[:, step * BATCH : (step + 1) * BATCH]
            logits = replace(ranker, weights=weights).logits(features[batch])
            logits = logits.masked_fill(~valid[batch], NONE)
            return listwise_loss(logits, right[batch]).mean(1).sum()

        return replace(ranker, weights=descend(weights, loss, steps, RATE, DECAY))

    def standardised(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def logits(self, features: Tensor) -> Tensor:
        """Standardised features [NETWORKS or 1, B, C, F] -> [NETWORKS, B, C]."""
        inner, bias, outer, direct, offset = self.weights
        rows = features.flatten(1, 2)
        scores = silu(rows @ inner + bias) @ outer + rows @ direct + offset - 3
        return scores.view(NETWORKS, *features.shape[1:3])

    def predict(self, features: Tensor, trained: Tensor) -> Tensor:
        """Logits [S, C]: the networks' mean, or the honest one's for the training words' ids."""
        logits = torch.cat(
            [self.logits(self.standardised(x)[None]) for x in features.split(256)], 1
        )
        honest = logits[torch.arange(len(trained), device=trained.device) % NETWORKS, trained]
        return logits.mean(0).index_copy_(0, trained, honest)

    def slopes(self, features: Tensor) -> Tensor:
        """How the mean logit changes with each feature: [..., F]."""
        inner, bias, outer, direct, _ = self.weights
        hidden = self.standardised(features).flatten(0, -2) @ inner + bias
        gates = hidden.sigmoid() * (1 + hidden * (1 - hidden.sigmoid()))
        slopes = (gates * outer.mT) @ inner.mT + direct.mT
        return slopes.mean(0).view(features.shape) / self.spread
