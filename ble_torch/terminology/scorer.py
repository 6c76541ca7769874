"""The learned part of the choice of terms.

The weights were fitted by `python -m benchmarks.terms` on three domains of ACTER (Rigouts Terryn,
Hoste and Lefever, 2020; CC BY-NC-SA 4.0), in English and French.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from ble_torch.terminology.features import Features

WEIGHTS = Path(__file__).with_name("scorer.safetensors")
MEMBERS, HIDDEN = 8, 24
# In log odds. The texts of the fitting have too few of these faults to learn them from.
PENALTIES = {"debris": 3.0, "greatest name": 1.5, "no noun": 3.0}
FARTHEST = 5  # standard deviations; a text unlike those of the fitting is not taken further


class TermScorer(nn.Module):
    """An ensemble of perceptrons with one hidden layer, on the features called `names`."""

    mean: Tensor
    std: Tensor

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)
        self.register_buffer("mean", torch.zeros(len(names)))
        self.register_buffer("std", torch.ones(len(names)))
        self.hidden_weight = nn.Parameter(torch.zeros(len(names), MEMBERS * HIDDEN))
        self.hidden_bias = nn.Parameter(torch.zeros(MEMBERS * HIDDEN))
        self.output_weight = nn.Parameter(torch.zeros(MEMBERS, HIDDEN))
        self.output_bias = nn.Parameter(torch.zeros(MEMBERS))

    def inputs(self, features: Features) -> Tensor:
        """[entries, names], standardised. A feature that the language lacks is average."""
        size = len(features["count"])
        columns = [features.get(name, x.expand(size)) for name, x in zip(self.names, self.mean)]
        return torch.stack(columns, 1).sub_(self.mean).div_(self.std).clamp_(-FARTHEST, FARTHEST)

    def forward(self, inputs: Tensor) -> Tensor:
        """Each member's log odds [entries, MEMBERS] that an entry is a term."""
        hidden = nn.functional.gelu(inputs @ self.hidden_weight + self.hidden_bias)
        return (hidden.view(-1, MEMBERS, HIDDEN) * self.output_weight).sum(2) + self.output_bias

    @torch.no_grad()
    def probs(self, features: Features) -> Tensor:
        penalty = sum(cost * features[name] for name, cost in PENALTIES.items() if name in features)
        return (self(self.inputs(features)).mean(1) - penalty).sigmoid()

    def save(self, path: Path = WEIGHTS) -> None:
        save_file(self.state_dict(), path, {"names": json.dumps(self.names)})

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> "TermScorer":
        with safe_open(path, "pt") as file:
            scorer = cls(json.loads(file.metadata()["names"]))
            scorer.load_state_dict({name: file.get_tensor(name) for name in scorer.state_dict()})
        return scorer
