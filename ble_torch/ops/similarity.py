"""Similarities between rows, and the best few of them, without the whole matrix."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize, pad

from ble_torch.ops.dispatch import fused
from ble_torch.ops.runtime import block_size
from ble_torch.ops.scatter import add_at
from ble_torch.ops.sparse import Sparse, offsets_of

GROUP = 12
FREQUENT = 0.04  # the share of the keys from which a column is cheaper dense
TERM_BYTES = 96  # while a term of a sparse product is formed, and sorted if sums are deterministic
BFLOAT16_ROUNDING = 2**-8  # the greatest relative error: half a unit in the last of 8 bits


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
    if measure == "jaccard":
        return _jaccard_to(keys)
    scaled = Sparse.unit if measure == "cosine" else lambda matrix: matrix
    product = _product_to(scaled(keys))
    return lambda queries: product(scaled(queries))


def _jaccard_to(keys: Sparse) -> Callable[[Sparse], Tensor]:
    key_sums, index = keys.row_sums(), keys.transposed()

    def jaccard(queries: Sparse) -> Tensor:
        shared = shared_sums(queries, index, minimum=True)
        either = (queries.row_sums()[:, None] + key_sums).sub_(shared)
        return shared.div_(either.clamp_min_(1e-30))

    return jaccard


def _product_to(keys: Sparse) -> Callable[[Sparse], Tensor]:
    """A few frequent columns give most of the terms, so those alone go through a dense product."""
    uses = keys.with_values(torch.ones_like(keys.columns)).column_sums()
    frequent = (uses > FREQUENT * len(keys)).nonzero()[:, 0]
    frequent = frequent[: block_size(keys.device, 4 * len(keys), cpu_bytes=1 << 28)]
    slots = torch.full_like(uses, len(frequent))  # other columns go to a spare one
    slots[frequent] = torch.arange(len(frequent), device=keys.device, dtype=slots.dtype)

    def frequent_part(matrix: Sparse) -> Tensor:
        return replace(matrix, columns=slots[matrix.columns], width=len(frequent) + 1).dense()[
            :, :-1
        ]

    table = frequent_part(keys).T
    index = keys.where(slots[keys.columns] == len(frequent)).transposed()
    return lambda queries: shared_sums(queries, index, minimum=False).addmm_(
        frequent_part(queries), table
    )


def _shared_sums_example(shared_sums: Callable[..., Tensor], device: torch.device) -> list[Tensor]:
    weights = torch.randn(4, 300, generator=torch.Generator().manual_seed(0)).relu().to(device)
    queries, index = Sparse.from_dense(weights[:, :4]), Sparse.from_dense(weights)
    return [shared_sums(queries, index, minimum) for minimum in (False, True)]


@fused(_shared_sums_example, cpu=False, atomic=True)
def shared_sums(queries: Sparse, index: Sparse, minimum: bool) -> Tensor:
    """The sum over c of queries[b, c] * index[c, v], or of their `minimum`: [B, V].

    Only the terms in which both have an entry are formed, a bounded run of them at a time.
    """
    sums = queries.values.new_zeros(len(queries), index.width)
    firsts = index.offsets[queries.columns]
    ends = offsets_of(index.offsets[queries.columns + 1] - firsts)  # of each query entry's terms
    shifts, rows = firsts - ends[:-1], queries.rows * index.width
    total, size = int(ends[-1]), block_size(sums.device, TERM_BYTES)
    for start in range(0, total, size):
        terms = torch.arange(start, min(start + size, total), device=sums.device)
        entries = torch.repeat_interleave(
            ends.clamp(start, start + size).diff(), output_size=len(terms)
        )
        places = shifts.index_select(0, entries).add_(terms)
        own, theirs = queries.values.index_select(0, entries), index.values.index_select(0, places)
        cells = rows.index_select(0, entries).add_(index.columns.index_select(0, places))
        add_at(sums.view(-1), cells, own.minimum(theirs) if minimum else own * theirs)
    return sums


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
    # Both factors are rounded, and so is their product.
    errors = 3 * BFLOAT16_ROUNDING * queries.norm(dim=1) * keys.norm(dim=1).max()
    unsure = (values[:, -1] < torch.cat(bounds) + errors).nonzero()[:, 0]
    values[unsure], ids[unsure] = _exactly_nearest(queries[unsure], keys, k)
    return values, ids


def _worth_a_shortlist(queries: Tensor, keys: Tensor, k: int) -> bool:
    if keys.dtype != torch.float32 or len(queries) < 128 or len(keys) < 400 * k + 2000:
        return False
    if keys.is_cuda:
        return torch.cuda.get_device_capability(keys.device) >= (8, 0)
    return keys.is_cpu and torch.cpu._is_avx512_bf16_supported()


def _exactly_nearest(queries: Tensor, keys: Tensor, k: int) -> tuple[Tensor, Tensor]:
    size = block_size(keys.device, 4 * len(keys), cpu_bytes=max(1 << 24, 1024 * len(keys)))
    return _joined([top_k(block @ keys.T, k) for block in queries.split(size)])


def _sparse_top_k(queries: Sparse, keys: Sparse, k: int, measure: str) -> tuple[Tensor, Tensor]:
    similarity = similarity_to(keys, measure)
    size = block_size(keys.device, 12 * len(keys), cpu_bytes=1 << 27)
    return _joined([top_k(similarity(block), k) for block in queries.split(size)])


def _joined(blocks: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    return torch.cat([block[0] for block in blocks]), torch.cat([block[1] for block in blocks])
