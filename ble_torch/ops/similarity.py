"""Similarities between rows, and the best few of them, without the whole matrix."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize, pad

from ble_torch.ops.dispatch import fused
from ble_torch.ops.products import meetings, term_counts
from ble_torch.ops.runtime import block_size
from ble_torch.ops.sparse import Sparse, slices

GROUP = 12


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """scores [B, V] -> the best min(k, V) and their columns, [B, k]; equal ones by column."""
    k = min(k, scores.shape[1])
    # The kernel's time grows with the square of k.
    suits = 0 < k <= 1024 and scores.dtype in (torch.float32, torch.int16)
    columns = (best_columns if suits else best_columns.tensor_form)(scores.detach(), k)
    return scores.gather(1, columns), columns


@fused()
def best_columns(scores: Tensor, k: int) -> Tensor:
    """The columns [B, k] of the best of scores [B, V], in order."""
    columns = _unordered_best(scores, k).sort().values
    return columns.gather(1, scores.gather(1, columns).argsort(descending=True, stable=True))


def _unordered_best(scores: Tensor, k: int) -> Tensor:
    """The best k lie in the k groups with the best maxima, and maxima are cheaper than a sort."""
    size, width = scores.shape
    group = min(GROUP, int((width / max(1, 2 * k)) ** 0.5))
    if group < 3:
        return scores.topk(k, sorted=False).indices
    groups = width // group
    maxima = scores[:, : groups * group].unflatten(1, (group, groups)).amax(1)
    members = torch.arange(group, device=scores.device) * groups
    columns = (_unordered_best(maxima, k)[:, None] + members[:, None]).flatten(1)
    rest = torch.arange(groups * group, width, device=scores.device).expand(size, -1)
    columns = torch.cat([columns, rest], 1)
    return columns.gather(1, scores.gather(1, columns).topk(k, sorted=False).indices)


def similarity_to(keys: Sparse, measure: str = "cosine") -> Callable[[Sparse], Tensor]:
    """Index keys [V, C] for `product`, `cosine` or `jaccard`; the result maps queries [B, C] to
    float32 [B, V]."""

    def weights(matrix: Sparse) -> Sparse:
        values = matrix.values.float()
        return matrix.with_values(values.clamp_min(0) if measure == "jaccard" else values)

    similarity = sparse_similarity(weights(keys), measure)
    return lambda queries: similarity(weights(queries))


@fused()
def sparse_similarity(keys: Sparse, measure: str) -> Callable[[Sparse], Tensor]:
    """`similarity_to`, for float32 weights that suit the measure."""
    if measure != "jaccard":  # one gather and sum, which never waits for a GPU
        scaled = Sparse.unit if measure == "cosine" else lambda matrix: matrix
        keys = scaled(keys)
        return lambda queries: keys.times(scaled(queries).dense().T.contiguous()).T
    key_sums, index = keys.row_sums(), keys.transposed()

    def jaccard(queries: Sparse) -> Tensor:
        shared = keys.values.new_zeros(len(queries), len(keys))
        for run in slices(term_counts(queries, index), block_size(keys.device, 64)):
            rows, columns, left, right = meetings(queries[run], index)
            shared[run].view(-1).index_add_(0, rows * len(keys) + columns, left.minimum(right))
        either = (queries.row_sums()[:, None] + key_sums).sub_(shared)
        return shared.div_(either.clamp_min_(1e-30))

    return jaccard


def cosine_top_k(queries: Tensor | Sparse, keys: Tensor | Sparse, k: int) -> tuple[Tensor, Tensor]:
    """queries [B, C], keys [V, C], both dense or both sparse -> cosines and key ids, [B, k]."""
    if isinstance(queries, Sparse) and isinstance(keys, Sparse):
        return _sparse_top_k(queries, keys, k, "cosine")
    assert isinstance(queries, Tensor) and isinstance(keys, Tensor), "one side is sparse"
    return nearest(normalize(queries), normalize(keys), k)


def jaccard_top_k(queries: Sparse, keys: Sparse, k: int) -> tuple[Tensor, Tensor]:
    """As `cosine_top_k`, for the sum of minima over the sum of maxima of positive weights."""
    return _sparse_top_k(queries, keys, k, "jaccard")


def csls_top_k(
    queries: Tensor, keys: Tensor, k: int, neighbours: int = 10
) -> tuple[Tensor, Tensor]:
    """As `cosine_top_k`, for twice the cosine less both rows' hubness on the other side."""
    queries, keys = normalize(queries), normalize(keys)
    # One more dimension carries the keys' penalty into the product.
    penalised = torch.cat([keys, hubness(keys, queries, neighbours)[:, None]], 1)
    scores, ids = nearest(pad(queries, (0, 1), value=-0.5), penalised, k)
    return 2 * scores - hubness(queries, keys, neighbours)[:, None], ids


