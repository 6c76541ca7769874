"""word2vec on a GPU: a program per tile, with products on tensor cores and atomic additions.

Mikolov et al. (2013), https://arxiv.org/abs/1310.4546, with the shared negatives of Ji et al.
(2016), https://arxiv.org/abs/1604.04661. `ble_torch.ops.word2vec` has the formula.

A program takes TILE rows and BLOCK dimensions at a time, and keeps the rest in a workspace in
global memory. So no setting changes the shape of a product, or the shared memory that it needs.
"""

import math
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE = tl.constexpr(32)
CLIPPED_VALUES = 1024  # by one program: at least one row of the widest vectors


class TileShape(NamedTuple):
    block: int  # dimensions in a product
    warps: int
    registers: int  # the most for a thread; left to choose, the assembler spills some


def tile_shape() -> TileShape:
    """A shape that spills no registers on the current GPU. `python -m benchmarks tiles` times
    others."""
    if triton.runtime.driver.active.get_current_target().arch < 80:  # Triton uses no tensor cores
        return TileShape(block=32, warps=8, registers=255)
    return TileShape(block=64, warps=4, registers=168)


def learn(weights: Any, batch: Any, config: Any, first: int, stride: int, totals: Tensor) -> None:
    tiles, width = len(range(first, len(batch.rates), stride)), weights.inputs.shape[1]
    shape = tile_shape()
    levels, pool, size = weights.targets.shape[1], batch.negatives.shape[1], TILE.value
    predicted = size if config.cbow else size + 2 * config.window
    groups = math.ceil(pool / size) + levels * math.ceil(predicted / size)
    learn_tile[(tiles,)](
        **weights._asdict(),
        **batch._asdict(),
        totals=totals,
        hidden_space=totals.new_empty(tiles, size, width, dtype=torch.float16),
        error_space=totals.new_empty(tiles, groups, size, size, dtype=torch.float16),
        row_space=totals.new_empty(tiles, groups, size, dtype=torch.int32),
        most_groups=groups,
        hot_input_count=len(weights.hot_inputs),
        hot_output_count=len(weights.hot_outputs),
        levels=levels,
        first=first,
        stride=stride,
        negative_weight=config.negative_weight,
        CBOW=config.cbow,
        WINDOW=config.window,
        WIDTH=width,
        BAG=weights.bags.shape[1],
        POOL=pool,
        SHARE=config.negatives_per_centre,
        BLOCK=shape.block,
        num_warps=shape.warps,
        maxnreg=shape.registers,
        num_stages=1,  # each further stage would hold another block of rows in shared memory
    )


def clip_updates(weights: Any, limit: float) -> None:
    width = weights.inputs.shape[1]
    block = 1 << (width - 1).bit_length()
    rows = CLIPPED_VALUES // block
    clip_rows[math.ceil(max(len(weights.hot_inputs), len(weights.hot_outputs)) / rows), 2](
        inputs=weights.inputs,
        outputs=weights.outputs,
        hot_inputs=weights.hot_inputs,
        hot_outputs=weights.hot_outputs,
        hot_input_count=len(weights.hot_inputs),
        hot_output_count=len(weights.hot_outputs),
        limit=limit,
        WIDTH=width,
        BLOCK=block,
        ROWS=rows,
    )


class Matrix(NamedTuple):
    """Pointers to the weights and to the frozen copy of their first `hot_count` rows."""

    rows: Any
    frozen: Any
    hot_count: Any


class Text(NamedTuple):
    """Pointers to a tile's first centre, in each of a batch's arrays."""

    words: Any
    sentences: Any
    reach: Any


class Workspace(NamedTuple):
    """Pointers to a program's own part of each workspace."""

    hidden: Any
    errors: Any
    rows: Any


