"""The same commands under torchrun, with two processes on loopback."""

from pathlib import Path

import pytest

import ble_torch as ble
from tests.helpers import python

TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--nproc-per-node",
    "2",
    "--rdzv-backend",
    "c10d",
    "--rdzv-endpoint",
    "127.0.0.1:0",
    "--local-addr",
    "127.0.0.1",
]
TRAIN = "--pretokenized --dim 48 --window 4 --epochs 8 --sample 0 --deterministic"
# Runs several command lines in one process group. Each argument is a line.
SCRIPT = """
import os, sys, torch.distributed as dist
from ble_torch.cli import verbs
from ble_torch.embeddings.trainer import Trainer
dist.init_process_group("gloo")
if os.environ.get("DIE") and dist.get_rank() == 1:
    learn = Trainer._learn
    Trainer._learn = lambda t, n, *x: os._exit(9) if n > t.feed.batches else learn(t, n, *x)
for line in sys.argv[1:]:
    verbs([*line.split(), "--device", "cpu"], standalone_mode=False)
"""
# Each rank does work of its own, in the caller's group.
APART = """
import torch, torch.distributed as dist, ble_torch as ble
dist.init_process_group("gloo")
items = torch.tensor([0, 1, 0, 1, 2]) + 10 * dist.get_rank()
found = ble.ops.closed_itemsets(items, torch.tensor([0, 2, 5]), 1)
assert sorted(found) == [(items[:2].tolist(), 2), (items[2:].tolist(), 1)]
if dist.get_rank() == 0:
    assert len(ble.word2vec([["a", "b"]] * 9, epochs=1, device="cpu")) == 2
"""


def together(*lines, **environment):
    Path("script.py").write_text(SCRIPT)
    return python(
        *TORCHRUN,
        "script.py",
        *lines,
        check=not environment,
        GLOO_SOCKET_IFNAME="lo",
        **environment,
    )


@pytest.mark.skipif(not Path("/sys/class/net/lo").exists(), reason="needs Linux's loopback")
class TestTwoRanks:
    def test_results_equal_those_of_one_process(self, world, cli):
        exact = [
            f"extract {world.inputs} --method sa --no-cache -o NAME.tsv",
            f"mine {world.folder}/source.txt --pretokenized --min-support 10 -o NAME.txt",
        ]
        trains = [
            f"train {world.folder}/{side}.txt {TRAIN} -o {side}.vec"
            for side in ("source", "target")
        ]
        fusion = f"extract {world.inputs} --terms {world.folder}/gold.tsv -o fusion.tsv"
        together(*(line.replace("NAME", "two") for line in exact), *trains, fusion)
        for line in exact:
            cli(line.replace("NAME", "one") + " --device cpu")
        one, two = (ble.read_ranking(f"{name}.tsv") for name in ("one", "two"))
        assert [[c.target for c in row] for row in one.values()] == [
            [c.target for c in row] for row in two.values()
        ]
        assert sorted(Path("one.txt").read_text().split("\n")) == sorted(
            Path("two.txt").read_text().split("\n")
        )
        assert ble.evaluate(ble.read_ranking("fusion.tsv"), world.gold).map > 90

        def quality():
            model = ble.nn.BilingualEmbedding.align(
                ble.read_vectors("source.vec"),
                ble.read_vectors("target.vec"),
                world.task.dictionary,
            )
            return ble.evaluate(model.translate(world.gold.sources), world.gold).map

        shared = quality()
        for line in trains:
            cli(line)
        assert shared > quality() - 8 > 60

    def test_work_is_shared_only_when_asked_for(self):
        Path("script.py").write_text(APART)
        python(*TORCHRUN, "script.py", GLOO_SOCKET_IFNAME="lo")

    def test_a_rank_that_dies_ends_the_job_and_it_resumes(self, world):
        line = f"train {world.folder}/source.txt {TRAIN} --checkpoint saved -o out.vec"
        assert together(line, DIE="1").returncode != 0 and not Path("out.vec").exists()
        done = python(
            *TORCHRUN, "-m", "ble_torch", *line.split(), "--device", "cpu", GLOO_SOCKET_IFNAME="lo"
        )
        assert (
            "resuming after 1.00 epochs" in done.stderr and len(ble.read_vectors("out.vec")) > 300
        )


def test_no_rank_waits_for_work_that_the_first_does_alone(world, cli, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr("torch.distributed.init_process_group", None)
    for rank in 1, 0:
        monkeypatch.setenv("RANK", str(rank))
        cli(f"select {world.folder}/source.txt --pretokenized --words 1k -o chosen")
        assert Path("chosen").exists() == (rank == 0)
