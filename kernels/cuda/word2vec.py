"""word2vec on a GPU: a program per tile, with products on tensor cores and atomic additions."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE = tl.constexpr(32)


def learn(model: Any, batch: Any, rule: Any, first: int, stride: int) -> Tensor:
    tiles = len(range(first, len(batch.rates), stride))
    sums = model.inputs.new_empty(tiles, 2)
    # The kernel wants a real address, even for a table that it never reads.
    tensors = [x if x.numel() else x.new_zeros(1) for x in (*model, *batch)]
    hot = len(model.hot_inputs), len(model.hot_outputs)
    scalars = *hot, first, stride, rule.window, rule.share, rule.weight
    learn_tile[(tiles,)](*tensors, sums, *scalars, **constants(model, batch, rule))
    return sums.sum(0, dtype=torch.float64)


def constants(model: Any, batch: Any, rule: Any) -> dict[str, int]:
    """What a compiled kernel is specialised for."""
    width = model.inputs.shape[1]
    return {
        "CBOW": rule.cbow,
        "WIDTH": width,
        "BLOCK": min(64, triton.next_power_of_2(width)),
        "SPAN": 64 if rule.window <= 16 else 128,
        "BAG": model.bags.shape[1],
        "LEVELS": model.targets.shape[1],
        "POOL": batch.negatives.shape[1],
    }


@triton.jit(do_not_specialize=["first", "stride"])
def learn_tile(
    inputs: tl.tensor, outputs: tl.tensor, hot_inputs: tl.tensor, hot_outputs: tl.tensor,
    bags: tl.tensor, targets: tl.tensor,
    words: tl.tensor, sentences: tl.tensor, reach: tl.tensor, negatives: tl.tensor,
    rates: tl.tensor, sums: tl.tensor,
    hot_in: tl.int32, hot_out: tl.int32, first: tl.int32, stride: tl.int32,
    window: tl.int32, share: tl.int32, weight: tl.float32,
    CBOW: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, SPAN: tl.constexpr,
    BAG: tl.constexpr, LEVELS: tl.constexpr, POOL: tl.constexpr,
) -> None:  # fmt: skip
    tile = first + tl.program_id(0) * stride
    t, s = tl.arange(0, TILE), tl.arange(0, SPAN)
    centres, span = (tile + 1) * TILE + t, (tile + 1) * TILE - window + s
    inside = s < TILE + 2 * window
    distance = tl.abs(span[None, :] - centres[:, None])
    same = tl.load(sentences + centres)[:, None] == tl.load(sentences + span, inside, -2)[None, :]
    near = (distance > 0) & (distance <= tl.load(reach + centres)[:, None])
    band = (same & near).to(tl.float32)  # [TILE, SPAN]
    contexts = tl.sum(band, 1)
    # Words that meet nobody become -1, so their rows are neither read nor written.
    centre_words = tl.where(contexts > 0, tl.load(words + centres), -1)
    span_words = tl.load(words + span, tl.sum(band, 0) > 0, -1)
    if CBOW:
        sources, sinks, positives = span_words, centre_words, tl.minimum(contexts, 1.0)
        meetings = tl.where(t[:, None] == t[None, :], positives[:, None], 0.0)
    else:
        sources, sinks, positives, meetings = centre_words, span_words, contexts, band
    rate = tl.load(rates + tile)

    # One pass for the negatives, then one for each level of the targets.
    side = inputs, hot_inputs, hot_in, bags, sources, band, contexts
    loss = 0.0
    if POOL > 0:
        k = tl.arange(0, POOL)
        block = t % (POOL // share) if CBOW else t // (TILE // (POOL // share))
        met = tl.where(k[None, :] // share == block[:, None], weight, 0.0)
        loss += _regress(
            side, outputs, hot_outputs, hot_out, 2 * tl.load(negatives + tile * POOL + k),
            met * positives[:, None], rate, CBOW, WIDTH, BLOCK, BAG,
        )  # fmt: skip
    for level in range(LEVELS):
        codes = tl.load(targets + sinks.to(tl.int64) * LEVELS + level, sinks >= 0, -1)
        if tl.max(codes) >= 0:
            loss += _regress(
                side, outputs, hot_outputs, hot_out, codes,
                tl.where(codes[None, :] >= 0, meetings, 0.0), rate, CBOW, WIDTH, BLOCK, BAG,
            )  # fmt: skip
    tl.store(sums + 2 * tl.program_id(0), loss)
    tl.store(sums + 2 * tl.program_id(0) + 1, tl.sum(positives))


@triton.jit
def _regress(
    side: tl.tuple, outputs: tl.tensor, hot_outputs: tl.tensor, hot_out: tl.int32,
    codes: tl.tensor, meetings: tl.tensor, rate: tl.float32,
    CBOW: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, BAG: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Learn from the meetings [TILE, C] of the hidden vectors with the targets `codes` [C]."""
    inputs, _, _, bags, sources, band, _ = side
    rows = codes >> 1
    scores = tl.zeros(meetings.shape, tl.float32)
    for start in range(0, WIDTH, BLOCK):
        d = start + tl.arange(0, BLOCK)
        hidden = _hidden(side, d, CBOW, WIDTH, BAG)
        scores += tl.dot(hidden, tl.trans(_read(outputs, hot_outputs, hot_out, rows, d, WIDTH)))
    wanted = meetings * (codes & 1)[None, :]
    errors = rate * (wanted - meetings * tl.sigmoid(scores))
    for start in range(0, WIDTH, BLOCK):
        d = start + tl.arange(0, BLOCK)
        hidden = _hidden(side, d, CBOW, WIDTH, BAG)
        steps = tl.dot(errors, _read(outputs, hot_outputs, hot_out, rows, d, WIDTH))
        _add(outputs, rows, d, tl.dot(tl.trans(errors), hidden), WIDTH)
        spread = tl.dot(tl.trans(band), steps) if CBOW else steps
        for g in range(BAG):
            _add(inputs, _bag_rows(bags, sources, g, BAG), d, spread, WIDTH)
    softplus = tl.maximum(scores, 0.0) + tl.log(1 + tl.exp(-tl.abs(scores)))
    return tl.sum(meetings * softplus - wanted * scores)


