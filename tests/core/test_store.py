import json
import shutil
import signal
from pathlib import Path

import pytest
import torch

import ble_torch as ble
from ble_torch.core import store
from tests.helpers import ROOT, counts, from_text, python, sentences

STORED = ROOT / "tests/stored"
TRAIN = "train corpus --dim 64 --epochs 4 --deterministic --checkpoint saved -o out.vec"
# Runs a command line, with a fault that strikes when a function is called for the n-th time.
FAULT = """
import os, pkgutil, resource, signal, sys
from ble_torch.cli import main
from ble_torch.core import shards
shards.JOB_BYTES = 1
fault, owner, name, left = sys.argv[1:5]
owner, left = pkgutil.resolve_name(owner), int(left)
original = getattr(owner, name)
def faulty(*args, **kwargs):
    global left
    if not (left := left - 1):
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # writes fail, as on a full disk
    return original(*args, **kwargs)
setattr(owner, name, faulty)
del sys.argv[1:5]
main()
"""


def break_off(fault, where, line):
    done = python("-c", FAULT, fault, *where, *line.split(), check=False)
    assert done.returncode == (-signal.SIGKILL if fault == "kill" else 2), done.stderr
    assert "Traceback" not in done.stderr


def test_what_version_1_stored_still_opens():
    corpus = ble.Corpus.load(STORED / "corpus-1")
    assert sentences(corpus) == [["pale", "tourner"], ["vent", "pousse", "pale"]]
    model = ble.nn.BilingualEmbedding.load(STORED / "model-1")
    assert model.translate("vent")["vent"][0].target == "wind"
    shutil.copytree(STORED / "checkpoint-1", "checkpoint")
    epochs = []
    resumed = ble.word2vec(
        corpus,
        dim=4,
        epochs=2,
        min_count=1,
        sample=0,
        checkpoint="checkpoint",
        device="cpu",
        on_epoch=lambda n, _: epochs.append(n),
    )
    assert epochs == [2] and all(resumed.losses)


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_prepare_resumes(world, fault, cli, monkeypatch):
    files = f"{world.folder}/*source.txt {world.folder}/target.txt"
    cli(f"prepare {files} --pretokenized -o unbroken")
    old = counts(from_text("pale", path="corpus"))
    line = f"prepare {files} --pretokenized --threads 1 -o corpus"
    break_off(fault, ("ble_torch.core.shards", "scan_texts", 3), line)
    assert counts(ble.Corpus.load("corpus")) == old

    scans, scan = [], ble.core.shards.scan_texts
    monkeypatch.setattr("ble_torch.core.shards.JOB_BYTES", 1)
    monkeypatch.setattr("ble_torch.core.shards.scan_texts", lambda *args: scans.append(scan(*args)))
    cli(line)
    assert len(scans) == 1
    assert sentences(ble.Corpus.load("corpus")) == sentences(ble.Corpus.load("unbroken"))
    assert not Path("corpus.ble-partial").exists()


@pytest.mark.parametrize(
    ("fault", "where"),
    [
        ("kill", ("ble_torch.embeddings.trainer:Trainer", "_learn", 2)),
        ("full", ("ble_torch.core.store", "save_tensors", 2)),
    ],
)
def test_training_resumes_as_if_never_stopped(world, fault, where, cli):
    cli(f"prepare {world.folder}/source.txt --pretokenized -o corpus")
    cli(TRAIN.replace("saved", "whole").replace("out.vec", "unbroken.vec"))
    break_off(fault, where, TRAIN)
    assert not Path("out.vec").exists()
    assert "resuming after 1.00 epochs" in cli(TRAIN).err
    assert Path("out.vec").read_bytes() == Path("unbroken.vec").read_bytes()
    whole, resumed = (
        store.load_tensors(store.read(name, "checkpoint")[0]) for name in ("whole", "saved")
    )
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    assert "another corpus or other settings" in cli(TRAIN + " --window 3", status=2).err


def test_damaged_half_written_and_newer_things_are_refused():
    from_text("pale rotor", path="good")
    meta = json.loads(Path("good/meta.json").read_text())
    changes = {
        "tokens.i32 was changed": lambda: Path("bad", meta["data"], "tokens.i32").write_bytes(
            bytes(8)
        ),
        "half-written": lambda: Path("bad/meta.json").unlink(),
        "newer": lambda: Path("bad/meta.json").write_text(json.dumps(meta | {"version": 99})),
        "meta.json was changed": lambda: Path("bad/meta.json").write_text(
            json.dumps(meta | {"analyser": "en"})
        ),
        "holds a model": lambda: Path("bad/meta.json").write_text(
            json.dumps(meta | {"format": "model"})
        ),
    }
    for message, change in changes.items():
        shutil.copytree("good", "bad", dirs_exist_ok=True)
        change()
        with pytest.raises(ble.InputError, match=message):
            ble.Corpus.build("bad", "fr")


def test_changed_input_is_prepared_again_and_other_folders_are_safe():
    from_text("pale", path="corpus")
    assert counts(from_text("rotor vent", path="corpus")) == {"rotor": 1, "vent": 1}
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("precious")
    with pytest.raises(ble.InputError, match="not written by ble-torch"):
        from_text("pale", path="mine")
