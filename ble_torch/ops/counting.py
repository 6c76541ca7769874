"""Counts of words that occur near each other."""

from dataclasses import replace

import torch
from torch import Tensor

from ble_torch.ops.dispatch import fused
from ble_torch.ops.products import add
from ble_torch.ops.sparse import Sparse


def cooccurrence(
    tokens: Tensor, offsets: Tensor, size: int, window: int = 3, rows: int | None = None
) -> Sparse:
    """How often each id has each other within `window` places, inside a sentence.

    tokens [N] below `size`, sentence offsets [S + 1] -> int64 counts [rows or size, size].
    """
    if len(tokens) and not 0 <= int(tokens.min()) <= int(tokens.max()) < size:
        raise ValueError(f"token ids must lie between 0 and {size - 1}")
    if (
        len(offsets) < 1
        or offsets[0] != 0
        or offsets[-1] != len(tokens)
        or (offsets.diff() < 0).any()
    ):
        raise ValueError("offsets must rise from 0 to the number of tokens")
    shape = size if rows is None else rows, size
    return Sparse(*count_pairs(tokens.int(), offsets.long(), shape, window), size)


@fused()
def count_pairs(
    tokens: Tensor, offsets: Tensor, shape: tuple[int, int], window: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The offsets, columns and values of the counts."""
    lengths = offsets.diff()
    sentences = torch.repeat_interleave(lengths, output_size=len(tokens))
    longest = int(lengths.max()) if len(lengths) else 0
    # A stack of shifted copies pairs each token with those after it. Pairs that cross a sentence
    # end go to a spare row, which is cheaper than picking them out.
    reach = max(1, min(window, longest - 1))
    later = torch.nn.functional.pad(tokens, (0, reach + 1)).unfold(0, reach, 1)[1 : len(tokens) + 1]
    owner = torch.nn.functional.pad(sentences, (0, reach + 1), value=-1).unfold(0, reach, 1)
    apart = owner[1 : len(tokens) + 1] != sentences[:, None]
    earlier = tokens[:, None].expand_as(later)
    low = torch.minimum(earlier, later).masked_fill_(apart, shape[0]).clamp_max_(shape[0])
    high = torch.maximum(earlier, later).masked_fill_(low == shape[0], 0)
    half = Sparse.from_entries(low.flatten(), high.flatten(), None, (shape[0] + 1, shape[1]))[:-1]
    mirror = half.first_columns(shape[0]).transposed()
    counts = add(half, replace(mirror, width=shape[1]))
    return counts.offsets, counts.columns, counts.values
