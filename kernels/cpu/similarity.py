"""Similarities of sparse rows, and the best few of a row of scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from ble_kernels.cpu.jit import in_threads, inline, jit
from ble_kernels.cpu.simd import BYTES, LANES, address, load, prefetch, splat, store, where_less
from ble_kernels.cpu.sparse import arrays, running_terms, transpose
from torch import Tensor

DENSE_SHARE = 0.08  # a column in more of the keys than this is cheaper as a dense vector
TILE = 8 * LANES  # keys whose sums stay in registers
PRODUCT, COSINE, JACCARD = range(3)


def sparse_similarity(keys: Any, measure: str) -> Callable[[Any], Tensor]:
    kind, threads = ("product", "cosine", "jaccard").index(measure), torch.get_num_threads()
    offsets, rows, values = (x.numpy() for x in transpose(keys))
    # Reading the lists is most of the work, so narrow ids pay.
    lists = offsets, rows.astype(np.uint16) if len(keys) <= 1 << 16 else rows, values
    frequent = np.diff(offsets) > DENSE_SHARE * len(keys)
    slots = np.where(frequent, frequent.cumsum() - 1, -1)
    table = np.zeros((-(-len(keys) // TILE), frequent.sum(), TILE), np.float32)
    in_threads(lambda start, stop: _fill(table, slots, *lists, start, stop), offsets, threads)
    efforts = np.append(0, np.where(frequent, len(keys) // 16, np.diff(offsets) + 16).cumsum())
    key_sizes = _sizes(*arrays(keys)[::2], kind)

    def similarity(queries: Any) -> Tensor:
        own = arrays(queries)
        out, sizes = np.empty((len(queries), len(keys)), np.float32), _sizes(*own[::2], kind)

        def work(start: int, stop: int) -> None:
            _dense_sums(out, *own, table, slots, kind, start, stop)
            _sparse_sums(out, *own, *lists, slots, sizes, key_sizes, kind, start, stop)

        costs = running_terms(*own[:2], efforts) + np.arange(len(out) + 1) * len(keys) // 4
        in_threads(work, costs, threads)
        return torch.from_numpy(out)

    return similarity


def best_columns(scores: Tensor, k: int) -> Tensor:
    # A float orders as its bits do, once sign and magnitude become two's complement.
    flip = np.int32(0x7FFFFFFF * scores.is_floating_point())
    bits = scores.contiguous().numpy().view(f"i{scores.element_size()}")
    out = np.empty((len(bits), k), np.int64)
    in_threads(
        lambda start, stop: _best(bits, flip, out, start, stop),
        np.arange(len(bits) + 1),
        torch.get_num_threads() if bits.size > 1 << 19 else 1,
    )
    return torch.from_numpy(out)


@jit
def _fill(
    table: Any, slots: Any, offsets: Any, rows: Any, values: Any, start: int, stop: int
) -> None:
    for column in range(start, stop):
        for i in range(offsets[column], offsets[column + 1] if slots[column] >= 0 else 0):
            table[rows[i] // TILE, slots[column], rows[i] % TILE] = values[i]


@jit
def _sizes(offsets: Any, values: Any, kind: int) -> Any:
    """Each row's inverse length for a cosine, or else the sum of its weights."""
    sizes = np.empty(len(offsets) - 1, np.float32)
    for row in range(len(sizes)):
        total = 0.0
        for value in values[offsets[row] : offsets[row + 1]]:
            total += value * value if kind == COSINE else value
        sizes[row] = max(total, 1e-30) ** -0.5 if kind == COSINE else total
    return sizes


@inline
def _term(weight: Any, at: int, kind: int) -> Any:
    other = load(at)
    return where_less(weight, other, weight, other) if kind == JACCARD else weight * other


