"""Association rules between termsets, and meta-rules that group those of one word."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor

from ble_torch.messages import InputError
from ble_torch.mining.transactions import exactly
from ble_torch.ops.itemsets import Itemsets
from ble_torch.ops.products import multiply, term_counts
from ble_torch.ops.runtime import block_size
from ble_torch.ops.sparse import Sparse, slices

LIMIT = 50_000_000  # premises tried


@dataclass(frozen=True, eq=False)
class Rules:
    """Rule i is premises[i] -> the rest of closed set sets[i]. All premises have one size."""

    closed: Itemsets
    sets: Tensor  # [R]
    premises: Tensor  # [R, size]
    premise_supports: Tensor  # [R]

    def __iter__(self) -> Iterator[tuple[list[int], list[int], int, float]]:
        """Each rule's premise, conclusion, support and confidence."""
        rules = zip(self.premises.tolist(), self.closed[self.sets], self.premise_supports.tolist())
        for premise, (items, support), base in rules:
            yield premise, [item for item in items if item not in premise], support, support / base


def association_rules(
    closed: Itemsets,
    min_confidence: float = 0,
    max_support: int | None = None,
    max_premise: int | None = None,
) -> list[Rules]:
    """Every way to split a closed set in two, by size of premise.

    `closed` must not be cut at a maximum support: a premise's support is that of its most
    frequent closed superset.
    """
    lengths, device = closed.offsets.diff(), closed.items.device
    counts = {n: count for n, count in enumerate(torch.bincount(lengths).tolist()) if count}
    sizes = range(1, min(max(counts, default=0) - 1, max_premise or 1 << 30) + 1)
    tried = 0
    for size in sizes:
        tried += sum(count * math.comb(n, size) for n, count in counts.items())
        if tried > LIMIT:
            remedy = f"--max-premise {size - 1} would fit" if size > 1 else "raise --min-support"
            raise InputError(f"there are more than {LIMIT:,} possible rules; {remedy}")
    tables = []  # for each length: the sets, and their sorted items [sets, length]
    for length in counts:
        sets = (lengths == length).nonzero()[:, 0]
        tables.append((sets, closed[sets].items.view(-1, length).sort().values))
    found = []
    for size in sizes:
        owners, subsets = [], []
        for sets, items in tables:
            if choices := list(combinations(range(items.shape[1]), size)):
                owners.append(sets.repeat_interleave(len(choices)))
                subsets.append(items[:, torch.tensor(choices).to(device)].flatten(0, 1))
        sets, premises = torch.cat(owners), torch.cat(subsets)
        supports, same = closed.supports[sets], row_ids(premises)
        bases = torch.zeros_like(supports).scatter_reduce_(0, same, supports, "amax")[same]
        keep = (lengths[sets] > size) & confident(supports, bases, min_confidence)
        keep = keep if max_support is None else keep & (supports <= max_support)
        found.append(Rules(closed, sets[keep], premises[keep], bases[keep]))
    return found


def meta_rules(
    transactions: Sparse, min_support: int, max_support: int, min_confidence: float
) -> Sparse:
    """The confidence of premise -> word [V, V], for each word that a premise's rules conclude.

    A word is in some rule of a premise just when the two are frequent together, since the pair
    and its closure have the same support. So this needs no larger set, and any support will do.
    """
    vertical, blocks = transactions.transposed(), []
    costs = term_counts(vertical, transactions)
    for run in slices(costs, block_size(transactions.device, 32, cpu_bytes=1 << 29)):
        pairs = multiply(vertical[run], transactions)
        rows, supports = pairs.rows + run.start, pairs.values.long()
        bases = vertical.lengths[rows]
        keep = (supports >= min_support) & (supports <= max_support) & (rows != pairs.columns)
        keep &= confident(supports, bases, min_confidence)
        blocks.append(pairs.with_values(supports / bases).where(keep))
    return Sparse.stack(blocks)


def confident(supports: Tensor, bases: Tensor, min_confidence: float) -> Tensor:
    least = exactly(min_confidence)
    return supports * least.denominator >= bases * least.numerator


def row_ids(table: Tensor) -> Tensor:
    """Number the distinct rows of a table [N, K] of non-negative integers: [N]."""
    ids = table.new_zeros(len(table), dtype=torch.int64)
    for column in table.T:
        ids = (ids << 31 | column).unique(return_inverse=True)[1]
    return ids
