"""AND and popcount of bitset rows, without the intermediate tensors."""

import torch
import triton
import triton.language as tl
from torch import Tensor


def shared_bits(a: Tensor, a_rows: Tensor, b: Tensor, b_rows: Tensor) -> Tensor:
    a, b = a.contiguous().view(torch.int32), b.contiguous().view(torch.int32)
    out = torch.empty(len(a_rows), dtype=torch.int64, device=a.device)
    block = min(64, triton.next_power_of_2(a.shape[1]))
    pairs = 2048 // block
    if len(out):
        count_shared[(triton.cdiv(len(out), pairs),)](
            a=a,
            a_rows=a_rows.long(),
            b=b,
            b_rows=b_rows.long(),
            out=out,
            size=len(out),
            WIDTH=a.shape[1],
            PAIRS=pairs,
            BLOCK=block,
        )
    return out


@triton.jit
def count_shared(
    a: tl.tensor, a_rows: tl.tensor, b: tl.tensor, b_rows: tl.tensor, out: tl.tensor,
    size: tl.int64, WIDTH: tl.constexpr, PAIRS: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Count the bits that PAIRS pairs of rows share.

    a, b: int32 [rows, WIDTH], the bitsets.
    a_rows, b_rows: int64 [size], each pair's rows.
    out: int64 [size], gets the counts.
    BLOCK: how many words of a row to take at a time.
    """
    pairs = tl.program_id(0).to(tl.int64) * PAIRS + tl.arange(0, PAIRS)
    left = a + tl.load(a_rows + pairs, pairs < size, 0)[:, None] * WIDTH
    right = b + tl.load(b_rows + pairs, pairs < size, 0)[:, None] * WIDTH
    counts = tl.zeros((PAIRS, BLOCK), tl.uint32)
    for start in range(0, WIDTH, BLOCK):
        words = start + tl.arange(0, BLOCK)[None, :]
        x = tl.load(left + words, words < WIDTH, 0) & tl.load(right + words, words < WIDTH, 0)
        x = x.to(tl.uint32, bitcast=True)
        x = x - ((x >> 1) & 0x55555555)  # the compiler turns these three lines into one popc
        x = (x & 0x33333333) + ((x >> 2) & 0x33333333)
        counts += (((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24
    tl.store(out + pairs, tl.sum(counts, 1).to(tl.int64), pairs < size)
