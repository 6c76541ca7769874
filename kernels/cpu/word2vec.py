"""word2vec on the CPU: each thread learns from its own tiles, a centre at a time."""

from typing import Any, NamedTuple

import numpy as np
from ble_kernels.cpu.jit import in_threads, inline, jit
from ble_kernels.cpu.logistic import ROWS, score, update, weigh
from ble_kernels.cpu.rows import fetch, hand_in, row_bytes, use, view
from ble_kernels.cpu.simd import BYTES, LANES, address, load, prefetch, splat, store
from torch import Tensor

TILE = 32
TOP = 16  # nodes near the root, which most paths in a window share
CACHED = 128  # the first rows are hit so often that fetching them ahead is wasted


class Scratch(NamedTuple):
    """One thread's working memory."""

    hidden: np.ndarray  # [TILE, D]
    steps: np.ndarray  # [TILE, D] what each hidden vector should gain
    sums: np.ndarray  # [3 * TILE + 2, D] running sums over the tile and its margins
    windows: np.ndarray  # [TILE, 2] the range of places that each centre sees, itself included
    pool: np.ndarray  # [K] the addresses of the tile's negatives
    centres: np.ndarray  # the centre that meets each group of ROWS in the tile's list of
    rows: np.ndarray  # output rows: their addresses,
    wanted: np.ndarray  # the weight of their pairs as positives,
    pair_weights: np.ndarray  # that of all their pairs,
    errors: np.ndarray  # and shares of the step


def learn(weights: Any, batch: Any, config: Any, first: int, stride: int, totals: Tensor) -> None:
    tiles, threads = np.arange(first, len(batch.rates), stride), config.threads
    per_centre = 2 * config.window * weights.targets.shape[1] + config.negatives_per_centre
    longest = TILE * (per_centre + ROWS + TOP) + 2 * LANES
    width, pool = weights.inputs.shape[1], batch.negatives.shape[1]

    def work(start: int, stop: int) -> None:
        scratch = Scratch(
            *(weights.inputs.new_zeros(n, width).numpy() for n in (TILE, TILE, 3 * TILE + 2)),
            *(np.zeros(shape, np.int64) for shape in ((TILE, 2), pool, longest, longest)),
            *(np.zeros(longest, np.float32) for _ in range(3)),
        )
        _learn(
            inputs=view(weights.inputs, threads),
            outputs=view(weights.outputs, threads),
            bags=weights.bags.numpy(),
            targets=weights.targets.numpy(),
            **{name: tensor.numpy() for name, tensor in batch._asdict().items()},
            totals=totals.numpy(),
            cbow=config.cbow,
            window=config.window,
            share=config.negatives_per_centre,
            weight=config.negative_weight,
            tiles=tiles[start:stop],
            scratch=scratch,
        )

    in_threads(work, np.arange(len(tiles) + 1), threads)


