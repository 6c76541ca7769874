import random
from itertools import combinations, pairwise

import pytest
import torch

import ble_torch as ble
from ble_torch.formats.itemsets import read_transactions
from ble_torch.mining.rules import association_rules, meta_rules
from ble_torch.mining.transactions import as_count, transactions
from ble_torch.ops import Sparse, closed_itemsets
from tests.helpers import data, ragged


def as_dict(itemsets):
    found = {tuple(items): support for items, support in itemsets}
    assert len(found) == len(itemsets)
    return found


@pytest.mark.parametrize("seed", range(25))
def test_itemsets_and_rules_equal_brute_force(device, seed):
    draw = random.Random(seed)
    density = [draw.random() ** 0.5 if seed % 5 else 1 - i / 8 for i in range(draw.randint(1, 8))]
    rows = [
        {i for i, p in enumerate(density) if draw.random() < p}
        for _ in range(draw.choice([3, 20, 300]))
    ]
    least, most = draw.randint(1, len(rows) // 3), draw.randint(len(rows) // 2, len(rows))
    subsets = [s for n in range(1, 9) for s in combinations(range(len(density)), n)]
    support = {s: sum(row >= set(s) for row in rows) for s in subsets}
    closed = [
        s
        for s in subsets
        if support[s] >= least and set.intersection(*(r for r in rows if r >= set(s))) == set(s)
    ]
    items, offsets = ragged([[*row, *row] for row in rows], device)
    with ble.settings(memory=20_000 if seed % 2 else None):
        assert as_dict(closed_itemsets(items, offsets, least, most)) == {
            s: support[s] for s in closed if support[s] <= most
        }

    expected = {
        (premise, tuple(i for i in s if i not in premise)): (
            support[s],
            support[s] / support[premise],
        )
        for s in closed
        for premise in subsets
        if set(premise) < set(s) and support[s] <= most and 10 * support[s] >= 3 * support[premise]
    }
    rules = association_rules(closed_itemsets(items, offsets, least), 0.3, most)
    assert {(tuple(a), tuple(b)): (n, c) for group in rules for a, b, n, c in group} == expected


def test_meta_rules_group_the_mined_rules(world, device):
    corpus = world.task.corpora[0]
    found = transactions(corpus, corpus.vocab, "sentence", device)
    expected = {}
    (rules,) = association_rules(
        closed_itemsets(found.columns, found.offsets, 20), 0.2, max_premise=1
    )
    for (premise,), conclusion, _, confidence in rules:
        for word in conclusion:
            expected[premise, word] = max(confidence, expected.get((premise, word), 0))
    weights: Sparse = meta_rules(found, 20, len(found), 0.2)
    pairs = zip(weights.rows.tolist(), weights.columns.tolist())
    assert len(expected) > 100
    assert dict(zip(pairs, weights.values.tolist())) == pytest.approx(expected)


def test_thresholds_are_exact():
    assert as_count(0.07, 100) == as_count(7, 100) == as_count(0.07, 100, upper=True) == 7


def test_a_long_sentence_twice_is_one_set(device):
    found = closed_itemsets(*ragged([range(40)] * 2, device), 2)
    assert as_dict(found) == {tuple(range(40)): 2}
    with pytest.raises(ble.InputError, match=r"--max-premise \d would fit"):
        association_rules(found)


def test_an_explosion_names_a_support_that_fits():
    rows = ragged([[i for i in range(14) if i != gap] for gap in range(14)])
    with pytest.raises(
        ble.InputError, match="more than 1,000 closed sets; support 12 would fit, with 105"
    ):
        closed_itemsets(*rows, 1, limit=1000)


@pytest.mark.parametrize(
    ("name", "support"),
    [("chess", 2000), ("mushroom", 400), ("retail", 30), ("T10I4D100K", 100), ("sentences", 5)],
)
def test_real_data_equals_pyfim(name, support):
    fim = pytest.importorskip("fim")
    if name == "sentences":
        rows = [
            sorted(set(row.tolist()))
            for row in ble.Corpus.build(data("wind-energy/en.txt.xz"), "en")
        ]
    else:
        _, items, offsets = read_transactions(data(f"fimi/{name}.dat.xz"))
        rows = [items[a:b].tolist() for a, b in pairwise(offsets)]
    closed = closed_itemsets(*ragged(rows), support)
    # PyFIM leaves out what every transaction has, unless one of them is empty.
    expected = {
        tuple(sorted(s)): n for s, n in fim.fpgrowth([*rows, []], target="c", supp=-support, zmin=1)
    }
    assert as_dict(closed) == expected
    theirs = fim.fpgrowth(
        [*rows, []], target="r", supp=-support, conf=50, zmin=2, zmax=3, report="ac", mode="o"
    )
    theirs = {
        (tuple(sorted(body)), head): (n, c)
        for head, body, n, c in theirs
        if tuple(sorted((head, *body))) in expected
    }
    rules = association_rules(closed, 0.5, max_premise=2)
    ours = {(tuple(a), b[0]): (n, c) for group in rules for a, b, n, c in group if len(b) == 1}
    assert ours == theirs


@pytest.mark.parametrize(("items", "offsets"), [([-1], [0, 1]), ([1], [0, 2]), ([1], [0, 2, 1])])
def test_malformed_transactions_are_refused(items, offsets):
    with pytest.raises(ble.InputError, match="offsets must rise"):
        closed_itemsets(torch.tensor(items), torch.tensor(offsets), 1)
