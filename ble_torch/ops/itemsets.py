"""Closed frequent itemsets, by AND and popcount on bitsets.

Items are numbered by rising support. Each closed set is reached once: from its parent, by adding
a later item and then all items that come with it, unless an earlier one is among those. So no
result has to be looked up. Under each first item, bitsets cover only that item's transactions.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.messages import InputError
from ble_torch.ops import ranks, runtime
from ble_torch.ops.bitsets import shared_bits
from ble_torch.ops.dispatch import fused
from ble_torch.ops.products import meetings, multiply, term_counts
from ble_torch.ops.sparse import Sparse, offsets_of, slices, spread

LIMIT = 10_000_000  # closed sets


@dataclass(frozen=True, eq=False)
class Itemsets:
    """Set i is items[offsets[i] : offsets[i + 1]], in no order, and has supports[i]."""

    offsets: Tensor
    items: Tensor
    supports: Tensor

    def __len__(self) -> int:
        return len(self.supports)

    def __iter__(self) -> Iterator[tuple[list[int], int]]:
        items, offsets = self.items.tolist(), self.offsets.tolist()
        return zip(
            (sorted(items[a:b]) for a, b in itertools.pairwise(offsets)), self.supports.tolist()
        )

    def __getitem__(self, sets: Tensor) -> "Itemsets":
        lengths = self.offsets.diff()[sets]
        places, _ = spread(self.offsets[sets], lengths)
        return Itemsets(offsets_of(lengths), self.items[places], self.supports[sets])


class Level(NamedTuple):
    """Closed sets, each with a list of the other items that are frequent in its transactions."""

    supports: Tensor  # [N]
    member_offsets: Tensor  # [N + 1]
    members: Tensor  # int32 items
    offsets: Tensor  # [N + 1]; a set with no later item has an empty list
    rows: Tensor  # int32 rows of the bitset table, in the order of their items
    earlier: Tensor  # [N] how many of a list come before the set's own item
    transactions: Tensor  # [N, W] bitsets; undefined where the list is empty

    @property
    def device(self) -> torch.device:
        return self.supports.device


def closed_itemsets(
    items: Tensor,
    offsets: Tensor,
    min_support: int,
    max_support: int | None = None,
    limit: int = LIMIT,
) -> Itemsets:
    """The non-empty closed sets of transactions, given as items [N] and offsets [T + 1]."""
    found, support = closed_itemsets_within(items, offsets, min_support, limit)
    if support != min_support:
        raise InputError(
            f"support {min_support} gives more than {limit:,} closed sets; "
            f"support {support} would fit, with {len(found):,}"
        )
    return found if max_support is None else found[(found.supports <= max_support).nonzero()[:, 0]]


def closed_itemsets_within(
    items: Tensor, offsets: Tensor, support: int, limit: int
) -> tuple[Itemsets, int]:
    """Raise the support by half at a time until the sets fit `limit`; returns both."""
    rising = offsets[0] == 0 and offsets[-1] == len(items) and (offsets.diff() >= 0).all()
    if not rising or (items < 0).any():
        raise InputError("items must not be negative, and offsets must rise from 0 to their number")
    if support < 1:
        raise InputError(f"the minimum support must be at least 1, not {support}")
    shape = int(items.max()) + 1 if len(items) else 1, len(offsets) - 1
    items = items.int()
    vertical = Sparse(offsets.long(), items, torch.ones_like(items), shape[0]).transposed()
    # An item that a transaction repeats now stands beside itself.
    first = pad(vertical.columns.diff() != 0, (1, 1)).index_fill_(0, vertical.offsets, True)
    vertical = vertical.where(first[: len(items)])
    while (found := _mine(vertical, support, limit)) is None:
        support = max(support + 1, min(support * 3 // 2, (support + shape[1] + 1) // 2))
    return found, support


def _mine(vertical: Sparse, min_support: int, limit: int) -> Itemsets | None:
    """All closed sets of a matrix [items, transactions], or None if there are over `limit`."""
    supports, names = vertical.lengths.sort(stable=True)
    names = names[supports >= min_support]
    vertical = vertical[names]
    blocks = [(supports[:0], supports[:0], vertical.columns[:0])]
    count = 0
    for level in _levels(vertical, min_support):
        blocks.append((level.supports, level.member_offsets.diff(), level.members))
        if (count := count + len(level.supports)) > limit:
            break
    if sum(ranks.gather(count)) > limit:
        return None
    if ranks.share()[1] > 1:
        mine = [tuple(x.cpu() for x in block) for block in blocks]
        blocks = [block for theirs in ranks.gather(mine) for block in theirs]  # type: ignore[misc]
    supports, lengths, members = (torch.cat(x).to(vertical.device) for x in zip(*blocks))
    return Itemsets(offsets_of(lengths), names.int().index_select(0, members), supports)


def _levels(vertical: Sparse, min_support: int) -> Iterator[Level]:
    """Blocks of closed sets, depth first, so that memory stays bounded."""
    horizontal, device = vertical.transposed(), vertical.device
    # First items go in groups whose bitsets have one width: a power of two of words.
    powers = ((vertical.lengths + 63) // 64).double().log2().ceil().long()
    pair_counts = term_counts(vertical, horizontal)
    costs = 64 * pair_counts + ((pair_counts // min_support).clamp_max(len(vertical)) << powers + 3)
    widths = powers.unique_consecutive(return_counts=True)[1].cumsum(0).tolist()
    size = min(ranks.gather(runtime.block_size(device, 1, cpu_bytes=1 << 29)))
    block = runtime.block_size(device, 1)
    cuts = sorted({0, *widths, *(run.stop for run in slices(costs, size))})
    rank, world = ranks.share()
    for start, stop in itertools.pairwise(cuts):
        items = torch.arange(start + rank, max(start + rank, stop), world, device=device)
        if len(items):
            level, bits, names = _roots(
                vertical[items], horizontal, items, min_support, 1 << int(powers[start])
            )
            stack = [iter([level])]
            while stack:
                if (found := next(stack[-1], None)) is None:
                    stack.pop()
                else:
                    yield found
                    stack.append(_children(found, bits, names, min_support, block))


def _roots(
    own: Sparse, horizontal: Sparse, items: Tensor, min_support: int, width: int
) -> tuple[Level, Tensor, Tensor]:
    """The closures of some items, the bitset table [R, width] under them, and its items [R]."""
    pairs = multiply(own, horizontal)
    pairs = pairs.where(pairs.values >= min_support).transposed().transposed()  # sorts each row
    owners = pairs.rows
    closed = _classify(
        owners, pairs.values, own.lengths, pairs.columns < items[owners], min_support
    )
    kept, members, listed, earlier = closed
    table = pairs.where(listed)
    runtime.require(8 * width * len(table.columns), own.device, "mining", "raise --min-support")
    level = Level(
        own.lengths[kept],
        offsets_of(pairs.row_sums(members.long())[kept]),
        pairs.columns[members],
        offsets_of(table.lengths[kept]),
        torch.arange(len(table.columns), device=own.device, dtype=torch.int32),
        earlier[kept],
        earlier.new_full((len(kept), width), -1),
    )
    return level, project(own, horizontal, table, width), table.columns


def _classify(
    owners: Tensor, counts: Tensor, supports: Tensor, before: Tensor, min_support: int
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Sort out items [E], given each one's count in its owner's transactions and whether it
    comes before the owner's own item.

    Returns the owners that are reached in the right way, which items are their members, which
    go in their lists, and how many of each list come before.
    """

    def per_owner(flags: Tensor) -> Tensor:
        return torch.zeros_like(supports).index_add_(0, owners, flags.long())

    always = counts == supports[owners]
    good = per_owner(always & before) == 0
    listed = good[owners] & ~always & (counts >= min_support)
    listed &= (per_owner(listed & ~before) > 0)[owners]
    return good.nonzero()[:, 0], always & good[owners], listed, per_owner(listed & before)


