"""The trainer's Triton kernel in its likely tile shapes, at the step size of a long run."""

import math
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from ble_torch.embeddings.trainer import LARGEST_STEP
from ble_torch.ops.word2vec import learn

# Dimensions in a product, warps, and registers for a thread.
SHAPES = (64, 4, 168), (64, 4, 128), (32, 4, 128), (128, 4, 255), (128, 8, 128), (64, 8, 128)
TRAININGS: list[dict[str, Any]] = [
    {"model": "skipgram", "dim": 128, "window": 5},
    {"model": "cbow", "dim": 100, "window": 10},
]
EPOCHS = 10
LOSS_NOISE = 0.03


def run(bench: Bench, inputs: Inputs) -> None:
    if bench.devices[-1] == "cpu":
        print("tiles needs a GPU")
        return
    corpus = ble.Corpus.build(inputs.tokens("general"), pretokenized=True)
    bench = replace(bench, devices=bench.devices[-1:], backends=["auto"])
    for training in TRAININGS:
        case = "{}, {model}, {dim} dimensions, window {window}"
        _shapes(bench, corpus, case.format(inputs.label("general"), **training), training)


def _shapes(bench: Bench, corpus: ble.Corpus, case: str, training: dict[str, Any]) -> None:
    """A shape is timed only if its kernel runs, and ends on the loss of the tensor form."""
    from ble_kernels.cuda import word2vec as kernels

    def train(device: str) -> ble.Vectors:
        return ble.word2vec(corpus, **training, epochs=EPOCHS, step=LARGEST_STEP, device=device)

    with ble.settings(backend="torch"):
        expected = train(bench.devices[0]).losses[-1]

    def checked(device: str) -> None:
        vectors = train(device)
        if learn.path(vectors.matrix.device) != "cuda":
            raise AssertionError("the kernel gave way")
        if not math.isclose(vectors.losses[-1], expected, rel_tol=LOSS_NOISE):
            raise AssertionError(f"the loss is {vectors.losses[-1]:.3f}, not {expected:.3f}")

    for shape in map(kernels.TileShape._make, SHAPES):
        name = "block {block}, {warps} warps, {registers} registers".format(**shape._asdict())
        learn.usable.clear()  # one shape's failure says nothing of the next
        with patch.object(kernels, "tile_shape", lambda shape=shape: shape):
            bench.compare("tile shape", f"{case}, {name}", checked, items=EPOCHS * corpus.size)
