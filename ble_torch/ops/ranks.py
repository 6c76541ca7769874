"""Sharing work among the processes of `torch.distributed`, under `settings(distributed=True)`.

Otherwise each call changes nothing: a caller's own ranks may well be doing different things.
"""

from typing import Any, TypeVar

import torch.distributed as dist
from torch import Tensor

from ble_torch.ops import runtime

T = TypeVar("T")


def share() -> tuple[int, int]:
    """This process's rank, and the number of ranks."""
    if runtime.current().distributed and dist.is_available() and dist.is_initialized():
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
