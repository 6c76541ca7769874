"""Splits UTF-8 text at white space and numbers its distinct chunks."""

from typing import Any

import numpy as np
from ble_kernels.cpu.jit import inline, jit
from ble_kernels.cpu.simd import address, load_word, popcount

NEWLINE, SPACE = 10, 32
ONES = 0x0101010101010101


class Numbering:
    """Gives each chunk a number in order of first sight. Number 0 is the line feed."""

    def __init__(self) -> None:
        self.seen: list[bytes] = []
        self._start(1 << 19)

    def __call__(self, text: bytes) -> tuple[np.ndarray, list[bytes]]:
        """The numbers of a text's chunks [N], and the chunks that are new."""
        while (found := self._number(text)) is None:
            self._start(4 * len(self.table))
            self._number(b"".join(self.seen))
        self.seen.append(found[1].tobytes())
        return found[0], self.seen[-1].split()

    def _start(self, slots: int) -> None:
        self.table, self.sizes = np.zeros(slots, np.int32), np.ones(2, np.int64)
        self.entries = np.empty(4 * slots, np.int64)

    def _number(self, text: bytes) -> Any:
        padded = np.frombuffer(text + bytes(8), np.uint8)
        return _number(padded, self.table, self.entries, self.sizes)


@jit
def _number(text: Any, table: Any, entries: Any, sizes: Any) -> Any:
    """The hash table points into `entries`, where a chunk's number is followed by its bytes, eight
    to a word and ending in zeros. Gives None if either has too little room."""
    ids, new = np.empty(len(text), np.int32), np.empty(len(text), np.uint8)
    known, used = sizes[0], sizes[1]
    count = at = written = 0
    while at < len(text) - 8:
        if 2 * known > len(table) or used + len(text) // 8 + 2 > len(entries):
            return None
        size, digest = _read(address(text) + at, entries, used + 1)
        if size:
            words, slot = size // 8 + 1, digest >> 32 & len(table) - 1
            while table[np.uint64(slot)] and _differ(entries, table[np.uint64(slot)], used, words):
                slot = slot + 1 & len(table) - 1
            if not table[np.uint64(slot)]:
                table[slot] = used
                entries[used], known, used = known, known + 1, used + words + 1
                for i in range(size):
                    new[written + i] = text[at + i]
                new[written + size], written = SPACE, written + size + 1
            ids[np.uint64(count)] = entries[np.uint32(table[np.uint64(slot)])]
            count += 1
        ids[np.uint64(count)] = 0
        count += int(text[np.uint64(at + size)] == NEWLINE)
        at += size + 1
    sizes[0], sizes[1] = known, used
    return ids[:count], new[:written]


@inline
def _read(start: int, entries: Any, to: int) -> tuple[int, int]:
    """Copy the chunk at an address into `entries`; returns its length and its digest."""
    size = digest = 0
    while True:
        word = load_word(start + size)
        ends = (word - (SPACE + 1) * ONES) & ~word & (ONES << 7)  # the lowest flags white space
        inside = ((ends & -ends) >> 7 & ONES) - 1
        word &= inside
        entries[np.uint64(to + (size >> 3))] = word
        digest = (digest ^ digest >> 29 ^ word) * 0x2545F4914F6CDD1D
        if ends:
            return size + (popcount(inside) >> 3), (digest ^ digest >> 32) * 0x2545F4914F6CDD1D
        size += 8


@inline
def _differ(entries: Any, a: int, b: int, words: int) -> bool:
    for i in range(1, words + 1):  # noqa: SIM110
        if entries[np.uint64(a + i)] != entries[np.uint64(b + i)]:
            return True
    return False


@jit
def expand(ids: np.ndarray, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Replace each of ids [N] by values[starts[id] : starts[id + 1]]."""
    size = 0
    for chunk in ids:
        size += starts[chunk + 1] - starts[chunk]
    out = np.empty(size, values.dtype)
    size = 0
    for chunk in ids:
        for i in range(starts[chunk], starts[chunk + 1]):
            out[size] = values[i]
            size += 1
    return out
