"""Comparing nodes of a taxonomy through their common ancestors."""

import torch
from torch import Tensor

from ble_torch.ops.sparse import Sparse

NO_ANCESTOR = -(1 << 30)


def best_common_ancestor(a: Sparse, b: Sparse) -> Tensor:
    """The greatest a[i, n] + b[j, n] over the nodes n that both rows have: int32 [A, B].

    Rows of `a` must come by falling length. Pairs with no common node get about NO_ANCESTOR.
    """
    table = b.values.new_full((b.width, len(b)), NO_ANCESTOR)
    table[b.columns.long(), b.rows] = b.values
    best = b.values.new_full((len(a), len(b)), NO_ANCESTOR)
    longer = len(a) - torch.bincount(a.lengths).cumsum(0)[:-1]  # rows that have a k-th entry
    for k, rows in enumerate(longer.tolist()):
        places = a.offsets[:rows] + k
        sums = table.index_select(0, a.columns[places]).add_(a.values[places, None])
        torch.maximum(best[:rows], sums, out=best[:rows])
    return best
