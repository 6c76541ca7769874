"""Sharing work among the processes of `torch.distributed`. Alone, each call changes nothing."""

from typing import Any, TypeVar

import torch.distributed as dist
from torch import Tensor

T = TypeVar("T")


def share() -> tuple[int, int]:
    """This process's rank, and the number of ranks."""
    if dist.is_available() and dist.is_initialized():
        return dist.get_rank(), dist.get_world_size()
    return 0, 1


def gather(value: T) -> list[T]:
    """Every rank's value, in the order of the ranks. Tensors in it should be on the CPU."""
    values: list[Any] = [value] * share()[1]
    if len(values) > 1:
        dist.all_gather_object(values, value)
    return values


def add_up(tensor: Tensor) -> Tensor:
    """Replace a tensor by its sum over the ranks."""
    if share()[1] > 1:
        dist.all_reduce(tensor)
    return tensor
