"""word2vec on the CPU: each thread learns from its own tiles and writes without locks.

Rows are flat offsets into the matrices, whose width is a multiple of 16.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ble_kernels.cpu.jit import in_threads, inline, jit
from ble_kernels.cpu.simd import LANES, load, pair_sums, prefetch, splat, store, where_less

TILE = 32
ROWS = 8  # output rows held against a hidden vector at once


def learn(model: Any, batch: Any, rule: Any, first: int, stride: int) -> Tensor:
    tables = [x.numpy() for x in (model.inputs, model.outputs, model.bags, model.targets, *batch)]
    tiles = np.arange(first, len(batch.rates), stride)
    longest = 2 * rule.window * model.targets.shape[1] + rule.share + 3 * ROWS

    def work(start: int, stop: int) -> tuple[float, float]:
        vectors = torch.zeros(5 * TILE + 2, model.inputs.shape[1], dtype=torch.float32).numpy()
        lists = np.zeros(longest, np.int64), *np.zeros((3, longest), np.float32)
        spans = np.zeros((TILE + 128, 2), np.int64)
        return _learn(*tables, *rule, tiles[start:stop], vectors, spans, *lists)

    sums = in_threads(work, np.arange(len(tiles) + 1), torch.get_num_threads())
    return torch.tensor(sums, dtype=torch.float64).sum(0)


@jit
def _learn(
    inputs: Any, outputs: Any, bags: Any, targets: Any,
    words: Any, sentences: Any, reach: Any, negatives: Any, rates: Any,
    cbow: bool, window: int, share: int, weight: float,
    tiles: Any, vectors: Any, spans: Any, rows: Any, wanted: Any, meetings: Any, errors: Any,
) -> tuple[float, float]:  # fmt: skip
    # `vectors` holds the tile's hidden vectors, then their steps, then running sums over its span.
    width, pool = inputs.shape[1], negatives.shape[1]
    steps, sums = TILE * width, 2 * TILE * width
    slots = spans[TILE:].reshape(256)
    total_loss, positives = 0.0, 0
    for tile in tiles:
        centre = (tile + 1) * TILE
        for t in range(TILE):
            spans[t, 0], spans[t, 1] = _window(sentences, centre + t, reach[centre + t])
        if cbow:
            _window_means(inputs, bags, words, centre, window, spans, vectors)
        loss = splat(0)
        for t in range(TILE):
            place, left, right = centre + t, spans[t, 0], spans[t, 1]
            if tile + 1 < len(rates):
                _prefetch_row(inputs, bags[words[place + TILE], 0])
                _prefetch_row(outputs, targets[words[place + TILE], 0] >> 1)
                for k in range(t, pool, TILE):
                    _prefetch_row(outputs, negatives[tile + 1, k])
            for d in range(0, width, LANES):
                store(vectors, steps + t * width + d, splat(0))
            if right - left == 1:
                continue
            count = 1 if cbow else right - left - 1
            positives += count
            size = 0
            for other in range(place if cbow else left, place + 1 if cbow else right):
                if cbow or other != place:
                    size = _list(targets, words[other], width, slots, rows, wanted, meetings, size)
            for k in range(share):
                rows[size] = negatives[tile, (t * share + k) & (pool - 1)] * np.int64(width)
                wanted[size], meetings[size] = 0, weight * count
                size += 1
            for k in range(size, size + LANES):
                rows[k], wanted[k], meetings[k] = rows[size - 1], 0, 0
            if not cbow:
                _bag_mean(inputs, bags, words[place], vectors, t * width, sums)
            for k in range(0, size, ROWS):
                scores = _scores(outputs, rows, k, vectors, t * width, width)
                loss = loss + _errors(scores, wanted, meetings, errors, k, rates[tile])
            for k in range(0, size, ROWS):
                _update(outputs, rows, errors, k, vectors, t * width, steps + t * width, width)
            if not cbow:
                _add_to_bag(inputs, bags, words[place], vectors, steps + t * width)
        if cbow:
            _spread_steps(inputs, bags, words, centre, window, spans, vectors)
        store(errors, 0, loss)
        for k in range(ROWS):
            total_loss += errors[k]
    return total_loss, float(positives)


@inline
def _window(sentences: Any, place: int, reach: int) -> tuple[int, int]:
    """The range of places that a centre sees, itself included."""
    left, right = place - reach, place + reach
    while sentences[left] != sentences[place]:
        left += 1
    while sentences[right] != sentences[place]:
        right -= 1
    return left, right + 1


@inline
def _prefetch_row(matrix: Any, row: int) -> None:
    for d in range(0, matrix.shape[1], 16):
        prefetch(matrix, np.int64(row) * matrix.shape[1] + d)


@inline
def _bag_mean(inputs: Any, bags: Any, word: int, vectors: Any, to: int, plus: int) -> None:
    """vectors[to] = vectors[plus] + the mean of a word's input rows."""
    width, size = inputs.shape[1], 1
    while size < bags.shape[1] and bags[word, size] >= 0:
        size += 1
    scale = splat(1 / size)
    for g in range(size):
        row, base = np.int64(bags[word, g]) * width, to if g else plus
        for d in range(0, width, LANES):
            store(vectors, to + d, load(vectors, base + d) + load(inputs, row + d) * scale)


@inline
def _add_to_bag(inputs: Any, bags: Any, word: int, vectors: Any, step: int) -> None:
    width = inputs.shape[1]
    for g in range(bags.shape[1]):
        row = np.int64(bags[word, g]) * width
        if row < 0:
            break
        for d in range(0, width, LANES):
            store(inputs, row + d, load(inputs, row + d) + load(vectors, step + d))