def hubness(rows: Tensor, others: Tensor, neighbours: int = 10) -> Tensor:
    """The mean product of each of rows [V, C] with its nearest others [N, C]: [V]."""
    return nearest(rows, others, neighbours)[0].mean(1)


def nearest(queries: Tensor, keys: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """queries [B, C], keys [V, C] -> the greatest inner products and their key ids, [B, k]."""
    if not _worth_a_shortlist(queries, keys, k):
        return _exactly_nearest(queries, keys, k)
    # bfloat16 products are several times faster. They draw up a shortlist, which is scored again.
    size = min(
        len(queries),
        block_size(keys.device, 2 * len(keys), cpu_bytes=1 << 27),
        1 << 9 + 4 * keys.is_cuda,
    )
    rough_keys = keys.detach().bfloat16().T
    rough, found, bounds = rough_keys.new_empty(size, len(keys)), [], []
    for block in queries.split(size):
        scores = torch.mm(block.detach().bfloat16(), rough_keys, out=rough[: len(block)])
        # Positive floats compare as their bits do, and integers are compared faster.
        best, ids = top_k(scores.view(torch.int16), 2 * k + 8)
        bounds.append(best.amin(1).clamp_min(0).view(torch.bfloat16).float())
        values, places = top_k((embedding(ids, keys) @ block[:, :, None])[..., 0], k)
        found.append((values, ids.gather(1, places)))
    values, ids = _joined(found)
    # Where rounding could have kept a better key off the list, the query is answered exactly.
    errors = 3 * 2**-9 * queries.norm(dim=1) * keys.norm(dim=1).max()
    unsure = (values[:, -1] < torch.cat(bounds) + errors).nonzero()[:, 0]
    values[unsure], ids[unsure] = _exactly_nearest(queries[unsure], keys, k)
    return values, ids


def _worth_a_shortlist(queries: Tensor, keys: Tensor, k: int) -> bool:
    if keys.dtype != torch.float32 or len(queries) < 128 or len(keys) < 400 * k + 2000:
        return False
    if keys.is_cuda:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return keys.is_cpu and torch.cpu._is_avx512_bf16_supported()


def _exactly_nearest(queries: Tensor, keys: Tensor, k: int) -> tuple[Tensor, Tensor]:
    size = block_size(keys.device, 4 * len(keys), cpu_bytes=max(1 << 24, 1024 * len(keys)))
    return _joined([top_k(block @ keys.T, k) for block in queries.split(size)])


def _sparse_top_k(queries: Sparse, keys: Sparse, k: int, measure: str) -> tuple[Tensor, Tensor]:
    similarity = similarity_to(keys, measure)
    size = block_size(keys.device, 4 * sum(keys.shape), cpu_bytes=1 << 27)
    return _joined([top_k(similarity(block), k) for block in queries.split(size)])


def _joined(blocks: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    return torch.cat([block[0] for block in blocks]), torch.cat([block[1] for block in blocks])