def _children(
    level: Level, bits: Tensor, names: Tensor, min_support: int, block: int
) -> Iterator[Level]:
    lengths, width = level.offsets.diff(), bits.shape[1]
    places, parents = spread(level.offsets[:-1] + level.earlier, lengths - level.earlier)
    fused_form = extend.path(level.device) == "cpu"
    costs = 8 * (lengths + width) if fused_form else lengths * (100 + 32 * width)
    for run in slices(costs.index_select(0, parents), block) if len(places) else ():
        yield Level(*extend(level, parents[run], places[run], bits, names, min_support))


@fused()
def project(own: Sparse, horizontal: Sparse, table: Sparse, width: int) -> Tensor:
    """For each entry (first item, other item) of `table`, which of the first item's transactions
    `own` hold the other: bitsets [entries, width]."""
    bits = own.offsets.new_zeros(len(table.columns), width)
    if len(bits):
        places = torch.arange(len(own.columns), device=own.device) - own.offsets[own.rows]
        firsts, others, places, _ = meetings(own.with_values(places), horizontal)
        keys, wanted = table.rows * table.width + table.columns, firsts * table.width + others
        rows = torch.searchsorted(keys, wanted).clamp_max_(len(keys) - 1)
        bits.view(-1).index_add_(
            0, rows * width + places // 64, (keys[rows] == wanted).long() << places % 64
        )
    return bits


@fused()
def extend(
    level: Level, parents: Tensor, places: Tensor, bits: Tensor, names: Tensor, min_support: int
) -> tuple[Tensor, ...]:
    """The level of children that come from adding the items at `places` of their parents' lists."""
    transactions = level.transactions[parents] & bits[level.rows[places]]
    starts, lengths = level.offsets[parents], level.offsets.diff()[parents]
    entries, owners = spread(starts, lengths)
    rows = level.rows[entries]
    counts = shared_bits(transactions, owners, bits, rows)
    supports = counts[offsets_of(lengths)[:-1] + places - starts]
    kept, added, listed, earlier = _classify(
        owners, counts, supports, entries < places[owners], min_support
    )
    inherited, heirs = spread(
        level.member_offsets[parents[kept]], level.member_offsets.diff()[parents[kept]]
    )
    holders, order = torch.cat([kept[heirs], owners[added]]).sort(stable=True)
    ends = torch.cat([kept, kept.new_full([1], len(parents))])
    return (
        supports[kept],
        torch.searchsorted(holders, ends),
        torch.cat([level.members[inherited], names[rows[added]]])[order],
        torch.searchsorted(owners[listed], ends),
        rows[listed],
        earlier[kept],
        transactions[kept],
    )
