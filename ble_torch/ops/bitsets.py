"""Sets of transactions as rows of int64 words."""

from collections.abc import Callable

import torch
from torch import Tensor

from ble_torch.ops.dispatch import fused


def _example(count: Callable[..., Tensor], device: torch.device) -> Tensor:
    random = torch.Generator().manual_seed(0)
    bits = torch.randint(-(2**63), 2**63 - 1, (5, 3), generator=random).to(device)
    rows = torch.arange(70, device=device)
    return 100 * count(bits, rows % 5, bits, rows % 4)  # so that one bit is beyond the tolerance


@fused(_example, cpu=False)
def shared_bits(a: Tensor, a_rows: Tensor, b: Tensor, b_rows: Tensor) -> Tensor:
    """The bits that a[a_rows[i]] and b[b_rows[i]] share, for a [A, W] and b [B, W]: int64 [N]."""
    x = (a[a_rows] & b[b_rows]).view(torch.uint8)
    x = x - (x >> 1 & 0x55)  # torch has no popcount: add up pairs of bits, then nibbles
    x = (x & 0x33) + (x >> 2 & 0x33)
    return (x + (x >> 4) & 0x0F).sum(1)
