"""Everything worth knowing about a GPU, in under 8 minutes.

Each stage is a process of its own, since a fault on a GPU spoils all later work in its process.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
TEST_SECONDS = 70  # the first stages also compile the kernels
SUITE_SECONDS = {
    "main": 90,
    "tiles": 50,
    "word2vec": 60,
    "sparse": 25,
    "counting": 15,
    "dense": 20,
    "itemsets": 30,
    "semantic": 15,
    "scale": 90,
}


class Stage(NamedTuple):
    name: str
    arguments: Sequence[object]  # of Python
    seconds: float


def stages(options: Sequence[object]) -> list[Stage]:
    """The CUDA tests, then each suite with these command-line options."""
    tests = ["-m", "pytest", "-q", "-k", "cuda-", "tests/ops", "tests/embeddings"]
    return [Stage("tests", tests, TEST_SECONDS)] + [
        Stage(name, ["-m", "benchmarks", name, "--gpu", *options], seconds)
        for name, seconds in SUITE_SECONDS.items()
    ]


def run_stages(stages: Sequence[Stage]) -> dict[str, str]:
    """Run them all, and return their faults by name. Time that one leaves goes to the next."""
    faults, deadline = {}, time.monotonic()
    for stage in stages:
        print(f"== {stage.name}", flush=True)
        deadline += stage.seconds
        process = subprocess.Popen([sys.executable, *map(str, stage.arguments)], cwd=ROOT)
        try:
            if status := process.wait(deadline - time.monotonic()):
                faults[stage.name] = f"failed with status {status}"
        except subprocess.TimeoutExpired:
            faults[stage.name] = "ran out of time; its rows so far are kept"
            for member in psutil.Process(process.pid), *psutil.Process(process.pid).children(True):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
    return faults
