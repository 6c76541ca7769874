"""Rows of a matrix that several threads write without locks.

A row that both threads hit would bounce between their caches, which costs more than the
arithmetic. So each thread works on its own copy of the frequent rows, and trades its changes with
the shared row every few uses. Rows are passed around as addresses.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from ble_kernels.cpu.jit import inline
from ble_kernels.cpu.simd import BYTES, address, load, prefetch, store
from torch import Tensor

PRIVATE = 4096  # rows with a copy per thread
USES = 32  # between two trades


class View(NamedTuple):
    """One thread's view of a matrix."""

    shared: np.ndarray  # [R, D]
    own: np.ndarray  # [H, D]
    traded: np.ndarray  # [H, D] the rows as they were after the last trade
    left: np.ndarray  # [H] uses until the next trade; 0 if the row was never fetched


def view(matrix: Tensor, threads: int) -> View:
    size = min(len(matrix), PRIVATE) if threads > 1 else 0
    own, traded = matrix.new_empty(2, size, matrix.shape[1]).numpy()
    return View(matrix.numpy(), own, traded, torch.zeros(size, dtype=torch.int32).numpy())


@inline
def row_bytes(matrix: Any) -> int:
    return 4 * matrix.shared.shape[1]


@inline
def use(matrix: Any, row: int, uses: int) -> int:
    """The address at which this thread reads and writes a row."""
    offset = np.int64(row) * row_bytes(matrix)
    if row >= len(matrix.left):
        return address(matrix.shared) + offset
    if matrix.left[np.uint32(row)] <= uses:
        trade(matrix, row)
        matrix.left[np.uint32(row)] = USES + uses
    matrix.left[np.uint32(row)] -= uses
    return address(matrix.own) + offset


@inline
def trade(matrix: Any, row: int) -> None:
    shared, own, traded = address(matrix.shared), address(matrix.own), address(matrix.traded)
    first = np.int64(row) * row_bytes(matrix)
    for at in range(first, first + row_bytes(matrix), BYTES):
        merged = load(shared + at)
        if matrix.left[row]:
            merged = merged + (load(own + at) - load(traded + at))
            store(shared + at, merged)
        store(own + at, merged)
        store(traded + at, merged)


@inline
def hand_in(matrix: Any) -> None:
    for row in range(len(matrix.left)):
        if matrix.left[row]:
            trade(matrix, row)


@inline
def fetch(matrix: Any, row: int) -> None:
    """Start bringing a row into the cache."""
    base = address(matrix.shared) if row >= len(matrix.left) else address(matrix.own)
    first = base + np.int64(row) * row_bytes(matrix)
    for at in range(first, first + row_bytes(matrix), 64):
        prefetch(at, 1)
