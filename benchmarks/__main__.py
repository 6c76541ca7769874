"""Runs benchmarks, and keeps their latest results in one file."""

import importlib.metadata
import json
import os
import platform
import tempfile
from pathlib import Path
from typing import Any

import click
import psutil
import torch

from benchmarks import (
    accuracy,
    counting,
    dense,
    itemsets,
    main_job,
    papers,
    quality,
    scale,
    semantic,
    sparse,
    terms,
    tiles,
    vectors,
    verbs,
    word2vec,
)
from benchmarks.gpu import run_stages, stages
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from benchmarks.publish import publish
from ble_torch.core.store import replacing

HERE = Path(__file__).parent
OPERATIONS = {
    m.__name__.partition(".")[2]: m.run
    for m in (counting, sparse, dense, itemsets, semantic, word2vec, vectors)
}
STUDIES = {
    "main": main_job.run,
    "tiles": tiles.run,
    "scale": scale.run,
    "quality": quality.run,
    "accuracy": accuracy.run,
    "ablation": accuracy.ablation,
    "terms": terms.run,
    "papers": papers.run,
    "selection": accuracy.selection,
}
SUITES = OPERATIONS | {"verbs": verbs.run} | STUDIES
PACKAGES = "faiss-cpu gensim nltk numba numpy pyfim scipy similaripy sparse-dot-topn torch triton"
IDENTITY = "operation", "case", "variant", "device", "backend"  # a new row replaces one with these


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SUITES)))
@click.option(
    "--data",
    envvar="BLE_DATA",
    type=Path,
    help="The evaluation data; without it, text is generated.",
)
@click.option("--quick", is_flag=True, help="Small generated inputs, and one timed run of each.")
@click.option(
    "--gpu",
    is_flag=True,
    help="The CUDA tests, the main job, tile shapes, the operations and a billion words.",
)
@click.option("--threads", type=int)
@click.option("--scratch", type=Path, help="Keep inputs here.  [default: a temporary folder]")
@click.option("--results", type=Path, help="[default: benchmarks/results.json; with --quick, none]")
@click.option(
    "--docs", is_flag=True, help="Only rewrite the docs' tables and chart from the results."
)
def main(
    names: tuple[str, ...],
    data: Path | None,
    quick: bool,
    gpu: bool,
    threads: int | None,
    scratch: Path | None,
    results: Path | None,
    docs: bool,
) -> None:
    """Time the named suites; by default, every operation and verb."""
    path = results or (None if quick else HERE / "results.json")
    kept: dict[str, Any] = {"machines": {}, "rows": []}
    if path and path.exists():
        kept = json.loads(path.read_text("utf-8"))
    if docs:
        return publish(kept)
    if threads:
        torch.set_num_threads(threads)
        os.environ["OMP_NUM_THREADS"] = str(threads)  # for the verbs' processes
    devices = ["cpu"] + ["cuda"] * torch.cuda.is_available()
    if gpu and "cuda" not in devices:
        raise click.UsageError("there is no GPU here")
    cleanup = click.get_current_context().with_resource
    scratch = scratch or Path(cleanup(tempfile.TemporaryDirectory()))
    scratch.mkdir(parents=True, exist_ok=True)
    if gpu and not names:
        paths = {"data": data, "results": path, "scratch": scratch}
        options = [f"--{name}={value.resolve()}" for name, value in paths.items() if value]
        options += ["--quick"] * quick + [f"--threads={threads}"] * bool(threads)
        return _end([f"{name} {fault}" for name, fault in run_stages(stages(options)).items()])
    machine = torch.cuda.get_device_name() if "cuda" in devices else "CPU"
    kept["machines"][machine] = _machine()

    def save(row: dict[str, Any]) -> None:
        shown = *IDENTITY, "scores", "median", "per_second", "peer", "speedup", "peak_mb"
        print(*(row[name] for name in shown if name in row), sep=" | ", flush=True)
        rows = [*kept["rows"], row | {"machine": machine}]
        kept["rows"] = list({_identity(x): x for x in rows}.values())
        if path:
            lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in kept["rows"])
            text = f'{{"machines": {json.dumps(kept["machines"])},\n"rows": [\n{lines}\n]}}\n'
            with replacing(path) as temporary:  # a stage that runs out of time is killed
                temporary.write_text(text, "utf-8")

    bench = Bench(1 if quick else 3, devices, ["auto", "torch"], save, patience=2 if gpu else 8)
    if gpu:  # CPU peers would take most of the time
        bench.absent |= {"gensim", "nltk"}
    inputs = Inputs(None if quick else data, scratch, quick)
    for name in names or [*OPERATIONS, "verbs"]:
        SUITES[name](bench, inputs)
    _end(bench.faults)


def _end(faults: list[str]) -> None:
    if faults:
        raise click.ClickException("\n".join(faults))


def _identity(row: dict[str, Any]) -> tuple[object, ...]:
    """A timing belongs to its machine; other figures hold anywhere."""
    return *map(row.get, IDENTITY), "median" in row and row["machine"]


def _machine() -> dict[str, Any]:
    found = {x.name.replace("_", "-"): x.version for x in importlib.metadata.distributions()}
    versions = [f"{name} {found[name]}" for name in PACKAGES.split() if name in found]
    features = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    processor = features.partition("model name\t: ")[2].partition("\n")[0] or platform.processor()
    return {
        "processor": processor + ", AVX-512 with bf16" * ("avx512_bf16" in features),
        "threads": torch.get_num_threads(),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "versions": ", ".join([f"Python {platform.python_version()}", *versions]),
    }


if __name__ == "__main__":
    main()
