"""Reads and writes rows of decimal numbers, many times faster than one `float` call each."""

from typing import Any

import numpy as np
from ble_kernels.cpu.jit import jit

POWERS = 10.0 ** np.arange(-80, 81)
NEWLINE, RETURN, SPACE, PLUS, MINUS, POINT, ZERO, E = b"\n\r +-.0e"
NOT_A_NUMBER = -1


@jit
def parse_rows(text: Any, starts: Any, out: Any, widths: Any) -> None:
    """Parse from each of starts [R] to its line's end into out [R, D].

    widths [R] gets how many numbers each line had, or NOT_A_NUMBER.
    """
    for row in range(len(starts)):
        at, count = starts[row], 0
        while count != NOT_A_NUMBER:
            while text[np.uint64(at)] == SPACE or text[np.uint64(at)] == RETURN:
                at += 1
            if text[np.uint64(at)] == NEWLINE:
                break
            negative = text[np.uint64(at)] == MINUS
            at += np.int64(negative | (text[np.uint64(at)] == PLUS))
            digits, seen, exponent, fraction = 0, 0, 0, 0
            while True:
                digit = np.int64(text[np.uint64(at)]) - ZERO
                if 0 <= digit <= 9:
                    room = digits < 10**17
                    digits = 10 * digits + digit if room else digits
                    exponent += 1 - np.int64(room) - fraction
                    seen += 1
                elif digit == POINT - ZERO and not fraction:
                    fraction = 1
                else:
                    break
                at += 1
            if text[np.uint64(at)] | 32 == E:
                sign, power = -1 if text[at + 1] == MINUS else 1, 0
                at += 2 if text[at + 1] == MINUS or text[at + 1] == PLUS else 1
                while ZERO <= text[at] <= ZERO + 9:
                    power, at = min(1000, 10 * power + np.int64(text[at]) - ZERO), at + 1
                exponent += sign * power
            value = digits * POWERS[80 + min(80, max(-80, exponent))]
            if not seen or text[np.uint64(at)] > SPACE or value > 3.4e38:
                count = NOT_A_NUMBER
                break
            if count < out.shape[1]:
                out[row, count] = value * (1 - 2 * np.int64(negative))
            count += 1
        widths[row] = count


@jit
def format_rows(matrix: Any, out: Any) -> int:
    """Write matrix [R, D] to `out`, in the nine digits that restore a float32; returns bytes."""
    at = 0
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            value = np.float64(matrix[row, column])
            out[at], out[at + 1] = SPACE, MINUS
            at += 1 + np.int64(value < 0)
            places = 8
            while abs(value) * POWERS[80 + places] < 1e8 and places < 17:
                places += 1
            while abs(value) * POWERS[80 + places] >= 1e9:
                places -= 1
            digits = np.uint64(abs(value) * POWERS[80 + places] + 0.5)
            zeros, places = max(0, -places), max(0, places)
            size = max(places + 1, 9 + np.int64(digits >= 10**9))
            at += size + 1
            for i in range(size + 1):
                if i == places:
                    out[at - 1 - i] = POINT
                else:
                    out[at - 1 - i] = ZERO + np.int64(digits % np.uint64(10))
                    digits //= np.uint64(10)
            while out[at - 1] == ZERO:
                at -= 1
            at -= np.int64(out[at - 1] == POINT)
            if zeros:
                out[at], out[at + 1], out[at + 2] = E, ZERO + zeros // 10, ZERO + zeros % 10
                at += 3
        out[at] = NEWLINE
        at += 1
    return at