@triton.jit(
    do_not_specialize=[
        "most_groups", "hot_input_count", "hot_output_count", "levels", "first", "stride"
    ]
)  # fmt: skip
def learn_tile(
    inputs: tl.tensor, outputs: tl.tensor, hot_inputs: tl.tensor, hot_outputs: tl.tensor,
    bags: tl.tensor, targets: tl.tensor,
    words: tl.tensor, sentences: tl.tensor, reach: tl.tensor, negatives: tl.tensor,
    rates: tl.tensor, totals: tl.tensor,
    hidden_space: tl.tensor, error_space: tl.tensor, row_space: tl.tensor, most_groups: tl.int32,
    hot_input_count: tl.int32, hot_output_count: tl.int32, levels: tl.int32,
    first: tl.int32, stride: tl.int32, negative_weight: tl.float32,
    CBOW: tl.constexpr, WINDOW: tl.constexpr, WIDTH: tl.constexpr, BAG: tl.constexpr,
    POOL: tl.constexpr, SHARE: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Learn from tile `first + program * stride`. Its output rows come in groups of TILE.

    inputs, outputs: float32 [rows, WIDTH], added to atomically.
    hot_inputs, hot_outputs: float32 [hot count, WIDTH], read in place of the first rows.
    bags: int32 [words, BAG], each word's input rows, padded with -1.
    targets: int32 [words, levels], each word's 2 * output row + label, padded with -1.
    words, sentences, reach: [TILE * (tiles + 2)], the text and how far each window goes.
    negatives: int32 [tiles, POOL], output rows. Each centre meets SHARE of its tile's.
    rates: float32 [tiles], learning rates.
    totals: float32 [tiles, 2], gets the tile's loss and its number of positives.
    hidden_space: float16 [programs, TILE, WIDTH], for the centres' hidden vectors.
    error_space: float16 [programs, most_groups, TILE, TILE], for each centre's error on each row.
    row_space: int32 [programs, most_groups, TILE], for those rows.
    negative_weight: what a negative counts for, per positive.
    CBOW: or else Skip-gram.
    WINDOW: the greatest reach.
    BLOCK: the dimensions in one product.
    """
    program, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, TILE)
    tile = first + program * stride
    start, rate = (tile + 1) * TILE, tl.load(rates + tile)
    text = Text(words + start, sentences + start, reach + start)
    input_matrix = Matrix(inputs, hot_inputs, hot_input_count)
    output_matrix = Matrix(outputs, hot_outputs, hot_output_count)
    space = Workspace(
        hidden_space + program * TILE * WIDTH,
        error_space + program * most_groups * TILE * TILE,
        row_space + program * most_groups * TILE,
    )

    # 1. Each centre's hidden vector.
    contexts = tl.zeros((TILE,), tl.float32)
    for offset in range(-WINDOW, TILE + WINDOW, TILE):
        contexts += tl.sum(_band(text, offset, WINDOW)[0], 1)
    positives = tl.minimum(contexts, 1.0) if CBOW else contexts
    centres = tl.load(text.words + lanes, contexts > 0, -1)
    for at in range(0, WIDTH, BLOCK):
        hidden = _hidden(
            input_matrix, bags, text, centres, contexts, at, CBOW, WINDOW, WIDTH, BAG, BLOCK
        )
        pointers, inside = _pointers(space.hidden, lanes, at, WIDTH, BLOCK)
        tl.store(pointers, hidden, inside)
    tl.debug_barrier()  # each thread reads what others wrote

    # 2. The errors on the negatives, then on the targets of the predicted words, a level at a time.
    losses, groups = tl.zeros((TILE,), tl.float32), 0
    if POOL > 0:
        blocks: tl.constexpr = POOL // SHARE
        own_block = lanes % blocks if CBOW else lanes // (TILE // blocks)
        for offset in range(0, POOL, TILE):
            drawn = offset + lanes
            codes = 2 * tl.load(negatives + tile * POOL + drawn, drawn < POOL, -1)
            met = drawn[None, :] // SHARE == own_block[:, None]
            pairs = tl.where(met, negative_weight * positives[:, None], 0.0)
            losses += _regress(output_matrix, codes, pairs, space, groups, WIDTH, BLOCK)
            groups += 1
    margin: tl.constexpr = 0 if CBOW else WINDOW
    for offset in range(-margin, TILE + margin, TILE):
        if CBOW:
            pairs = tl.where(lanes[:, None] == lanes[None, :], positives[:, None], 0.0)
            predicted = centres
        else:
            pairs, predicted = _band(text, offset, WINDOW)
        paths, level = targets + predicted.to(tl.int64) * levels, 0
        codes = tl.load(paths, predicted >= 0, -1)
        while tl.max(codes) >= 0:
            losses += _regress(output_matrix, codes, pairs, space, groups, WIDTH, BLOCK)
            groups, level = groups + 1, level + 1
            codes = tl.load(paths + level, (predicted >= 0) & (level < levels), -1)
    tl.store(totals + 2 * tile, tl.sum(losses))
    tl.store(totals + 2 * tile + 1, tl.sum(positives))
    tl.debug_barrier()

    # 3. The updates. Gradients add up over all groups first, so input rows are written once.
    for at in range(0, WIDTH, BLOCK):
        gradients = _update_outputs(output_matrix, space, groups, rate, at, WIDTH, BLOCK)
        _update_inputs(
            inputs, bags, text, centres, gradients, rate, at, CBOW, WINDOW, WIDTH, BAG, BLOCK
        )


@triton.jit
def _band(text: Text, offset: tl.int32, WINDOW: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """Which of the TILE places from `offset` on each centre sees [TILE, TILE], and their words.

    A word that no centre sees becomes -1, so its rows are neither read nor written.
    """
    centres, places = tl.arange(0, TILE), offset + tl.arange(0, TILE)
    sentences = tl.load(text.sentences + places, places < TILE + WINDOW, -2)
    distance = tl.abs(places[None, :] - centres[:, None])
    near = (distance > 0) & (distance <= tl.load(text.reach + centres)[:, None])
    band = (near & (tl.load(text.sentences + centres)[:, None] == sentences[None, :])).to(
        tl.float32
    )
    return band, tl.load(text.words + places, tl.sum(band, 0) > 0, -1)


@triton.jit
def _hidden(
    inputs: Matrix, bags: tl.tensor, text: Text, centres: tl.tensor, contexts: tl.tensor,
    at: tl.int32, CBOW: tl.constexpr, WINDOW: tl.constexpr, WIDTH: tl.constexpr,
    BAG: tl.constexpr, BLOCK: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """The centres' hidden vectors from dimension `at` on: float16 [TILE, BLOCK]."""
    if CBOW:
        hidden = tl.zeros((TILE, BLOCK), tl.float32)
        for offset in range(-WINDOW, TILE + WINDOW, TILE):
            band, words = _band(text, offset, WINDOW)
            vectors = _bag_means(inputs, bags, words, at, WIDTH, BAG, BLOCK)
            hidden = tl.dot(band.to(tl.float16), vectors.to(tl.float16), hidden)
        hidden *= 1 / tl.maximum(contexts, 1.0)[:, None]
    else:
        hidden = _bag_means(inputs, bags, centres, at, WIDTH, BAG, BLOCK)
    return hidden.to(tl.float16)


@triton.jit
def _regress(
    outputs: Matrix, codes: tl.tensor, pair_weights: tl.tensor, space: Workspace, group: tl.int32,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Logistic regression of the hidden vectors on the outputs `codes` [TILE], each pair counting
    `pair_weights` [TILE, TILE]. Stores the group's rows and errors; returns the losses [TILE]."""
    rows, labels = codes >> 1, (codes & 1)[None, :]
    scores = tl.zeros((TILE, TILE), tl.float32)
    for at in range(0, WIDTH, BLOCK):
        vectors = _read(outputs, rows, at, WIDTH, BLOCK).to(tl.float16)
        scores = tl.dot(_stored_hidden(space, at, WIDTH, BLOCK), tl.trans(vectors), scores)
    pair_weights = tl.where(codes[None, :] >= 0, pair_weights, 0.0)
    row_pointers, error_pointers = _group(space, group)
    tl.store(row_pointers, rows)
    # The rate comes in after the products, where it cannot underflow float16.
    tl.store(error_pointers, pair_weights * (tl.sigmoid(scores) - labels))
    softplus = tl.maximum(scores, 0.0) + tl.log(1 + tl.exp(-tl.abs(scores)))
    return tl.sum(pair_weights * (softplus - labels * scores), 1)


@triton.jit
def _update_outputs(
    outputs: Matrix, space: Workspace, groups: tl.int32, rate: tl.float32, at: tl.int32,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Move each group's rows, and return the hidden vectors' gradients [TILE, BLOCK]."""
    hidden = _stored_hidden(space, at, WIDTH, BLOCK)
    gradients, group = tl.zeros((TILE, BLOCK), tl.float32), 0
    while group < groups:  # Triton's interpreter has no `range` up to a run-time bound
        row_pointers, error_pointers = _group(space, group)
        rows, errors = tl.load(row_pointers), tl.load(error_pointers)
        vectors = _read(outputs, rows, at, WIDTH, BLOCK).to(tl.float16)
        gradients = tl.dot(errors, vectors, gradients)
        _add(outputs.rows, rows, -rate * tl.dot(tl.trans(errors), hidden), at, WIDTH, BLOCK)
        group += 1
    return gradients


@triton.jit
def _update_inputs(
    inputs: tl.tensor, bags: tl.tensor, text: Text, centres: tl.tensor, gradients: tl.tensor,
    rate: tl.float32, at: tl.int32, CBOW: tl.constexpr, WINDOW: tl.constexpr, WIDTH: tl.constexpr,
    BAG: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Move the input rows behind the hidden vectors, against their gradients [TILE, BLOCK]."""
    if CBOW:
        for offset in range(-WINDOW, TILE + WINDOW, TILE):
            band, words = _band(text, offset, WINDOW)
            steps = -rate * tl.dot(tl.trans(band.to(tl.float16)), gradients.to(tl.float16))
            for slot in range(BAG):
                _add(inputs, _bag_rows(bags, words, slot, BAG), steps, at, WIDTH, BLOCK)
    else:
        for slot in range(BAG):
            _add(inputs, _bag_rows(bags, centres, slot, BAG), -rate * gradients, at, WIDTH, BLOCK)


@triton.jit
def _bag_means(
    inputs: Matrix, bags: tl.tensor, words: tl.tensor, at: tl.int32,
    WIDTH: tl.constexpr, BAG: tl.constexpr, BLOCK: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """The mean of each word's input rows, from dimension `at` on: [TILE, BLOCK]."""
    total = _read(inputs, _bag_rows(bags, words, 0, BAG), at, WIDTH, BLOCK)
    sizes = tl.full((TILE,), 1.0, tl.float32)
    for slot in range(1, BAG):
        rows = _bag_rows(bags, words, slot, BAG)
        total += _read(inputs, rows, at, WIDTH, BLOCK)
        sizes += (rows >= 0).to(tl.float32)
    return total * (1 / sizes[:, None])


@triton.jit
def _bag_rows(bags: tl.tensor, words: tl.tensor, slot: tl.int32, BAG: tl.constexpr) -> tl.tensor:
    return tl.load(bags + words.to(tl.int64) * BAG + slot, words >= 0, -1)


@triton.jit
def _group(space: Workspace, group: tl.int32) -> tuple[tl.tensor, tl.tensor]:
    """Pointers to a group's rows [TILE] and errors [TILE, TILE]."""
    places = group * TILE + tl.arange(0, TILE)
    return space.rows + places, space.errors + places[:, None] * TILE + tl.arange(0, TILE)[None, :]


@triton.jit
def _stored_hidden(
    space: Workspace, at: tl.int32, WIDTH: tl.constexpr, BLOCK: tl.constexpr
) -> tl.tensor:
    pointers, inside = _pointers(space.hidden, tl.arange(0, TILE), at, WIDTH, BLOCK)
    return tl.load(pointers, inside, 0.0)


@triton.jit
def _read(
    matrix: Matrix, rows: tl.tensor, at: tl.int32, WIDTH: tl.constexpr, BLOCK: tl.constexpr
) -> tl.tensor:
    """Rows [TILE] from dimension `at` on; zero for -1. Hot rows come from their frozen copy."""
    origins = tl.where(rows < matrix.hot_count, matrix.frozen, matrix.rows)
    pointers, inside = _pointers(origins, rows, at, WIDTH, BLOCK)
    return tl.load(pointers, inside, 0.0)


@triton.jit
def _add(
    matrix: tl.tensor, rows: tl.tensor, steps: tl.tensor, at: tl.int32,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    pointers, inside = _pointers(matrix, rows, at, WIDTH, BLOCK)
    tl.atomic_add(pointers, steps, inside, sem="relaxed")


@triton.jit
def _pointers(
    matrix: tl.tensor, rows: tl.tensor, at: tl.int32, WIDTH: tl.constexpr, BLOCK: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """Pointers [TILE, BLOCK] into some rows from dimension `at` on, and which of them exist."""
    dimensions = at + tl.arange(0, BLOCK)[None, :]
    starts = matrix + rows.to(tl.int64) * WIDTH
    return starts[:, None] + dimensions, (rows >= 0)[:, None] & (dimensions < WIDTH)


@triton.jit(do_not_specialize=["hot_input_count", "hot_output_count"])
def clip_rows(
    inputs: tl.tensor, outputs: tl.tensor, hot_inputs: tl.tensor, hot_outputs: tl.tensor,
    hot_input_count: tl.int32, hot_output_count: tl.int32, limit: tl.float32,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Clip the updates of ROWS hot rows: of the inputs or the outputs, by the grid's second axis.

    inputs, outputs: float32 [rows, WIDTH], with the step's updates added.
    hot_inputs, hot_outputs: float32 [hot count, WIDTH], their first rows before the step.
    limit: the greatest length of an update.
    BLOCK: WIDTH, rounded up to a power of two.
    """
    if tl.program_id(1) == 0:
        matrix, frozen, hot_count = inputs, hot_inputs, hot_input_count
    else:
        matrix, frozen, hot_count = outputs, hot_outputs, hot_output_count
    rows = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    dimensions = tl.arange(0, BLOCK)[None, :]
    places = rows.to(tl.int64) * WIDTH + dimensions
    inside = (rows < hot_count) & (dimensions < WIDTH)
    before = tl.load(frozen + places, inside, 0.0)
    after = tl.load(matrix + places, inside, 0.0)
    length = tl.sqrt(tl.sum((after - before) * (after - before), 1))[:, None]
    clipped = before + (after - before) * (limit / tl.maximum(length, limit))
    tl.store(matrix + places, clipped, inside & (length > limit))
    tl.store(frozen + places, tl.where(length > limit, clipped, after), inside & (length > 0))