@jit
def _learn(
    inputs: Any, outputs: Any, bags: Any, targets: Any,
    words: Any, sentences: Any, reach: Any, negatives: Any, rates: Any, totals: Any,
    cbow: bool, window: int, share: int, weight: float, tiles: Any, scratch: Any,
) -> None:  # fmt: skip
    """Learn from some tiles. `ble_torch.ops.word2vec` has the formula and the arrays' shapes.

    inputs, outputs: this thread's views of the matrices.
    bags, targets: each word's input rows, and its 2 * output row + label, padded with -1.
    words, sentences, reach: the text, and how far each centre's window goes.
    negatives, rates: each tile's negative rows and learning rate.
    totals: gets each tile's loss and its number of positives.
    cbow: or else Skip-gram.
    window: the greatest reach.
    share, weight: how many of its tile's negatives a centre meets, and what each counts for.
    tiles: the numbers of this thread's tiles.
    scratch: its working memory.
    """
    size, windows = row_bytes(inputs), scratch.windows
    hidden, steps = address(scratch.hidden), address(scratch.steps)
    for tile in tiles:
        centre, following = (tile + 1) * TILE, min(tile + 1, len(rates) - 1)
        for t in range(TILE):
            windows[t, 0], windows[t, 1] = _window(sentences, centre + t, reach[centre + t])
            ahead = np.int64(words[min(centre + t + 2 * TILE + window, len(words) - 1)])
            prefetch(address(bags) + ahead * bags.strides[0], 0)
            prefetch(address(targets) + ahead * targets.strides[0], 0)
            prefetch(address(targets) + (ahead + 1) * targets.strides[0] - 4, 0)
        for k in range(len(scratch.pool)):
            scratch.pool[k] = use(outputs, negatives[tile, k], 2)
        if cbow:
            _window_means(inputs, bags, words, centre, window, scratch)
        else:
            for t in range(TILE):
                _bag_mean(inputs, bags, words[centre + t], hidden + t * size, address(scratch.sums))
        groups, positives = _list_pairs(
            outputs, targets, words, centre, cbow, share, weight, scratch
        )

        # A sigmoid is slow to finish but cheap beside others, so several groups go through at once.
        loss, fetched, run = splat(0), 0, 8 if size <= 512 else 4
        for start in range(0, groups, run):
            stop = min(start + run, groups)
            for group in range(start, stop):
                score(scratch, group * ROWS, hidden + scratch.centres[group] * size, size)
            loss = loss + weigh(scratch, start * ROWS, stop * ROWS, rates[tile])
            for group in range(start, stop):
                at = scratch.centres[group] * size
                update(scratch, group * ROWS, hidden + at, steps + at, size)
                while fetched * groups < (group + 1) * TILE:  # the next tile's rows, evenly spread
                    _fetch_word(
                        inputs, outputs, bags, targets, words, centre + TILE + window + fetched
                    )
                    for k in range(fetched, len(scratch.pool), TILE):
                        fetch(outputs, negatives[following, k])
                    fetched += 1
        store(address(scratch.errors), loss)
        tile_loss = 0.0
        for k in range(LANES):
            tile_loss += scratch.errors[k]
        totals[tile, 0], totals[tile, 1] = tile_loss, positives

        if cbow:
            _spread_steps(inputs, bags, words, centre, window, scratch)
        else:
            for t in range(TILE):
                _add_to_bag(inputs, bags, words[centre + t], steps + t * size)
        for d in range(0, TILE * size, BYTES):
            store(steps + d, splat(0))
    hand_in(inputs)
    hand_in(outputs)


