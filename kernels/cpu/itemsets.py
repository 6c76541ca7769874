"""Bitset counting for closed itemsets, fused with sorting out what was counted."""

from typing import Any

import numpy as np
import torch
from ble_kernels.cpu.jit import in_threads, inline, jit
from ble_kernels.cpu.simd import popcount
from ble_kernels.cpu.sparse import arrays, fetch_rows, running_terms
from torch import Tensor


def project(own: Any, horizontal: Any, table: Any, width: int) -> Tensor:
    bits = np.zeros((len(table.columns), width), np.int64)
    matrices = [x for matrix in (own, horizontal, table) for x in arrays(matrix)[:2]]
    costs = running_terms(*matrices[:3]) + 8 * matrices[0] + 2 * width * matrices[4]

    def work(start: int, stop: int) -> None:
        _project(*matrices, bits, np.empty(table.width, np.int64), start, stop)

    in_threads(work, costs, torch.get_num_threads())
    return torch.from_numpy(bits)


def extend(
    level: Any, parents: Tensor, places: Tensor, bits: Tensor, names: Tensor, min_support: int
) -> tuple[Tensor, ...]:
    given = [x.numpy() for x in (*level[1:5], level.transactions, parents, places, bits, names)]
    costs = np.append(0, np.diff(given[2])[given[5]].cumsum())
    inherited = np.append(0, np.diff(given[0])[given[5]].cumsum())
    # A child writes at most its parent's members and list, so each thread has a range of its own.
    sizes = np.empty((4, len(parents)), np.int64)
    members, rows = np.empty(costs[-1] + inherited[-1], np.int32), np.empty(costs[-1] + 1, np.int32)
    transactions = np.empty((len(parents), bits.shape[1]), np.int64)

    def work(start: int, stop: int) -> tuple[int, ...]:
        firsts = start, costs[start] + inherited[start], costs[start]
        return *firsts, *_extend(
            *given, min_support, stop, *firsts, sizes, members, rows, transactions
        )

    threads = torch.get_num_threads() if costs[-1] * (4 + bits.shape[1]) > 200_000 else 1
    ranges = in_threads(work, costs, threads)

    def joined(array: np.ndarray, kind: int) -> np.ndarray:
        return np.concatenate([array[done[kind] : done[kind + 3]] for done in ranges])

    supports, member_counts, lengths, earlier = (joined(row, 0) for row in sizes)
    member_offsets, offsets = (np.append(0, x.cumsum()) for x in (member_counts, lengths))
    lists = offsets, joined(rows, 2), earlier, joined(transactions, 0)
    return tuple(map(torch.from_numpy, (supports, member_offsets, joined(members, 1), *lists)))


@jit
def _project(
    own_offsets: Any, own: Any, offsets: Any, items: Any, table_offsets: Any, table: Any,
    bits: Any, words: Any, start: int, stop: int,
) -> None:  # fmt: skip
    """`words` gathers 64 transactions for every item, and only the wanted items' are read."""
    for first in range(start, stop):
        rows = range(table_offsets[first], table_offsets[first + 1])
        begin, end = own_offsets[first], own_offsets[first + 1]
        for row in rows:
            words[table[row]] = 0
        for word in range((end - begin + 63) // 64 if len(rows) else 0):
            for place in range(begin + 64 * word, min(end, begin + 64 * word + 64)):
                fetch_rows(own, place, offsets, items, items)
                bit, transaction = 1 << (place - begin & 63), own[place]
                for i in range(
                    np.uint64(offsets[transaction]), np.uint64(offsets[transaction + 1])
                ):
                    words[np.uint32(items[i])] |= bit
            for row in rows:
                item = np.uint32(table[np.uint64(row)])
                bits[np.uint64(row), word], words[item] = words[item], 0


@inline
def _shared(a: Any, a_row: int, b: Any, b_row: int) -> int:
    count = 0
    for word in range(np.uint64(a.shape[1])):
        count += popcount(a[np.uint64(a_row), word] & b[np.uint64(b_row), word])
    return count


@jit
def _extend(
    old_member_offsets: Any, old_members: Any, old_offsets: Any, old_rows: Any,
    old_transactions: Any,
    parents: Any, places: Any, bits: Any, names: Any, min_support: int, stop: int,
    child: int, member: int, listed: int, sizes: Any, members: Any, rows: Any, transactions: Any,
) -> tuple[int, int, int]:  # fmt: skip
    for job in range(child, stop):
        parent, place = np.uint64(parents[job]), places[job]
        support, own = 0, np.uint64(old_rows[place])
        for word in range(np.uint64(bits.shape[1])):
            both = old_transactions[parent, word] & bits[own, word]
            transactions[np.uint64(child), word] = both
            support += popcount(both)
        # Later items first: without a frequent one, the earlier items need no list.
        last, added = listed, member
        later = listed + place - old_offsets[parent]
        end = later
        for i in range(place + 1, old_offsets[parent + np.uint64(1)]):
            row = old_rows[np.uint64(i)]
            count = _shared(transactions, child, bits, row)
            members[np.uint64(added)], rows[np.uint64(end)] = names[np.uint32(row)], row
            added += np.int64(count == support)
            end += np.int64((count >= min_support) & (count < support))
        count = 0
        for i in range(old_offsets[parent], place):
            row = old_rows[np.uint64(i)]
            count = _shared(transactions, child, bits, row)
            if count == support:
                break
            rows[np.uint64(last)] = row
            last += np.int64(count >= min_support)
        if count == support:
            continue
        last = last if end > later else listed
        for i in range(end - later):
            rows[np.uint64(last + i)] = rows[np.uint64(later + i)]
        members[added] = names[own]
        added += 1
        for i in range(old_member_offsets[parent], old_member_offsets[parent + np.uint64(1)]):
            members[np.uint64(added)] = old_members[np.uint64(i)]
            added += 1
        sizes[0, child], sizes[1, child] = support, added - member
        sizes[2, child], sizes[3, child] = last - listed + end - later, last - listed
        child, member, listed = child + 1, added, last + end - later
    return child, member, listed
