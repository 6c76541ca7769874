"""Sparse products, a row at a time into a dense accumulator."""

from typing import Any

import numpy as np
import torch
from ble_kernels.cpu.jit import in_threads, jit
from ble_kernels.cpu.sparse import arrays, fetch_rows, join_rows, running_terms
from torch import Tensor


def sparse_product(a: Any, b: Any) -> tuple[Tensor, Tensor, Tensor]:
    left, right = arrays(a), arrays(b)
    costs = running_terms(left[0], left[1], right[0])

    def work(start: int, stop: int) -> tuple[np.ndarray, ...]:
        size = min(costs[stop] - costs[start], (stop - start) * b.width) + 1
        lengths = np.empty(stop - start, np.int64)
        columns, values = np.empty(size, np.int32), np.empty(size, left[2].dtype)
        size = _multiply(
            *left, *right, np.zeros(b.width, values.dtype), start, lengths, columns, values
        )
        return lengths, columns[:size], values[:size]

    return join_rows(in_threads(work, costs, torch.get_num_threads()))


def row_maxima(a: Any, table: Tensor) -> Tensor:
    out, (offsets, columns, _) = table.new_zeros(len(a), table.shape[1]), arrays(a)
    given = out.numpy(), offsets, columns, table.contiguous().numpy()
    in_threads(lambda start, stop: _maxima(*given, start, stop), offsets, torch.get_num_threads())
    return out


@jit
def _maxima(out: Any, offsets: Any, columns: Any, table: Any, start: int, stop: int) -> None:
    for row in range(start, stop):
        best = out[row]
        for i in range(offsets[row], offsets[row + 1]):
            other = table[columns[i]]
            for d in range(len(best)):
                best[d] = other[d] if other[d] > best[d] else best[d]


@jit
def _multiply(
    a_offsets: Any, a_columns: Any, a_values: Any, b_offsets: Any, b_columns: Any, b_values: Any,
    sums: Any, start: int, lengths: Any, columns: Any, values: Any,
) -> int:  # fmt: skip
    seen = np.zeros(len(sums), np.uint8)
    size = 0
    for row in range(len(lengths)):
        first = size
        for i in range(a_offsets[start + row], a_offsets[start + row + 1]):
            fetch_rows(a_columns, i, b_offsets, b_columns, b_values)
            own, k = a_values[i], a_columns[i]
            for j in range(np.uint64(b_offsets[k]), np.uint64(b_offsets[k + 1])):
                column = np.uint32(b_columns[j])
                sums[column] += own * b_values[j]
                columns[np.uint64(size)] = column
                size += 1 - np.int64(seen[column])
                seen[column] = 1
        for i in range(first, size):
            values[i] = sums[columns[i]]
            sums[columns[i]] = seen[columns[i]] = 0
        lengths[row] = size - first
    return size
