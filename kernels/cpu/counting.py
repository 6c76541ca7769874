"""Co-occurrence counts: bucket each word's places, then count its neighbours densely."""

from typing import Any

import numpy as np
import torch
from ble_kernels.cpu.jit import in_threads, jit
from ble_kernels.cpu.simd import address, prefetch
from ble_kernels.cpu.sparse import join_rows
from torch import Tensor

END = -1


def count_pairs(
    tokens: Tensor, offsets: Tensor, shape: tuple[int, int], window: int
) -> tuple[Tensor, Tensor, Tensor]:
    rows, width = shape
    window = min(window, int(offsets.diff().max()) if len(tokens) else 0)
    text, starts = _mark_ends(tokens.contiguous().numpy(), offsets.contiguous().numpy(), width)
    starts = starts[: rows + 1]

    def work(first: int, last: int) -> tuple[np.ndarray, ...]:
        size = np.minimum(2 * window * np.diff(starts[first : last + 1]), width).sum() + 1
        lengths = np.empty(last - first, np.int64)
        columns, values = np.empty(size, np.int32), np.empty(size, np.int64)
        places = np.empty(starts[last] - starts[first] + 16, np.uint32)
        size = _count(text, starts, places, first, window, width, lengths, columns, values)
        return lengths, columns[:size], values[:size]

    # Rare words cost more per place: nearly each of their neighbours is a new entry.
    costs = np.append(0, np.cumsum(np.diff(starts) + 2 * np.minimum(np.diff(starts), width / 8)))
    return join_rows(in_threads(work, costs, torch.get_num_threads()))


@jit
def _mark_ends(tokens: Any, offsets: Any, width: int) -> tuple[Any, Any]:
    """The tokens with END around each sentence, and where each word's bucket starts."""
    text = np.empty(len(tokens) + len(offsets), np.int32)
    starts = np.zeros(width + 1, np.int64)
    text[0] = END
    for sentence in range(len(offsets) - 1):
        for i in range(offsets[sentence], offsets[sentence + 1]):
            text[i + sentence + 1] = tokens[i]
            starts[tokens[i] + 1] += 1
        text[offsets[sentence + 1] + sentence + 1] = END
    for word in range(width):
        starts[word + 1] += starts[word]
    return text, starts


@jit
def _count(
    text: Any, starts: Any, places: Any, first: int, window: int, width: int,
    lengths: Any, columns: Any, values: Any,
) -> int:  # fmt: skip
    rows, base = len(lengths), starts[first]
    free = np.empty(rows + 1, np.int64)
    for row in range(rows + 1):
        free[row] = starts[first + row] - base
    for place in range(len(text)):  # other threads' words go to a spare slot, without a branch
        row = min(np.uint32(text[place] - first), np.uint32(rows))
        places[free[row]] = place
        free[row] += np.int64(row < rows)
    sums = np.zeros(width, np.int64)
    size = 0
    for row in range(rows):
        begin = size
        for i in range(starts[first + row] - base, starts[first + row + 1] - base):
            prefetch(address(text) + 4 * np.int64(places[i + 15]), 0)
            for step in (-1, 1):
                place = np.int64(places[i])
                for _ in range(window):
                    place += step
                    word = text[np.uint64(place)]
                    if word == END:
                        break
                    columns[np.uint64(size)] = word
                    size += np.int64(sums[np.uint32(word)] == 0)
                    sums[np.uint32(word)] += 1
        for i in range(begin, size):
            values[i] = sums[columns[i]]
            sums[columns[i]] = 0
        lengths[row] = size - begin
    return size