@triton.jit
def _hidden(
    side: tl.tuple, d: tl.tensor, CBOW: tl.constexpr, WIDTH: tl.constexpr, BAG: tl.constexpr
) -> tl.tensor:
    """Dimensions `d` of the centres' hidden vectors: [TILE, BLOCK]."""
    inputs, hot_inputs, hot_in, bags, sources, band, contexts = side
    total = _read(inputs, hot_inputs, hot_in, _bag_rows(bags, sources, 0, BAG), d, WIDTH)
    sizes = tl.full(sources.shape, 1.0, tl.float32)
    for g in range(1, BAG):
        rows = _bag_rows(bags, sources, g, BAG)
        total += _read(inputs, hot_inputs, hot_in, rows, d, WIDTH)
        sizes += (rows >= 0).to(tl.float32)
    if CBOW:
        hidden = tl.dot(band, total / sizes[:, None]) / tl.maximum(contexts, 1.0)[:, None]
    else:
        hidden = total / sizes[:, None]
    return hidden


@triton.jit
def _bag_rows(bags: tl.tensor, words: tl.tensor, g: tl.int32, BAG: tl.constexpr) -> tl.tensor:
    return tl.load(bags + words.to(tl.int64) * BAG + g, words >= 0, -1)


@triton.jit
def _read(
    matrix: tl.tensor, hot: tl.tensor, hot_rows: tl.int32, rows: tl.tensor, d: tl.tensor,
    WIDTH: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Hot rows come from their copy, which no program writes during a step."""
    places = rows.to(tl.int64)[:, None] * WIDTH + d[None, :]
    wanted, is_hot = (rows >= 0)[:, None] & (d < WIDTH)[None, :], (rows < hot_rows)[:, None]
    cold = tl.load(matrix + places, wanted & ~is_hot, 0.0)
    return cold + tl.load(hot + places, wanted & is_hot, 0.0)


@triton.jit
def _add(
    matrix: tl.tensor, rows: tl.tensor, d: tl.tensor, steps: tl.tensor, WIDTH: tl.constexpr
) -> None:
    places = rows.to(tl.int64)[:, None] * WIDTH + d[None, :]
    tl.atomic_add(
        matrix + places, steps, (rows >= 0)[:, None] & (d < WIDTH)[None, :], sem="relaxed"
    )
