"""Dense top-k and CSLS, beside faiss's flat index."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from ble_torch.ops import cosine_top_k, csls_top_k


def run(bench: Bench, inputs: Inputs) -> None:
    for size, width in (5_000, 100), (20_000 if inputs.quick else 200_000, 300):
        random = torch.Generator().manual_seed(0)
        # Word vectors come in clusters, which makes near neighbours hard to tell apart.
        centres = torch.randn(size // 50, width, generator=random)
        vectors = normalize(centres.repeat(100, 1) + torch.randn(2 * size, width, generator=random))
        _case(bench, vectors[size : size + 2000], vectors[:size])


def _case(bench: Bench, queries: Tensor, keys: Tensor) -> None:
    def search(rows: np.ndarray, among: np.ndarray) -> Any:
        import faiss

        faiss.omp_set_num_threads(torch.get_num_threads())
        index = faiss.IndexFlatIP(among.shape[1])
        index.add(among)
        return index.search(rows, 10)

    def faiss_csls() -> Any:
        x, z = queries.numpy(), keys.numpy()
        hubs = search(z, x)[0].mean(1, keepdims=True)
        scores, ids = search(np.hstack([2 * x, -np.ones_like(x[:, :1])]), np.hstack([z, hubs]))
        return scores - search(x, z)[0].mean(1, keepdims=True), ids

    def same(ours: Any, theirs: Any) -> bool:
        """The same neighbours, but for those that float32 cannot order."""
        return (
            np.allclose(ours[0].cpu(), theirs[0], atol=1e-5)
            and (ours[1].cpu().numpy() == theirs[1]).mean() > 0.999
        )

    given = {device: (queries.to(device), keys.to(device)) for device in bench.devices}
    case = f"{len(queries):,} queries in {len(keys):,} x {keys.shape[1]}"
    sizes: dict[str, Any] = {"plain": False, "items": len(queries), "least_bytes": keys.nbytes}
    peer = {"faiss": lambda: search(queries.numpy(), keys.numpy())}
    bench.compare(
        "dense top-k", case, lambda device: cosine_top_k(*given[device], 10), peer, same, **sizes
    )
    bench.compare(
        "CSLS top-k",
        case,
        lambda device: csls_top_k(*given[device], 10),
        {"faiss": faiss_csls},
        same,
        **sizes,
    )
