"""Row-compressed matrices as arrays: their ranges, and transposition by a counting sort."""

from typing import Any

import numpy as np
import torch
from ble_kernels.cpu.jit import in_threads, inline, jit
from ble_kernels.cpu.simd import address, prefetch
from torch import Tensor


def arrays(matrix: Any) -> tuple[np.ndarray, ...]:
    tensors = matrix.offsets, matrix.columns, matrix.values
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def join_rows(blocks: list[tuple[np.ndarray, ...]]) -> tuple[Tensor, Tensor, Tensor]:
    """The offsets, columns and values of blocks of (row lengths, columns, values)."""
    lengths, columns, values = map(np.concatenate, zip(*blocks))
    return tuple(map(torch.from_numpy, (np.append(0, lengths.cumsum()), columns, values)))


def spread(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    places, owners = np.empty((2, int(lengths.sum())), np.int64)
    _spread(*(x.long().contiguous().numpy() for x in (starts, lengths)), places, owners)
    return torch.from_numpy(places), torch.from_numpy(owners)


def transpose(matrix: Any) -> tuple[Tensor, Tensor, Tensor]:
    offsets, columns, values = arrays(matrix)
    threads = min(8, torch.get_num_threads()) if len(columns) > 1 << 18 else 1

    def count(start: int, stop: int) -> tuple[tuple[int, int], np.ndarray]:
        return (start, stop), _count(columns[offsets[start] : offsets[stop]], matrix.width)

    counts = dict(in_threads(count, offsets, threads))
    # In each column, a thread's entries follow those of the threads before it.
    starts = np.append(0, np.sum(list(counts.values()), 0).cumsum())
    free = dict(zip(counts, np.cumsum([starts[:-1], *counts.values()], 0)))
    out = np.empty(len(columns), np.int32), np.empty_like(values)
    in_threads(
        lambda a, b: _scatter(offsets, columns, values, free[a, b], *out, a, b), offsets, threads
    )
    return tuple(map(torch.from_numpy, (starts, *out)))


@inline
def fetch_rows(visits: Any, i: int, offsets: Any, columns: Any, values: Any) -> None:
    """Start bringing into the cache the rows that come soon after visits[i]."""
    last = len(visits) - 1
    prefetch(address(offsets) + 8 * np.int64(visits[np.uint64(min(i + 12, last))]), 0)
    start = offsets[np.uint32(visits[np.uint64(min(i + 4, last))])]
    prefetch(address(columns) + 4 * start, 0)
    prefetch(address(columns) + 4 * start + 64, 0)
    prefetch(address(values) + values.itemsize * start, 0)


@jit
def running_terms(offsets: Any, columns: Any, other_offsets: Any) -> Any:
    """The running number of terms in a product of two matrices, at the start of each row."""
    counts, total = np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        for column in columns[offsets[row] : offsets[row + 1]]:
            total += other_offsets[column + 1] - other_offsets[column]
        counts[row + 1] = total
    return counts


@jit
def _spread(starts: Any, lengths: Any, places: Any, owners: Any) -> None:
    at = 0
    for owner in range(len(starts)):
        for i in range(lengths[owner]):
            places[np.uint64(at + i)], owners[np.uint64(at + i)] = starts[owner] + i, owner
        at += lengths[owner]


@jit
def _count(columns: Any, width: int) -> Any:
    counts = np.zeros(width, np.int64)
    for column in columns:
        counts[np.uint32(column)] += 1
    return counts


@jit
def _scatter(
    offsets: Any, columns: Any, values: Any, free: Any, rows: Any, moved: Any, start: int, stop: int
) -> None:
    for row in range(start, stop):
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            place = np.uint64(free[np.uint32(columns[i])])
            free[np.uint32(columns[i])] += 1
            rows[place], moved[place] = row, values[i]