@inline
def _list_pairs(
    outputs: Any, targets: Any, words: Any, centre: int,
    cbow: bool, share: int, weight: float, scratch: Any,
) -> tuple[int, int]:  # fmt: skip
    """List the output rows that each centre meets; returns the groups and the positives."""
    rows = scratch.rows
    wanted, pair_weights = address(scratch.wanted), address(scratch.pair_weights)
    blocks = max(1, len(scratch.pool) // max(1, share))
    turns = TILE // blocks
    top = 0 if cbow or targets.shape[1] == 1 else min(TOP, len(outputs.shared))
    listed = positives = 0
    # The centres that share a block of negatives come in a row, while it is in the cache.
    for block in range(blocks):
        for turn in range(turns):
            t = turn * blocks + block if cbow else block * turns + turn
            place, left, right = centre + t, scratch.windows[t, 0], scratch.windows[t, 1]
            count = min(1, right - left - 1) if cbow else right - left - 1
            if not count:
                continue
            positives, first = positives + count, listed
            for row in range(top):
                k = np.uint64(first + row)
                rows[k], scratch.wanted[k], scratch.pair_weights[k] = use(outputs, row, 1), 0, 0
            listed += top
            for other in range(left, left + count):
                word = words[np.uint64(place if cbow else other + (other >= place))]
                listed = _list_targets(outputs, targets, word, scratch, first, top, listed)
            for i in range(share):
                rows[np.uint64(listed + i)] = scratch.pool[np.uint64(block * share + i)]
            for i in range(listed, listed + share, LANES):
                store(wanted + 4 * i, splat(0))
                store(pair_weights + 4 * i, splat(weight * count))
            listed += share
            for i in range(ROWS):  # the last group is filled up with a row of zeros
                rows[np.uint64(listed + i)] = address(scratch.sums)
            store(wanted + 4 * listed, splat(0))
            store(pair_weights + 4 * listed, splat(0))
            listed = (listed + ROWS - 1) & -ROWS
            for group in range(first >> 3, listed >> 3):
                scratch.centres[np.uint64(group)] = t
    store(wanted + 4 * listed, splat(0))  # a vector may reach past the last group
    store(pair_weights + 4 * listed, splat(0))
    return listed >> 3, positives


@inline
def _window(sentences: Any, place: int, reach: int) -> tuple[int, int]:
    left, right = np.uint64(place - reach), np.uint64(place + reach)
    while sentences[left] != sentences[np.uint64(place)]:
        left += np.uint64(1)
    while sentences[right] != sentences[np.uint64(place)]:
        right -= np.uint64(1)
    return np.int64(left), np.int64(right) + 1


@inline
def _fetch_word(inputs: Any, outputs: Any, bags: Any, targets: Any, words: Any, place: int) -> None:
    """Start bringing a later word's rows into the cache."""
    word = np.uint32(words[min(place, len(words) - 1)])
    if word >= CACHED:
        fetch(inputs, bags[word, 0])
    for level in range(targets.shape[1]):
        if targets[word, level] < 2 * CACHED:
            break
        fetch(outputs, targets[word, level] >> 1)


@inline
def _bag_mean(inputs: Any, bags: Any, word: int, to: int, plus: int) -> None:
    """The vector at `to` becomes the one at `plus`, plus the mean of a word's input rows."""
    count = 1
    while count < bags.shape[1] and bags[np.uint32(word), count] >= 0:
        count += 1
    scale = splat(np.float32(1) / np.float32(count))
    for g in range(count):
        row, base = use(inputs, bags[np.uint32(word), g], 0), to if g else plus
        for d in range(0, row_bytes(inputs), BYTES):
            store(to + d, load(base + d) + load(row + d) * scale)


@inline
def _add_to_bag(inputs: Any, bags: Any, word: int, step: int) -> None:
    for g in range(bags.shape[1]):
        if bags[np.uint32(word), g] < 0:
            break
        row = use(inputs, bags[np.uint32(word), g], 1)
        for d in range(0, row_bytes(inputs), BYTES):
            store(row + d, load(row + d) + load(step + d))


@inline
def _window_means(
    inputs: Any, bags: Any, words: Any, centre: int, window: int, scratch: Any
) -> None:
    """CBOW's hidden vectors, as differences of running sums, whatever the window's width."""
    size, windows = row_bytes(inputs), scratch.windows
    origin = address(scratch.sums) - (centre - window) * size  # of the sum before place 0
    for place in range(centre - window, centre + TILE + window):
        _bag_mean(inputs, bags, words[place], origin + (place + 1) * size, origin + place * size)
    for t in range(TILE):
        left, right = origin + windows[t, 0] * size, origin + windows[t, 1] * size
        own, hidden = origin + (centre + t) * size, address(scratch.hidden) + t * size
        scale = splat(np.float32(1) / np.float32(max(1, windows[t, 1] - windows[t, 0] - 1)))
        for d in range(0, size, BYTES):
            before, after = load(own + d) - load(left + d), load(right + d) - load(own + size + d)
            store(hidden + d, (before + after) * scale)


@inline
def _spread_steps(
    inputs: Any, bags: Any, words: Any, centre: int, window: int, scratch: Any
) -> None:
    """Add each centre's step to its window's rows: mark where it starts and ends, then add up."""
    size, windows = row_bytes(inputs), scratch.windows
    origin = address(scratch.sums) + (1 - (centre - window)) * size
    for d in range(size, (TILE + 2 * window + 2) * size, BYTES):
        store(address(scratch.sums) + d, splat(0))
    for t in range(TILE):
        left, right = origin + windows[t, 0] * size, origin + windows[t, 1] * size
        own = origin + (centre + t) * size
        for d in range(0, size, BYTES):
            step = load(address(scratch.steps) + t * size + d)
            store(left + d, load(left + d) + step)
            store(own + d, load(own + d) - step)
            store(own + size + d, load(own + size + d) + step)
            store(right + d, load(right + d) - step)
    for place in range(centre - window, centre + TILE + window):
        at = origin + place * size
        for d in range(0, size, BYTES):
            store(at + d, load(at + d) + load(at - size + d))
        _add_to_bag(inputs, bags, words[place], at)


@inline
def _list_targets(
    outputs: Any, targets: Any, word: int, scratch: Any, first: int, top: int, listed: int
) -> int:
    """Append a word's targets to the list. The first `top` rows have fixed places from `first`."""
    for level in range(targets.shape[1]):
        target = targets[np.uint32(word), level]
        if target >= 2 * top:
            k = np.uint64(listed)
            scratch.rows[k] = use(outputs, target >> 1, 1)
            scratch.wanted[k], scratch.pair_weights[k] = np.float32(target & 1), 1
            listed += 1
        elif target >= 0:
            k = np.uint64(first + (target >> 1))
            scratch.wanted[k] += np.float32(target & 1)
            scratch.pair_weights[k] += np.float32(1)
        else:
            break
    return listed
