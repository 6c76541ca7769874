"""Products of sparse matrices."""

import torch
from torch import Tensor

from ble_torch.ops.dispatch import fused
from ble_torch.ops.runtime import block_size
from ble_torch.ops.sparse import Sparse, slices, spread


def multiply(a: Sparse, b: Sparse) -> Sparse:
    """a [R, K] @ b [K, C], for a product that is sparse too."""
    costs = term_counts(a, b)
    runs = slices(costs, block_size(a.device, 64, cpu_bytes=1 << 30))
    return Sparse.stack([Sparse(*sparse_product(a[run], b), b.width) for run in runs])


def term_counts(a: Sparse, b: Sparse) -> Tensor:
    """How many terms each row of a @ b has: [R]."""
    return a.row_sums(b.lengths.index_select(0, a.columns))


def add(a: Sparse, b: Sparse) -> Sparse:
    """a + b, as the product of [I I] with one on top of the other."""
    rows = torch.arange(len(a) + 1, device=a.device)
    both = torch.stack([rows[:-1], rows[:-1] + len(a)], 1).flatten().int()
    return multiply(
        Sparse(2 * rows, both, a.values.new_ones(len(both)), len(both)), Sparse.stack([a, b])
    )


@fused()
def sparse_product(a: Sparse, b: Sparse) -> tuple[Tensor, Tensor, Tensor]:
    """The offsets, columns and values of a [R, K] @ b [K, C]."""
    rows, columns, left, right = meetings(a, b)
    product = Sparse.from_entries(rows, columns, left * right, (len(a), b.width))
    return product.offsets, product.columns, product.values


@fused()
def row_maxima(a: Sparse, table: Tensor) -> Tensor:
    """For each row of a [R, K], the maximum of its columns' rows in table [K, D], which is not
    negative: [R, D]."""
    return a.times(table, "max")


def meetings(a: Sparse, b: Sparse) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The row, the column and both values of every term a[r, k] * b[k, c]."""
    places, entries = spread(b.offsets[a.columns], b.lengths[a.columns])
    return a.rows[entries], b.columns[places], a.values[entries], b.values[places]
