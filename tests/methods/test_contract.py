"""What every method must do."""

import pytest
import torch

import ble_torch as ble
from ble_torch.methods.presets import PRESETS, parse_method

FLOORS = {"spelling": 15, "ar": 20, "mr": 40}


@pytest.mark.parametrize("name", [name for name in PRESETS if name != "encoder"])
def test_it_ranks_translations(world, name):
    task = world.task
    method = parse_method(name).scope(task, [])
    scores = parse_method(name).fit(method)(torch.tensor([3, 1], device=task.device))
    assert scores.shape == (2, len(method.vocabs[1])) and not scores.isnan().any()

    ranking = ble.extract(task, [*world.gold.sources, "%%"], name, top=20)
    assert ble.evaluate(ranking, world.gold).map > FLOORS.get(name, 70)
    assert ranking["%%"] == [] and ranking.reasons["%%"]
    for found in ranking.values():
        assert [c.score for c in found] == sorted((c.score for c in found), reverse=True)
        assert len({c.target for c in found}) == len(found) <= 20
    with ble.settings(memory=4_000_000):  # smaller blocks
        again = ble.extract(task, world.gold.sources, name, top=20, explain=False)
    for term, found in again.items():
        assert [c.score for c in found] == pytest.approx([c.score for c in ranking[term]], abs=1e-4)


def test_the_standard_approach_by_hand():
    source = ble.Corpus.build(["q a", "q a", "q b", "r b"], pretokenized=True)
    target = ble.Corpus.build(["Q X", "Q Y", "Q Y", "R Z", "R Y"], pretokenized=True)
    task = ble.Task(source, target, ble.Lexicon([("a", "X"), ("a", "Y"), ("b", "Z")]))
    a, b = torch.tensor([2 * 8 / (3 * 2), 1 * 8 / (3 * 2)]).log()
    query = torch.stack([a / 4, 3 * a / 4, b])
    keys = torch.tensor([[10 / 3, 20 / 9, 1], [1, 10 / 6, 10 / 2]]).log()
    expected = dict(zip("QR", torch.cosine_similarity(query[None], keys).tolist()))
    assert {c.target: c.score for c in ble.extract(task, ["q"], "sa")["q"]} == pytest.approx(
        expected
    )


def test_unanswered_terms_say_why():
    fr = ble.Corpus.build(["pale rotor", "pale rotor", "seul", "seul", "rare"], "fr")
    en = ble.Corpus.build(["blade rotor"] * 2, "en")
    ranking = ble.extract(
        ble.Task(fr, en, min_count=2), ["Pales", "seul", "rare", "absent", "pale rotor"], "sa"
    )
    assert ranking["Pales"][0].target == ranking["pale"][0].target == "blade"
    starts = {term: reason.split()[:2] for term, reason in ranking.reasons.items()}
    assert starts == {
        "seul": ["has", "no"],
        "rare": ["too", "rare:"],
        "absent": ["absent", "from"],
        "pale rotor": ["only", "fusion"],
    }


def test_options_reach_nested_parts_and_are_checked():
    method = parse_method("sconcat:dim=32,mapping=whitened")
    assert [space.training.dim for space in method.spaces] == [
        32
    ] * 4 and method.map.mapping == "whitened"
    for text, message in (
        ("x", "no method"),
        ("sa:dim=3", "no option"),
        ("sa:window=0", "from 1"),
        ("sa:measure=z", "one of"),
        ("sa:clip=7", "bool"),
    ):
        with pytest.raises(ble.InputError, match=message):
            parse_method(text)


def test_a_missing_general_corpus_is_named(world):
    with pytest.raises(ble.InputError, match="--general"):
        ble.extract(world.task.beside(), method="ssa")


def test_options_are_obeyed_or_refused(world):
    def ranking(method, terms=world.gold.sources):
        return ble.extract(world.task, terms, method, top=400, explain=False)

    def targets(method):
        return {c.target for found in ranking(method).values() for c in found}

    own = world.task.corpora[1].vocab
    assert targets("cbow:min_count=100,epochs=1") == set(own.cut(100).terms)
    wider = parse_method("cv+mr:corpus=union").scope(world.task, [])
    assert wider.corpora == world.task.unions
    alone, weighted = ranking("sa"), ranking("cv+mr:weights=1+0")
    assert [x[0].target for x in alone.values()] == [x[0].target for x in weighted.values()]
    assert parse_method("subword:epochs=1").spaces[0].least_words == 0
    for method, message in ("cv+mr:weights=1", r"such as 1\+1"), ("cbow:emphasis=0.3", "union"):
        with pytest.raises(ble.InputError, match=message):
            ranking(method)
