"""Sums over the columns that sparse rows share, through an inverted index (Gustavson, 1978)."""

from typing import Any

import triton
import triton.language as tl
from torch import Tensor

BLOCK = 128  # keys at a time: four for each thread of one warp


def shared_sums(queries: Any, index: Any, minimum: bool) -> Tensor:
    sums = queries.values.new_zeros(len(queries), index.width)
    if len(queries.values) and len(index.values):
        add_terms[(len(queries.values),)](
            query_rows=queries.rows,
            query_columns=queries.columns.contiguous(),
            query_values=queries.values.contiguous(),
            offsets=index.offsets,
            key_rows=index.columns,
            key_values=index.values,
            sums=sums,
            key_count=index.width,
            MINIMUM=minimum,
            BLOCK=BLOCK,
            num_warps=1,
        )
    return sums


@triton.jit(do_not_specialize=["query_rows", "query_columns", "query_values", "key_count"])
def add_terms(
    query_rows: tl.tensor, query_columns: tl.tensor, query_values: tl.tensor,
    offsets: tl.tensor, key_rows: tl.tensor, key_values: tl.tensor,
    sums: tl.tensor, key_count: tl.int64, MINIMUM: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Add one query entry's term to each key that has its column.

    query_rows, query_columns, query_values: [programs], the queries' entries.
    offsets: int64 [columns + 1], where each column's list of keys starts.
    key_rows, key_values: int32 and float32, those lists.
    sums: float32 [queries, key_count], added to atomically.
    MINIMUM: a term is the lesser of two weights, or else their product.
    BLOCK: how many of a list to take at a time.
    """
    entry = tl.program_id(0)
    column, weight = tl.load(query_columns + entry), tl.load(query_values + entry)
    row = sums + tl.load(query_rows + entry) * key_count
    start, stop = tl.load(offsets + column), tl.load(offsets + column + 1)
    while start < stop:
        places = start + tl.arange(0, BLOCK)
        keys = tl.load(key_rows + places, places < stop, 0)
        others = tl.load(key_values + places, places < stop, 0.0)
        terms = tl.minimum(weight, others) if MINIMUM else weight * others
        tl.atomic_add(row + keys, terms, places < stop, sem="relaxed")
        start += BLOCK
