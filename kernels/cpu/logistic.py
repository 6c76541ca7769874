"""One step of logistic regression: a hidden vector against a list of rows, eight at a time."""

from typing import Any

import numpy as np
from ble_kernels.cpu.jit import inline
from ble_kernels.cpu.simd import BYTES, LANES, address, load, pair_sums, splat, store, where_less

ROWS = 8


@inline
def score(scratch: Any, k: int, hidden: int, size: int) -> None:
    """Put the hidden vector's products with the listed rows from k on into `errors`."""
    r = _eight(scratch.rows, k)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
    for d in range(0, size, BYTES):
        h = load(hidden + d)
        s0, s1 = s0 + h * load(r[0] + d), s1 + h * load(r[1] + d)
        s2, s3 = s2 + h * load(r[2] + d), s3 + h * load(r[3] + d)
        s4, s5 = s4 + h * load(r[4] + d), s5 + h * load(r[5] + d)
        s6, s7 = s6 + h * load(r[6] + d), s7 + h * load(r[7] + d)
    first = pair_sums(pair_sums(s0, s1), pair_sums(s2, s3))
    scores = pair_sums(first, pair_sums(pair_sums(s4, s5), pair_sums(s6, s7)))
    store(address(scratch.errors) + 4 * k, pair_sums(scores, scores) if LANES > ROWS else scores)


@inline
def weigh(scratch: Any, start: int, stop: int, rate: float) -> Any:
    """Turn a range of products into errors; returns the loss, spread over the lanes."""
    loss = splat(0)
    for k in range(4 * start, 4 * stop, BYTES):
        scores = load(address(scratch.errors) + k)
        wanted = load(address(scratch.wanted) + k)
        pair_weights = load(address(scratch.pair_weights) + k)
        sigmoid, softplus = _sigmoid_and_softplus(scores)
        store(address(scratch.errors) + k, splat(rate) * (wanted - pair_weights * sigmoid))
        loss = loss + (pair_weights * softplus - wanted * scores)
    return loss


@inline
def update(scratch: Any, k: int, hidden: int, step: int, size: int) -> None:
    """Move the listed rows from k on along the hidden vector, and add to that vector's step."""
    r, e = _eight(scratch.rows, k), _eight(scratch.errors, k)
    for d in range(0, size, BYTES):
        h = load(hidden + d)
        a = _move(r[1] + d, e[1], h, _move(r[0] + d, e[0], h, load(step + d)))
        b = _move(r[3] + d, e[3], h, _move(r[2] + d, e[2], h, splat(0)))
        a = _move(r[5] + d, e[5], h, _move(r[4] + d, e[4], h, a))
        b = _move(r[7] + d, e[7], h, _move(r[6] + d, e[6], h, b))
        store(step + d, a + b)


@inline
def _move(at: int, error: float, hidden: Any, step: Any) -> Any:
    row = load(at)
    store(at, row + splat(error) * hidden)
    return step + splat(error) * row


@inline
def _sigmoid_and_softplus(scores: Any) -> Any:
    zero, one = splat(0), splat(1)
    size = where_less(scores, zero, zero - scores, scores)
    x = where_less(splat(16), size, one, size * splat(1 / 16))
    e = one + x + x * x * (splat(1 / 2) + x * splat(1 / 6))
    for _ in range(4):
        e = e * e  # exp(size) in the end
    tail = one / (one + e)
    y = tail / (splat(2) - tail)  # ln(1 + 1 / e) = 2 artanh(y)
    soft = y * (splat(2) + y * y * (splat(2 / 3) + y * y * splat(2 / 5)))
    return where_less(scores, zero, tail, one - tail), soft + where_less(scores, zero, zero, scores)


@inline
def _eight(array: Any, k: int) -> Any:
    """Eight values as a tuple, which stays in registers."""
    i, u = np.uint64(k), np.uint64
    first = array[i], array[i + u(1)], array[i + u(2)], array[i + u(3)]
    return *first, array[i + u(4)], array[i + u(5)], array[i + u(6)], array[i + u(7)]
