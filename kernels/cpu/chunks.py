"""Splits UTF-8 text at white space and numbers its distinct chunks."""

import numpy as np
from ble_kernels.cpu.jit import jit

NEWLINE, SPACE = 10, 32


def number_chunks(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """text [bytes], ending in a line feed -> ids [chunks], and the distinct chunks' bytes.

    Spaces separate the distinct chunks. Id 0 is the line feed.
    """
    slots = 1 << 18  # which fit a processor's cache, and most blocks of text
    while not len((found := _number(text, slots))[1]):
        slots *= 4
    return found


@jit
def _number(text: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Gives up, with no bytes, if its table gets half full."""
    ids = np.empty(len(text), np.int32)
    distinct = np.empty(len(text) + 2, np.uint8)
    starts = np.empty(len(text) // 2 + 3, np.int32)
    table, mask = np.zeros(slots, np.int32), slots - 1
    distinct[0], distinct[1] = NEWLINE, SPACE
    starts[0], starts[1] = 0, 2
    known, count, at = 1, 0, 0
    while at < len(text):
        if text[np.uint64(at)] <= SPACE:
            ids[count] = 0
            count += int(text[np.uint64(at)] == NEWLINE)
            at += 1
            continue
        start, digest = at, 0
        while text[np.uint64(at)] > SPACE:
            digest = digest * 131 + np.int64(text[np.uint64(at)])
            at += 1
        slot, size = (digest * 0x2545F4914F6CDD1D >> 36) & mask, at - start
        while table[slot]:
            other = starts[table[slot]]
            if starts[table[slot] + 1] - other == size + 1:
                difference = 0
                for i in range(size):
                    difference += distinct[np.uint64(other + i)] != text[np.uint64(start + i)]
                if not difference:
                    break
            slot = (slot + 1) & mask
        if not table[slot]:
            if 2 * known > slots:
                return ids[:0], distinct[:0]
            table[slot] = known
            end = starts[known]
            for i in range(size):
                distinct[end + i] = text[start + i]
            distinct[end + size] = SPACE
            known += 1
            starts[known] = end + size + 1
        ids[count] = table[slot]
        count += 1
    return ids[:count], distinct[: starts[known] - 1]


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
