"""Co-occurrence counting, beside scipy.sparse."""

from typing import Any

import numpy as np
import torch

from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from ble_torch.ops import Sparse, cooccurrence


def as_scipy(matrix: Sparse) -> Any:
    from scipy.sparse import csr_matrix

    arrays = (x.cpu().numpy().copy() for x in (matrix.values, matrix.columns, matrix.offsets))
    return csr_matrix(tuple(arrays), matrix.shape)


def run(bench: Bench, inputs: Inputs) -> None:
    for name, window in ("software", 3), ("general", 3), ("medical", 10):
        _case(bench, inputs, name, window)


def _case(bench: Bench, inputs: Inputs, name: str, window: int) -> None:
    part = inputs.corpus(name).parts[0]
    tokens, offsets, size = np.array(part.tokens), np.array(part.offsets()), len(part.vocab)
    given = {
        device: [torch.from_numpy(x).to(device) for x in (tokens, offsets)]
        for device in bench.devices
    }

    def scipy() -> Any:
        from scipy.sparse import coo_matrix

        sentences = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
        pairs = [
            (tokens[:-d], tokens[d:], sentences[:-d] == sentences[d:]) for d in range(1, window + 1)
        ]
        rows, columns = (np.concatenate([pair[side][pair[2]] for pair in pairs]) for side in (0, 1))
        half = coo_matrix((np.ones(len(rows), np.int64), (rows, columns)), (size, size)).tocsr()
        return half + half.T

    bench.compare(
        "co-occurrence",
        f"{inputs.label(name)}, window {window}",
        lambda device: cooccurrence(given[device][0], given[device][1], size, window),
        {"scipy": scipy},
        lambda ours, theirs: (as_scipy(ours) != theirs).nnz == 0,
        items=len(tokens),
        least_bytes=8 * window * len(tokens),
    )
