"""Association measures: how much more often two words meet than chance would have it."""

from collections.abc import Callable

import torch
from torch import Tensor

from ble_torch.ops.runtime import block_size
from ble_torch.ops.sparse import Sparse


def _mutual_information(a: Tensor, row: Tensor, column: Tensor, total: Tensor) -> Tensor:
    return (a * total / (row * column)).log()


def _odds_ratio(a: Tensor, row: Tensor, column: Tensor, total: Tensor) -> Tensor:
    b, c, d = row - a, column - a, total - row - column + a
    return ((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5))).log()


def _log_likelihood(a: Tensor, row: Tensor, column: Tensor, total: Tensor) -> Tensor:
    cells = a, row - a, column - a, total - row - column + a
    margins = row, column, total - row, total - column
    return total.xlogy(total) + sum(n.xlogy(n) for n in cells) - sum(n.xlogy(n) for n in margins)


MEASURES: dict[str, Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]] = {
    "mi": _mutual_information,
    "odds": _odds_ratio,
    "ll": _log_likelihood,
}


def association(counts: Sparse, measure: str = "mi") -> Sparse:
    """counts [R, C] -> float32 weights in the same cells, worked out in float64."""
    row_sums, column_sums = counts.row_sums().double(), counts.column_sums().double()
    size, total = block_size(counts.device, 128), row_sums.sum()
    blocks = zip(*(x.split(size) for x in (counts.values, counts.rows, counts.columns)))
    weights = [
        MEASURES[measure](a.double(), row_sums[rows], column_sums[columns], total).float()
        for a, rows, columns in blocks
    ]
    return counts.with_values(torch.cat(weights))
