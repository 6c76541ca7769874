"""Closed itemsets, beside PyFIM."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch

from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from ble_torch.formats.itemsets import read_transactions
from ble_torch.ops import closed_itemsets


def run(bench: Bench, inputs: Inputs) -> None:
    if inputs.data:
        for name, support in ("chess", 1600), ("mushroom", 20), ("retail", 10), ("T10I4D100K", 20):
            _, items, offsets = read_transactions(inputs.data / "fimi" / f"{name}.dat.xz")
            _case(bench, name, items, offsets, support)
    else:
        present = np.random.default_rng(0).random((3000, 30)) < np.linspace(0.5, 0.97, 30)
        items, offsets = present.nonzero()[1], np.append(0, present.sum(1).cumsum())
        _case(bench, "generated, dense", items, offsets, 1000)
    for name, support in ("wind-energy", 4), ("medical", 10):
        part = inputs.corpus(name).parts[0]
        items, offsets = np.array(part.tokens), np.array(part.offsets())
        _case(bench, f"{inputs.label(name)} sentences", items, offsets, support)


def _case(bench: Bench, name: str, items: np.ndarray, offsets: np.ndarray, support: int) -> None:
    rows = [items[a:b].tolist() for a, b in pairwise(offsets)] + [[]]

    def pyfim() -> Any:
        import fim

        return fim.fpgrowth(rows, target="c", supp=-support, zmin=1)

    bench.compare(
        "closed itemsets",
        f"{name}, support {support}",
        lambda device: closed_itemsets(
            torch.from_numpy(items).to(device), torch.from_numpy(offsets).to(device), support
        ),
        {"fim": pyfim},
        lambda ours, theirs: (
            {tuple(s): n for s, n in ours} == {tuple(sorted(s)): n for s, n in theirs}
        ),
        plain=name in ("chess", "retail"),
    )
