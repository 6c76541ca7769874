"""What a method is, and the one loop that turns its scores into the best candidates."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ble_torch.core.options import Options
from ble_torch.core.task import Task
from ble_torch.messages import InputError, progress
from ble_torch.ops import ranks
from ble_torch.ops.runtime import block_size
from ble_torch.ops.similarity import top_k

# Source ids [B] -> scores [B, target vocabulary]. A pair with no evidence scores NONE.
Scorer = Callable[[Tensor], Tensor]
NONE = -math.inf


@dataclass(frozen=True)
class Method(Options):
    """A frozen dataclass whose fields are its options."""

    def scope(self, task: Task, keys: list[str]) -> Task:
        """The task whose vocabularies are this method's queries and candidates."""
        return task

    def fit(self, task: Task) -> Scorer:
        raise NotImplementedError


def best(scorer: Scorer, ids: Tensor, width: int, k: int) -> tuple[Tensor, Tensor]:
    """The best scores and target ids [B, k] on the CPU, block by block and shared among ranks."""
    rank, world = ranks.share()
    blocks = ids.split(block_size(ids.device, 16 * width))
    if world > 1:  # the same blocks on every rank, whatever memory each has free
        blocks = ids.split(min(ranks.gather(min(len(blocks[0]), math.ceil(len(ids) / world)))))
    mine = [top_k(scorer(block), k) for block in progress("ranking", blocks[rank::world])]
    everyone = ranks.gather([(scores.cpu(), targets.cpu()) for scores, targets in mine])
    found = [everyone[i % world][i // world] for i in range(len(blocks))]
    return torch.cat([scores for scores, _ in found]), torch.cat([targets for _, targets in found])


def need_general(task: Task) -> None:
    if not task.has_general:
        raise InputError("this method needs a general corpus: give --general SOURCE TARGET")


def standardised(scores: Tensor) -> Tensor:
    """Each row's z-scores, where a pair with no evidence counts as 0."""
    scores = scores.nan_to_num(neginf=0)
    scores = scores - scores.mean(1, keepdim=True)
    spread = torch.linalg.vector_norm(scores, dim=1, keepdim=True) / math.sqrt(scores.shape[1])
    return scores.div_(spread.clamp_min(1e-9))