@inline
def _window_means(
    inputs: Any, bags: Any, words: Any, centre: int, window: int, spans: Any, vectors: Any
) -> None:
    """CBOW's hidden vectors, as differences of running sums, whatever the window's width."""
    width = inputs.shape[1]
    origin = (2 * TILE - (centre - window)) * width  # the sum before a place is at origin + its row
    for place in range(centre - window, centre + TILE + window):
        at = origin + place * width
        _bag_mean(inputs, bags, words[place], vectors, at + width, at)
    for t in range(TILE):
        left, right = origin + spans[t, 0] * width, origin + spans[t, 1] * width
        own = origin + (centre + t) * width
        scale = splat(1 / max(1, spans[t, 1] - spans[t, 0] - 1))
        for d in range(0, width, LANES):
            before = load(vectors, own + d) - load(vectors, left + d)
            after = load(vectors, right + d) - load(vectors, own + width + d)
            store(vectors, t * width + d, (before + after) * scale)


@inline
def _spread_steps(
    inputs: Any, bags: Any, words: Any, centre: int, window: int, spans: Any, vectors: Any
) -> None:
    """Add each centre's step to its window's rows: mark where it starts and ends, then add up."""
    width = inputs.shape[1]
    origin = (2 * TILE + 1 - (centre - window)) * width
    for d in range((2 * TILE + 1) * width, (3 * TILE + 2 * window + 2) * width, LANES):
        store(vectors, d, splat(0))
    for t in range(TILE):
        left, right = origin + spans[t, 0] * width, origin + spans[t, 1] * width
        own = origin + (centre + t) * width
        for d in range(0, width, LANES):
            step = load(vectors, (TILE + t) * width + d)
            store(vectors, left + d, load(vectors, left + d) + step)
            store(vectors, own + d, load(vectors, own + d) - step)
            store(vectors, own + width + d, load(vectors, own + width + d) + step)
            store(vectors, right + d, load(vectors, right + d) - step)
    for place in range(centre - window, centre + TILE + window):
        at = origin + place * width
        for d in range(0, width, LANES):
            store(vectors, at + d, load(vectors, at + d) + load(vectors, at - width + d))
        _add_to_bag(inputs, bags, words[place], vectors, at)


@inline
def _list(
    targets: Any, word: int, width: int, slots: Any, rows: Any, wanted: Any, meetings: Any, size: int
) -> int:
    """Append a word's targets to the list. Paths share their upper nodes, which appear once."""
    for level in range(targets.shape[1]):
        target = targets[np.uint32(word), level]
        if target < 0:
            break
        row, key = np.int64(target >> 1) * width, np.uint8(target >> 1)
        rows[size], wanted[size], meetings[size] = row, 0, 0
        slot = np.uint64(min(slots[key], size))
        slot = slot if rows[slot] == row else np.uint64(size)
        slots[key] = slot
        wanted[slot] += np.float32(target & 1)
        meetings[slot] += np.float32(1)
        size += np.int64(np.int64(slot) == size)
    return size


@inline
def _scores(outputs: Any, rows: Any, k: int, vectors: Any, hidden: int, width: int) -> Any:
    """The products of a hidden vector with ROWS output rows, in the first lanes."""
    r = _eight(rows, k)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
    for d in range(0, width, LANES):
        h = load(vectors, hidden + d)
        s0, s1 = s0 + h * load(outputs, r[0] + d), s1 + h * load(outputs, r[1] + d)
        s2, s3 = s2 + h * load(outputs, r[2] + d), s3 + h * load(outputs, r[3] + d)
        s4, s5 = s4 + h * load(outputs, r[4] + d), s5 + h * load(outputs, r[5] + d)
        s6, s7 = s6 + h * load(outputs, r[6] + d), s7 + h * load(outputs, r[7] + d)
    first = pair_sums(pair_sums(s0, s1), pair_sums(s2, s3))
    scores = pair_sums(first, pair_sums(pair_sums(s4, s5), pair_sums(s6, s7)))
    return pair_sums(scores, scores) if LANES > ROWS else scores


@inline
def _errors(scores: Any, wanted: Any, meetings: Any, errors: Any, k: int, rate: float) -> Any:
    """Store rate * (wanted - meetings * sigmoid(scores)), and return the loss."""
    zero, one = splat(0), splat(1)
    size = where_less(scores, zero, zero - scores, scores)
    x = where_less(splat(16), size, one, size * splat(1 / 16))
    e = one + x * (one + x * (splat(1 / 2) + x * (splat(1 / 6) + x * splat(1 / 24))))
    for _ in range(4):
        e = e * e  # exp(size) in the end
    tail = one / (one + e)
    hits, met = load(wanted, k), load(meetings, k)
    store(errors, k, splat(rate) * (hits - met * where_less(scores, zero, tail, one - tail)))
    y = tail / (splat(2) - tail)  # ln(1 + 1 / e) = 2 artanh(y)
    soft = y * (splat(2) + y * y * (splat(2 / 3) + y * y * splat(2 / 5)))
    return met * (soft + where_less(scores, zero, zero, scores)) - hits * scores


@inline
def _update(
    outputs: Any, rows: Any, errors: Any, k: int, vectors: Any, hidden: int, step: int, width: int
) -> None:
    """Move ROWS output rows along the hidden vector, and add to the hidden vector's own step."""
    r, e = _eight(rows, k), _eight(errors, k)
    for d in range(0, width, LANES):
        h, total = load(vectors, hidden + d), load(vectors, step + d)
        for i in range(ROWS):
            row = load(outputs, r[i] + d)
            total = total + splat(e[i]) * row
            store(outputs, r[i] + d, row + splat(e[i]) * h)
        store(vectors, step + d, total)


@inline
def _eight(array: Any, k: int) -> Any:
    """Eight values as a tuple, which stays in registers."""
    a = array[k:]
    return a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