@jit
def _dense_sums(
    out: Any, offsets: Any, columns: Any, values: Any,
    table: Any, slots: Any, kind: int, start: int, stop: int,
) -> None:  # fmt: skip
    """Start each row with its frequent columns' terms, a tile at a time while that is cached."""
    size = offsets[stop] - offsets[start] + 1
    places, weights = np.empty(size, np.int64), np.empty(size, np.float32)
    ends, sums, size = np.zeros(stop + 1, np.uint64), np.empty(TILE, np.float32), 0
    for row in range(start, stop):
        for i in range(offsets[row], offsets[row + 1]):
            places[size], weights[size] = 4 * TILE * slots[columns[i]], values[i]
            size += np.int64(slots[columns[i]] >= 0)
        ends[row + 1] = size
    for tile in range(len(table)):
        base, to = address(table) + tile * table.strides[0], address(sums)
        for row in range(start, stop):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
            for i in range(ends[row], ends[row + 1]):
                w, at = splat(weights[i]), base + places[i]
                s0, s1 = s0 + _term(w, at, kind), s1 + _term(w, at + BYTES, kind)
                s2, s3 = s2 + _term(w, at + 2 * BYTES, kind), s3 + _term(w, at + 3 * BYTES, kind)
                s4, s5 = s4 + _term(w, at + 4 * BYTES, kind), s5 + _term(w, at + 5 * BYTES, kind)
                s6, s7 = s6 + _term(w, at + 6 * BYTES, kind), s7 + _term(w, at + 7 * BYTES, kind)
            for n, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                store(to + n * BYTES, total)
            for d in range(min(TILE, out.shape[1] - tile * TILE)):
                out[np.uint64(row), np.uint64(tile * TILE + d)] = sums[np.uint64(d)]


@jit
def _sparse_sums(
    out: Any, offsets: Any, columns: Any, values: Any, starts: Any, rows: Any, weights: Any,
    slots: Any, sizes: Any, key_sizes: Any, kind: int, start: int, stop: int,
) -> None:  # fmt: skip
    """Add the other columns' terms, and turn the sums into similarities."""
    for row in range(start, stop):
        sums, size = out[row], sizes[row]
        for i in range(offsets[row], offsets[row + 1]):
            ahead = starts[columns[min(i + 2, len(columns) - 1)]]
            prefetch(address(rows) + ahead * rows.itemsize, 0)
            prefetch(address(weights) + ahead * 4, 0)
            own, column = values[i], columns[i]
            if slots[column] < 0:
                for j in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                    term = min(own, weights[j]) if kind == JACCARD else own * weights[j]
                    sums[np.uint32(rows[j])] += term
        if kind == COSINE:
            for key in range(len(sums)):
                sums[key] *= size * key_sizes[key]
        elif kind == JACCARD:
            for key in range(len(sums)):
                sums[key] /= max(size + key_sizes[key] - sums[key], np.float32(1e-30))


@inline
def _order(bits: int, flip: int) -> int:
    mask = np.int32(bits) >> 31 & flip
    return np.int32((bits ^ mask) + (mask & 1))


@jit
def _best(bits: Any, flip: int, out: Any, start: int, stop: int) -> None:
    """The best k lie in the k groups with the best maxima. Only counting is used to find those
    and to sort their members, since it vectorises and has no branch to mispredict."""
    width, k = bits.shape[1], out.shape[1]
    groups = min(width, (max(4 * k, width // 32) + 63) // 64 * 64)
    maxima, found = np.empty(groups, np.int32), np.empty(width + 1, np.int64)
    for row in range(start, stop):
        scores = bits[row]
        maxima[:] = -(1 << 31)
        for first in range(0, width, groups):
            for g in range(min(groups, width - first)):
                maxima[g] = max(maxima[g], _order(scores[np.uint64(first + g)], flip))
        low, high = -(1 << 31), (1 << 31) - 1
        while low < high:
            middle, count = np.int32((low + high + 1) >> 1), np.int32(0)
            for g in range(groups):
                count = np.int32(count + (maxima[g] >= middle))
            if count < k:
                high = middle - 1
            else:
                low, high = middle, middle if count <= k + k // 8 else high
        size = ties = 0
        for g in range(groups):
            if maxima[g] > low or (maxima[g] == low and ties < k):
                for column in range(g, width, groups):
                    score = np.int64(_order(scores[np.uint64(column)], flip))
                    found[np.uint64(size)] = (score << 32) + width - column
                    size += np.int64((score > low) | (score == low) & (ties < k))
                    ties += np.int64(score == low)
        for i in range(size):
            own, place = found[i], 0
            for j in range(size):
                place += np.int64(found[np.uint64(j)] > own)
            if place < k:
                out[row, place] = width - (own & 0xFFFFFFFF)
