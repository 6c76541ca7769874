"""The CUDA code without a GPU. With one, the `device` fixture runs it."""

import random
from dataclasses import replace

import pytest
import torch

import ble_torch as ble
from ble_torch.embeddings.subwords import Pieces
from ble_torch.embeddings.trainer import Trainer, Training
from ble_torch.methods.embedding import Embedding
from ble_torch.methods.fusion import GENERAL_SIGNALS, SIGNALS
from ble_torch.methods.presets import PRESETS
from ble_torch.ops import dispatch
from ble_torch.ops.bitsets import shared_bits
from ble_torch.ops.similarity import shared_sums
from ble_torch.ops.word2vec import clip_updates, learn
from tests.helpers import python, random_sparse

CPU = torch.device("cpu")
ARCHITECTURES = 75, 80, 86, 89, 90
# Every training that a method runs unless told otherwise, and the one that the benchmarks time.
DEFAULTS = {
    (replace(space.training, epochs=1, min_count=5, sample=0), space.subwords)
    for method in (*PRESETS.values(), *SIGNALS.values(), *GENERAL_SIGNALS.values())
    if isinstance(method, Embedding)
    for space in method.spaces
} | {(Training("skipgram"), False), (Training("skipgram", dim=128, window=5), False)}


@pytest.fixture
def plug_in(monkeypatch):
    """Sends the CPU's tensors down the CUDA path, as far as the launch on a stand-in card."""
    triton = pytest.importorskip("triton")
    from tests.kernels.card import Card

    def plug_in(*properties):
        monkeypatch.setattr(triton.runtime.driver, "_active", Card(*properties))
        monkeypatch.setattr(dispatch, "TRITON_DEVICE", "cpu")
        for op in learn, clip_updates, shared_bits, shared_sums:
            monkeypatch.setattr(op, "usable", {CPU: True})  # as if the first check had passed
        return triton.runtime.driver.active

    return plug_in


def launch_a_step(world, training, subwords):
    pieces = subwords and Pieces(("<ab", "abc"))
    trainer = Trainer(world.task.corpora[0], replace(training, step=10**6), pieces, CPU, 0)
    trainer._learn(0, next(trainer.feed.texts([0])), 0, 1)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_defaults_launch_and_spill_no_registers(world, plug_in, architecture, caplog):
    card = plug_in(architecture)
    from ble_kernels.cuda.bitsets import count_shared
    from ble_kernels.cuda.word2vec import learn_tile

    for training, subwords in DEFAULTS:
        launch_a_step(world, training, subwords)
    for width in 1, 64, 4096:
        bits, rows = torch.zeros(2, width, dtype=torch.int64), torch.arange(2)
        shared_bits(bits, rows, bits, rows)
    for minimum in False, True:
        shared_sums(random_sparse(9, 9, 0)[0], random_sparse(9, 9, 1)[0], minimum)
    assert "failed" not in caplog.text
    assert {x.name for x in card.loaded} == {"learn_tile", "clip_rows", "count_shared", "add_terms"}
    assert not [kernel for kernel in card.loaded if kernel.spilled]
    assert all("popc" in ptx for ptx in card.ptx(count_shared))
    for ptx in card.ptx(learn_tile):
        assert "relaxed" in ptx and ("mma." in ptx) == (architecture >= 80)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_setting_fits_in_64_kb(world, plug_in, architecture, caplog):
    """The corners of the allowed ranges, and a few points between them."""
    card, draw = plug_in(architecture), random.Random(architecture).randint
    for model in "cbow", "skipgram":
        for loss, dim, window, negative, subwords in (
            ("both", 1024, 32, 128, True),
            ("hs", 1, 1, 1, False),
            ("ns", draw(1, 1024), draw(1, 32), draw(1, 16), bool(draw(0, 1))),
        ):
            launch_a_step(world, Training(model, loss, dim, window, negative), subwords)
    assert "failed" not in caplog.text
    assert sum(kernel.name == "learn_tile" for kernel in card.loaded) == 6
    assert max(kernel.shared for kernel in card.loaded) <= 64 * 1024


def test_a_kernel_that_fails_at_its_launch_gives_way(world, plug_in, caplog, monkeypatch):
    def train():
        return ble.word2vec(world.task.corpora[0], dim=16, epochs=1, device="cpu").matrix

    with ble.settings(backend="torch"):
        expected = train()
    plug_in(86, 1024)
    monkeypatch.setattr(clip_updates, "usable", {CPU: False})
    torch.testing.assert_close(train(), expected)
    assert caplog.text.count("'learn' failed (OutOfResources: out of resource: shared memory") == 1


@pytest.mark.parametrize(
    "fault", [lambda *args: shared_bits.tensor_form(*args) + 1, lambda *_: 1 / 0]
)
def test_a_kernel_that_fails_its_first_check_is_not_used(fault, monkeypatch, caplog):
    monkeypatch.setattr(dispatch, "TRITON_DEVICE", "cpu")
    monkeypatch.setattr(shared_bits, "usable", {})
    monkeypatch.setattr(shared_bits, "kernel", lambda _: fault)
    assert shared_bits.path(CPU) == "torch"
    assert "using tensor operations" in caplog.text


def test_kernels_in_the_interpreter():
    pytest.importorskip("triton")
    done = python("-m", "tests.kernels.interpreted_run", TRITON_INTERPRET="1")
    assert done.stdout.endswith("all ran\n")


def test_the_whole_product_on_a_pretend_accelerator():
    assert python("-m", "tests.kernels.pretend_run").stdout.endswith("all ran\n")
