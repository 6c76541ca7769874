"""The cores and memory that this process may use, within a container's or Slurm's limits."""

import math
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ble_torch.messages import InputError

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Of control groups in version 2 and version 1: the limit, the usage, and its reclaimable part.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file active_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file total_active_file"),
)
_UNLIMITED = 1 << 60  # version 1 writes a larger number where version 2 writes "max"


def size(text: str | float) -> int:
    """A number of bytes or words, such as 500k, 20M or 8G."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d+)?) ?([kmgt]?)i?b?", str(text).lower())
    if not found or not float(found[1]):
        raise InputError(f"'{text}' is not a size such as 20M or 8G")
    return int(float(found[1]) * 1000 ** " kmgt".index(found[2] or " "))


def cores() -> int:
    """The least that the processor affinity, a CPU quota and Slurm allow."""
    allowed = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    allowed.append(_slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"))
    for folder in _cgroups("cpu"):
        shares = _numbers(folder / "cpu.max") or [
            *_numbers(folder / "cpu.cfs_quota_us"),
            *_numbers(folder / "cpu.cfs_period_us"),
        ]
        if len(shares) == 2:  # with no quota, only the period is a number
            allowed.append(math.ceil(shares[0] / shares[1]))
    return min(filter(None, allowed), default=1)


def free_memory() -> int:
    """The bytes that can still be taken without swapping or being killed."""
    import psutil

    free = [psutil.virtual_memory().available, *_free_in_cgroups()]
    if megabytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE"):
        free.append((megabytes << 20) - psutil.Process().memory_info().rss)
    return max(0, min(free))


def _free_in_cgroups() -> Iterator[int]:
    for folder, limit, usage, reclaimable in _memory_limits():
        # Usage counts the file cache, which a mapped corpus fills and the kernel gives back.
        stats = dict(map(str.split, _read(folder / "memory.stat").splitlines()))
        cached = sum(int(stats.get(name, 0)) for name in reclaimable.split())
        yield limit - sum(_numbers(folder / usage)) + cached


@cache
def _memory_limits() -> list[tuple[Path, int, str, str]]:
    return [
        (folder, limit, usage, reclaimable)
        for folder in _cgroups("memory")
        for name, usage, reclaimable in _MEMORY_FILES
        for limit in _numbers(folder / name)
        if limit < _UNLIMITED
    ]


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's control groups and all above them, since each one's limit holds."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from (CGROUPS / controllers / level for level in (own, *own.parents))


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdigit() else 0


def _numbers(file: Path) -> list[int]:
    return [int(word) for word in _read(file).split() if word.isdigit()]


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
