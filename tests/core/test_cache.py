"""A result is used again exactly when nothing that could change it has changed."""

import errno
import shutil
from pathlib import Path

import pytest
import torch

import ble_torch as ble
from ble_torch.core import keys, store
from ble_torch.ops import dispatch
from tests.helpers import python


def new_task(world, **options):
    return ble.Task(*world.task.corpora, world.task.dictionary, **options)


def trains(task, method="cbow:epochs=1"):
    before = dispatch.calls.copy()
    ble.extract(task, ["x"], method, explain=False)
    return any(name == "learn" for name, _ in dispatch.calls - before)


def test_settings_are_inputs_in_memory_and_on_disk(world):
    task = new_task(world, cache="cache")
    assert trains(task) and not trains(task) and not trains(new_task(world, cache="cache"))
    for changes in {"deterministic": True}, {"backend": "torch"}:
        with ble.settings(**changes):
            assert trains(task) and not trains(task)
    assert trains(task.but(seed=1)) and trains(task, "cbow:epochs=2")
    assert not trains(task.without(world.task.dictionary.sources[:5]))


def test_more_rounds_after_fewer_give_what_a_fresh_task_gives(world):
    def scores(task, rounds):
        method = f"fusion:rounds={rounds},without=subword+cbow+relatives"
        with ble.settings(deterministic=True):
            return dict(ble.extract(task, terms, method, top=5, explain=False))

    terms = [*world.gold.sources, " ".join(world.languages.sentences(0, 40_000)[0].split()[:2])]
    task = new_task(world)
    assert scores(task, 1) != scores(task, 3) == scores(new_task(world), 3)


def test_every_part_of_a_task_is_in_its_key(world):
    task = world.task
    others = [task.beside(), task.asking(["new"]), task.without(task.dictionary.sources[:1])]
    others += [task.but(min_count=9), task.but(seed=1), task.but(added_later=1)]
    assert len({x.fingerprint for x in (task, *others)}) == 1 + len(others)
    assert task.but(cache="elsewhere").fingerprint == task.fingerprint


def test_what_a_key_cannot_see_is_refused(world):
    hidden = torch.ones(1)
    with pytest.raises(TypeError, match="not arguments"):
        world.task.once(lambda: hidden)
    with pytest.raises(TypeError, match="cannot be part"):
        keys.digest(object())
    zeros = torch.zeros(5000)
    assert keys.digest(zeros) != keys.digest(zeros.index_fill(0, torch.tensor(2500), 1))


def test_an_edited_kernel_changes_every_key():
    import ble_kernels.cpu

    shutil.copytree(Path(ble_kernels.cpu.__file__).parents[1], "ble_kernels")
    Path("ble_kernels/__init__.py").touch()
    script = "from ble_torch.core.keys import code_key; print(code_key())"
    first = python("-c", script).stdout
    with Path("ble_kernels/cpu/logistic.py").open("a") as file:
        file.write("ROWS = 4\n")
    assert python("-c", script).stdout != first


def test_a_run_goes_on_when_the_cache_is_full(world, cli, monkeypatch):
    def checksum(file, sync=False, real=store._checksum):
        if Path("full").resolve() in file.resolve().parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(file, sync)

    monkeypatch.setattr(store, "_checksum", checksum)
    terms = world.folder / "gold.tsv"
    printed = cli(f"extract {world.inputs} --terms {terms} --method cbow --cache full -q -o a.tsv")
    assert "full: the cache cannot be written (No space left on device)" in printed.err
    assert ble.evaluate(ble.read_ranking("a.tsv"), world.gold).map > 50
