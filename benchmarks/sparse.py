"""Sparse top-k: cosine beside sparse_dot_topn and similaripy, and weighted Jaccard beside scipy."""

from typing import Any

import numpy as np
import torch

from benchmarks.counting import as_scipy
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from ble_torch.core.counts import count_windows
from ble_torch.ops import Sparse, association, cosine_top_k, jaccard_top_k


def run(bench: Bench, inputs: Inputs) -> None:
    for name, k in ("software", 10), ("medical", 200), ("general", 10):
        corpus = inputs.corpus(name)
        weights = association(count_windows(corpus, corpus.vocab.cut(5), 3, torch.device("cpu")))
        keys = weights.where(weights.values > 0).unit()
        queries = keys[torch.linspace(0, len(keys) - 1, 4000).long()]
        _cosine(bench, f"{inputs.label(name)}, 4,000 queries, top {k}", queries, keys, k)
        if name != "general":
            _jaccard(
                bench,
                f"{inputs.label(name)}, 1,000 queries, top {k}",
                queries[torch.arange(0, 4000, 4)],
                keys,
                k,
            )


def _same_sums(ours: tuple[torch.Tensor, torch.Tensor], theirs: Any) -> bool:
    return np.allclose(ours[0].sum(1).cpu().numpy(), np.asarray(theirs.sum(1)).ravel(), rtol=1e-3)


def _cosine(bench: Bench, case: str, queries: Sparse, keys: Sparse, k: int) -> None:
    b: Any
    threads = torch.get_num_threads()
    a, b = (bench.has("scipy") and as_scipy(x) for x in (queries, keys))

    def sparse_dot_topn() -> Any:
        from sparse_dot_topn import sp_matmul_topn

        return sp_matmul_topn(a, b.T.tocsr(), k, n_threads=threads)

    def similaripy() -> Any:
        from similaripy import dot_product

        return dot_product(a, b.T.tocsr(), k=k, verbose=False, num_threads=threads)

    peers = {"sparse_dot_topn": sparse_dot_topn, "similaripy": similaripy}
    bench.compare(
        "sparse cosine top-k",
        case,
        lambda device: cosine_top_k(queries.to(device), keys.to(device), k),
        peers,
        _same_sums,
        items=len(queries),
        least_bytes=8 * len(queries) * len(keys),
    )


def _jaccard(bench: Bench, case: str, queries: Sparse, keys: Sparse, k: int) -> None:
    def scipy() -> np.ndarray:
        a, b = as_scipy(queries), as_scipy(keys).T.tocsr()
        sums, best = np.asarray(b.sum(0)).ravel(), []
        for row in a:
            part = b[row.indices]
            least = np.minimum(part.data, np.repeat(row.data, np.diff(part.indptr)))
            shared = np.bincount(part.indices, least, len(sums))
            best.append(
                np.partition(shared / np.maximum(row.data.sum() + sums - shared, 1e-30), -k)[-k:]
            )
        return np.array(best)

    bench.compare(
        "weighted Jaccard top-k",
        case,
        lambda device: jaccard_top_k(queries.to(device), keys.to(device), k),
        {"scipy": scipy},
        _same_sums,
        items=len(queries),
        least_bytes=8 * len(queries) * len(keys),
    )
