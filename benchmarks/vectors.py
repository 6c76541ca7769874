"""Loading a text vector file, beside gensim."""

from typing import Any

import numpy as np
import torch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs


def run(bench: Bench, inputs: Inputs) -> None:
    size, path = 20_000 if inputs.quick else 200_000, inputs.scratch / "random.vec"
    matrix = torch.randn(size, 300, generator=torch.Generator().manual_seed(0))
    ble.write(ble.Vectors(ble.Vocab.from_terms([f"w{i}" for i in range(size)]), matrix), path)

    def gensim() -> Any:
        from gensim.models import KeyedVectors

        return KeyedVectors.load_word2vec_format(str(path)).vectors

    bench.compare(
        "loading vectors",
        f"{size:,} x 300, text",
        lambda device: ble.read_vectors(path).dense.to(device),
        {"gensim": gensim},
        lambda ours, theirs: np.array_equal(ours.cpu(), theirs),
        plain=False,
    )
    path.unlink()
