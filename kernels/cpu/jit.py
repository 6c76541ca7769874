"""Compilation and threading for the Numba kernels."""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np

T = TypeVar("T")
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def jit(function: Callable[..., Any]) -> Any:
    """Compile without the interpreter lock, keeping the machine code on disk where possible."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    # Numba finds cached code by this name, and would miss an edit to a helper in another file.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # no folder is writable
        return numba.njit(function, **options)


def inline(function: Callable[..., Any]) -> Any:
    """A helper that is compiled into its callers. It must not allocate arrays."""
    return numba.njit(function, forceinline=True, error_model="numpy", _nrt=False)


def in_threads(work: Callable[[int, int], T], costs: np.ndarray, threads: int) -> list[T]:
    """Call `work(start, stop)` on ranges of equal cost; `costs` [N + 1] is the running total.

    These are plain threads, because Numba's own pool resets torch's and breaks after a fork.
    """
    size = len(costs) - 1
    if threads == 1 or size < 2:
        return [work(0, size)]
    cuts = np.searchsorted(costs, np.linspace(costs[0], costs[-1], threads + 1)[1:-1]).tolist()
    others = _pool(threads - 1, os.getpid()).map(work, cuts, [*cuts[1:], size])
    return [work(0, cuts[0]), *others]


@lru_cache(1)
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(threads)
