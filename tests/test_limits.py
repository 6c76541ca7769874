import os
from pathlib import Path

import pytest
import torch

import ble_torch as ble
from ble_torch import limits
from ble_torch.ops import runtime

MB = 1 << 20
CONTAINERS = {
    "version 2": {
        "self": "0::/\n",
        "cpu.max": "250000 100000",
        "memory.max": 900 * MB,
        "memory.current": 700 * MB,
        "memory.stat": f"anon {400 * MB}\ninactive_file {200 * MB}\nactive_file {100 * MB}\n",
    },
    "version 2, on the job above this step": {
        "self": "0::/job/step\n",
        "job/cpu.max": "300000 100000",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": 600 * MB,
        "job/memory.current": 100 * MB,
        "job/step/memory.max": "max",
    },
    "version 1, whose own folder is mounted as the root": {
        "self": "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n2:pids:/\n",
        "cpu,cpuacct/cpu.cfs_quota_us": 300000,
        "cpu,cpuacct/cpu.cfs_period_us": 100000,
        "memory/memory.limit_in_bytes": 800 * MB,
        "memory/memory.usage_in_bytes": 400 * MB,
        "memory/memory.stat": f"total_inactive_file {100 * MB}\n",
    },
}


@pytest.fixture
def host(monkeypatch):
    """64 cores, with the given control group files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(limits, "MEMBERSHIP", Path("self"))
    monkeypatch.setattr(limits, "CGROUPS", Path())
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(f"{text}")

    limits._memory_limits.cache_clear()
    yield write
    limits._memory_limits.cache_clear()


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_containers_limits_hold(host, container):
    host(CONTAINERS[container])
    assert limits.cores() == 3
    assert runtime.budget(torch.device("cpu")) == 400 * MB


def test_without_limits_the_host_is_used(host):
    host({"self": "1:cpu:/\n", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000})
    assert limits.cores() == 64 and limits.free_memory() > 500 * MB


@pytest.mark.parametrize("memory", [{"MEM_PER_NODE": 3000}, {"MEM_PER_CPU": 500}], ids=str)
def test_slurms_limits_hold_where_it_does_not_enforce_them(host, monkeypatch, memory):
    for name, value in ({"CPUS_PER_TASK": 3, "CPUS_ON_NODE": 6} | memory).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: type("", (), {"rss": 2500 * MB}))
    assert (limits.cores(), limits.free_memory()) == (3, 500 * MB)


def test_the_command_line_keeps_to_the_cores_it_may_use(host, cli):
    host({"self": "0::/\n", "cpu.max": "100000 100000", "sets.dat": "1 2\n"})
    torch.set_num_threads(4)
    cli("mine sets.dat --min-support 1")
    assert torch.get_num_threads() == 1


def test_deterministic_blocks_do_not_follow_free_memory(monkeypatch):
    def sizes():
        for free in 100 * MB, 101 * MB:
            monkeypatch.setattr(runtime, "free_memory", lambda free=free: free)
            yield runtime.block_size(torch.device("cpu"), 8)

    assert len(set(sizes())) == 2
    with ble.settings(deterministic=True):
        assert len(set(sizes())) == 1
