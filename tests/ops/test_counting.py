import math
import random

import pytest
import torch

import ble_torch as ble
from ble_torch.core.counts import count_windows
from ble_torch.ops import Sparse, association, cooccurrence
from ble_torch.ops.products import add
from tests.helpers import ragged


@pytest.mark.parametrize("seed", range(12))
def test_counts_equal_brute_force(device, seed):
    draw = random.Random(seed)
    size, window = draw.randint(1, 30), draw.choice([1, 3, 50])
    rows = draw.randint(1, size)
    text = [[draw.randrange(size) for _ in range(draw.randrange(12))] for _ in range(seed * 3)]
    expected = torch.zeros(size, size, dtype=torch.int64)
    for sentence in text:
        for i, a in enumerate(sentence):
            for j, b in enumerate(sentence):
                expected[a, b] += 0 < abs(i - j) <= window
    found = cooccurrence(*ragged(text, device), size, window, rows)
    assert found.device.type == device.type
    assert torch.equal(found.dense().cpu(), expected[:rows])


def test_ids_and_offsets_out_of_range_are_refused():
    with pytest.raises(ValueError, match="ids"):
        cooccurrence(*ragged([[0, 5]]), 5)
    with pytest.raises(ValueError, match="offsets"):
        cooccurrence(torch.tensor([0, 1]), torch.tensor([0, 3]), 5)


def test_a_small_budget_streams_to_the_same_counts_or_refuses(world, device):
    corpus = world.task.unions[0]
    whole = count_windows(corpus, corpus.vocab, 3, device, rows=20)
    with ble.settings(memory=1_000_000):
        assert torch.equal(
            count_windows(corpus, corpus.vocab, 3, device, rows=20).dense(), whole.dense()
        )
    with (
        ble.settings(memory=100_000),
        pytest.raises(ble.InputError, match=r"needs .* GB.*--min-count"),
    ):
        count_windows(corpus, corpus.vocab, 3, device)


@pytest.mark.parametrize("scale", [1, 2**31 + 1])
def test_measures_follow_their_formulas_past_two_to_the_31(device, scale):
    table = torch.tensor([[5, 0, 2], [1, 7, 3]], device=device) * scale
    counts = Sparse.from_dense(table)
    assert torch.equal(add(counts, counts).dense(), 2 * table)
    a, b, c, d = (n * scale for n in (5, 2, 1, 10))
    n = a + b + c + d
    cells = (a, a + b, a + c), (b, a + b, b + d), (c, c + d, a + c), (d, c + d, b + d)
    expected = {
        "mi": math.log(a * n / ((a + b) * (a + c))),
        "odds": math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5))),
        "ll": sum(x * math.log(x * n / (row * column)) for x, row, column in cells),
    }
    for measure, value in expected.items():
        weights = association(counts, measure).dense()
        assert float(weights[0, 0]) == pytest.approx(value, rel=1e-6)
        assert weights[0, 1] == 0
