"""Times an operation beside its peers, once their results are known to agree."""

import gc
import importlib.util
import statistics
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import psutil
import torch

import ble_torch as ble

Work = Callable[[], Any]


@dataclass
class Bench:
    """Collects rows of results. An operation's `ours` gets the device to run on."""

    repeats: int
    devices: list[str]
    backends: list[str]
    save: Callable[[dict[str, Any]], None]
    patience: float = 8  # seconds after which a side is not run again
    absent: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)  # cases that failed, and so have no row

    def has(self, peer: str) -> bool:
        if importlib.util.find_spec(peer) is None and peer not in self.absent:
            print(f"{peer} is not installed, so it is skipped")
            self.absent.add(peer)
        return peer not in self.absent

    def score(self, study: str, case: str, variant: str, scores: dict[str, Any]) -> None:
        """Keep a row of figures that are not timings."""
        rounded = {name: round(x, 3) if isinstance(x, float) else x for name, x in scores.items()}
        self.save({"operation": study, "case": case, "variant": variant, "scores": rounded})

    def compare(
        self,
        operation: str,
        case: str,
        ours: Callable[[str], Any],
        peers: Mapping[str, Work] | None = None,
        agree: Callable[[Any, Any], object] | None = None,
        *,
        plain: bool = True,
        items: int | None = None,
        least_bytes: int | None = None,
    ) -> None:
        """`peers` go by the module that they need, and `agree(ours, theirs)` must be true.

        `plain` also times the tensor form. `items` gives a rate, and `least_bytes` the time that
        a GPU's memory bandwidth allows.
        """
        theirs = {
            name: self._measure(work) for name, work in (peers or {}).items() if self.has(name)
        }
        fastest = min(theirs, key=lambda name: theirs[name][1]["median"], default=None)
        for device in self.devices:
            # Beside a GPU, the CPU is only there to be beaten at its best.
            slow_too = device != "cpu" or (plain and self.devices == ["cpu"])
            for backend in self.backends if slow_too else ["auto"]:
                try:
                    with ble.settings(backend=backend):
                        result, ours_time = self._measure(partial(ours, device))
                    for name, (expected, _) in theirs.items():
                        if not agree or not agree(result, expected):
                            raise AssertionError(f"we and {name} disagree")
                except Exception as error:
                    traceback.print_exc()
                    self.faults.append(f"{operation}, {case}, {device} {backend}: {error!r}")
                    continue
                row: dict[str, Any] = {
                    "operation": operation,
                    "case": case,
                    "device": device,
                    "backend": backend,
                    **ours_time,
                }
                row["peers"] = {name: timing for name, (_, timing) in theirs.items()}
                if fastest:
                    row |= {
                        "peer": fastest,
                        "speedup": round(theirs[fastest][1]["median"] / row["median"], 2),
                    }
                if items:
                    row["per_second"] = round(items / row["median"])
                if least_bytes and device != "cpu":
                    row["bandwidth_floor"] = least_bytes / self._bandwidth(device)
                self.save(row)

    def _measure(self, work: Work) -> tuple[Any, dict[str, float]]:
        """The first run also compiles and warms caches, so it counts only if it was long."""
        times: list[float] = []
        with peak_memory() as peak:
            while len(times) <= self.repeats and sum(times) < self.patience:
                result = None
                gc.collect()
                start = time.perf_counter()
                result = work()
                if torch.cuda.is_initialized():
                    torch.cuda.synchronize()
                times.append(time.perf_counter() - start)
        times = times[1:] or times
        median, spread = (
            float(f"{x:.4g}") for x in (statistics.median(times), max(times) - min(times))
        )
        return result, {"median": median, "spread": spread, "runs": len(times), **peak}

    def _bandwidth(self, device: str) -> float:
        block = torch.empty(1 << 30, dtype=torch.uint8, device=device)
        return 2 * len(block) / self._measure(block.clone)[1]["median"]


@contextmanager
def peak_memory() -> Iterator[dict[str, float]]:
    """How many megabytes this process and its children gain at most, sampled every 50 ms."""
    me, done, peak = psutil.Process(), threading.Event(), {"peak_mb": 0.0}
    before = me.memory_info().rss
    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.Error):
                now = sum(
                    process.memory_info().rss for process in (me, *me.children(recursive=True))
                )
                peak["peak_mb"] = max(peak["peak_mb"], round((now - before) / 1e6))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
    if torch.cuda.is_initialized():
        peak["peak_gpu_mb"] = round(torch.cuda.max_memory_allocated() / 1e6)
