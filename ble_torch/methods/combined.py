"""The weighted sum of several methods' scores."""

import math
from dataclasses import dataclass

from torch import Tensor

from ble_torch.core.task import Task
from ble_torch.messages import InputError
from ble_torch.methods.base import NONE, Method, Scorer, standardised


@dataclass(frozen=True)
class Combined(Method):
    """Each part's scores become z-scores per query first, so that their scales do not matter."""

    parts: tuple[Method, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.parts) or not all(map(math.isfinite, self.weights)):
            example = "+".join("1" * len(self.parts))
            raise InputError(f"weights takes a number for each part, such as {example}")

    def scope(self, task: Task, keys: list[str]) -> Task:
        for part in self.parts:
            task = part.scope(task, keys)
        return task

    def fit(self, task: Task) -> Scorer:
        scorers = [part.fit(task) for part in self.parts]

        def score(ids: Tensor) -> Tensor:
            first, *others = (scorer(ids) for scorer in scorers)
            total, silent = self.weights[0] * standardised(first), first == NONE
            for weight, scores in zip(self.weights[1:], others):
                total += weight * standardised(scores)
                silent &= scores == NONE
            return total.masked_fill_(silent, NONE)

        return score
