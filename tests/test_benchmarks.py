from pathlib import Path

from benchmarks import gpu
from benchmarks.__main__ import SUITES
from benchmarks.harness import Bench
from benchmarks.publish import gpu_rows


def test_the_gpu_run_goes_on_after_a_failure_and_a_hang():
    last = Path("last").resolve()
    faults = gpu.run_stages(
        [
            gpu.Stage("hangs", ["-c", "import time; time.sleep(600)"], 0.1),
            gpu.Stage("crashes", ["-c", "raise SystemExit(3)"], 300),
            gpu.Stage("works", ["-c", f"open({str(last)!r}, 'w')"], 0),  # on the time left over
        ]
    )
    assert list(faults) == ["hangs", "crashes"] and last.exists()
    assert "out of time" in faults["hangs"] and "status 3" in faults["crashes"]


def test_the_gpu_run_is_given_under_8_minutes():
    assert sum(stage.seconds for stage in gpu.stages([])) < 8 * 60 - 10
    assert set(gpu.SUITE_SECONDS) <= set(SUITES)


def test_a_wrong_result_is_a_fault_and_no_row():
    rows = []
    bench = Bench(1, ["cpu"], ["auto"], rows.append)
    bench.compare("sum", "raises", lambda _: 1 / 0)
    bench.compare("sum", "wrong", lambda _: 3, {"math": lambda: 2}, int.__eq__)
    bench.compare("sum", "right", lambda _: 2, {"math": lambda: 2}, int.__eq__)
    assert [row["case"] for row in rows] == ["right"]
    assert "ZeroDivisionError" in bench.faults[0] and "disagree" in bench.faults[1]


def test_a_gpu_is_set_beside_its_own_machines_cores():
    row = {"operation": "x", "case": "y", "backend": "auto", "runs": 1, "spread": 0}
    (shown,) = gpu_rows(
        [
            row | {"machine": machine, "device": device, "median": seconds}
            for machine, device, seconds in (("G", "cpu", 6), ("G", "cuda", 2), ("CPU", "cpu", 50))
        ]
    )
    assert shown["speed-up"] == "3.0x"
