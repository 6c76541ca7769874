import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close

import ble_torch as ble
from ble_torch import ops
from ble_torch.ops import similarity
from ble_torch.ops.products import multiply
from tests.helpers import Allocations, random_sparse


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def check(found, matrix, k):
    assert found[0].device == matrix.device
    assert_close(found[0], matrix.topk(min(k, matrix.shape[1])).values)
    assert_close(matrix.gather(1, found[1]), found[0])


@pytest.mark.parametrize("seed", range(3))
def test_sparse_algebra_equals_dense(device, seed):
    (a, x), (b, z) = random_sparse(17, 40, seed, device), random_sparse(40, 23, seed + 9, device)
    rows = torch.tensor([3, 1, 3], device=device)
    assert_close(multiply(a, b).dense(), x @ z)
    assert_close(a.transposed().dense(), x.T)
    assert_close(a[rows].dense() + a[2:5].dense(), x[rows] + x[2:5])
    assert_close(a.unit().dense(), normalize(x))


@pytest.mark.parametrize(("width", "k"), [(5, 200), (1003, 1), (70_001, 7)])
def test_top_k(device, width, k):
    scores = randn(4, width).to(device)
    check(similarity.top_k(scores, k), scores, k)


@pytest.mark.parametrize("k", [1, 40, 1500])
def test_top_k_among_ties_and_infinities(device, k):
    scores = randn(5, 3000).round().to(device)
    scores[0], scores[1, 7:], scores[2, ::64] = 0, -torch.inf, 9
    values, columns = similarity.top_k(scores, k)
    check((values, columns), scores, k)
    assert (columns.diff()[values.diff().nan_to_num() == 0] > 0).all()


@pytest.mark.parametrize("size", [1, 129, 70_000])
def test_sparse_products_over_rare_and_frequent_columns(device, size):
    x, z = (randn(n, 20) * (randn(n, 20, seed=1) > torch.arange(20) / 6) for n in (9, size))
    queries, keys = (ops.Sparse.from_dense(side.to(device)) for side in (x, z))
    assert_close(similarity.similarity_to(keys, "product")(queries).cpu(), x @ z.T)
    assert_close(keys.transposed().dense().cpu(), z.T)


def test_sparse_cosine_and_jaccard(device):
    (a, x), (b, z) = random_sparse(30, 200, 0, device), random_sparse(300, 200, 1, device)
    check(ops.cosine_top_k(a, b, 5), normalize(x) @ normalize(z).T, 5)
    x, z = x.clamp_min(0)[:, None], z.clamp_min(0)
    check(ops.jaccard_top_k(a, b, 5), (x.minimum(z).sum(2) / x.maximum(z).sum(2)).nan_to_num(), 5)


@pytest.mark.parametrize("measure", ["cosine", "jaccard"])
def test_sparse_similarity_stays_sparse_and_within_the_budget(device, measure):
    """Dense, these queries would take 1.2 GB, and all their terms at once far more than 2 MB."""
    rows = torch.arange(300).repeat_interleave(40)
    columns = (1000 * randn(len(rows)).abs().pow(3).long() + rows % 2).clamp_max(999_999)
    matrix = ops.Sparse.from_entries(rows, columns, randn(len(rows)).abs(), (300, 10**6))
    given, budget = matrix.to(device), 2_000_000
    with ble.settings(backend="torch" if device.type == "cpu" else "auto", memory=budget):
        score = similarity.similarity_to(given, measure)
        with Allocations() as allocations:
            found = score(given)
    assert found.nbytes < allocations.peak < budget
    assert_close(found.cpu(), similarity.similarity_to(matrix, measure)(matrix))


def test_the_shortlist_allows_for_the_worst_rounding(device, monkeypatch):
    """In bfloat16 all of these are 1, so the best key, which comes last, is not on the list."""
    monkeypatch.setattr(similarity, "_worth_a_shortlist", lambda *_: True)
    query = 1 + 2**-7 * torch.tensor([[0.49]], device=device)
    keys = 1 + 2**-7 * torch.tensor([0.4, *[0] * 30, 0.49], device=device)[:, None]
    assert int(similarity.nearest(query, keys, 1)[1]) == 31


@pytest.mark.parametrize("shortlist", [False, True])
@pytest.mark.parametrize("spread", [1, 0.03], ids=["apart", "too close for bfloat16"])
def test_dense_cosine_and_csls(device, shortlist, spread, monkeypatch):
    monkeypatch.setattr(similarity, "_worth_a_shortlist", lambda *_: shortlist)
    x, z = ((1 - spread + spread * randn(n, 24, seed=n)).to(device) for n in (50, 700))
    cosines = normalize(x) @ normalize(z).T
    check(ops.cosine_top_k(x, z, 4), cosines, 4)
    hubs = cosines.topk(10, 1).values.mean(1, keepdim=True) + cosines.topk(10, 0).values.mean(0)
    check(ops.csls_top_k(x, z, 4), 2 * cosines - hubs, 4)


def test_procrustes_equals_scipy_and_is_differentiable(device):
    linalg = pytest.importorskip("scipy.linalg")
    x, z = randn(30, 6).double(), randn(30, 6, seed=1).double()
    expected = torch.from_numpy(linalg.orthogonal_procrustes(x.numpy(), z.numpy())[0])
    assert_close(ops.procrustes(x.to(device), z.to(device)), expected.to(device))
    assert torch.autograd.gradcheck(ops.procrustes, (x.requires_grad_(), z))
