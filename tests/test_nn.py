import pytest
import torch
from torch.testing import assert_close

import ble_torch as ble


@pytest.fixture(scope="module")
def spaces(world):
    return [
        ble.word2vec(corpus, dim=48, window=4, sample=0, deterministic=True, device="cpu")
        for corpus in world.task.corpora
    ]


def test_it_translates_saves_and_maps_new_vectors(world, spaces):
    ble.nn.BilingualEmbedding.align(*spaces, world.task.dictionary, mapping="whitened").save(
        "model"
    )
    model = ble.nn.BilingualEmbedding.load("model")
    ranking = model.translate([*world.gold.sources, "unknown"])
    assert ble.evaluate(ranking, world.gold).map > 80 and ranking.reasons == {
        "unknown": "has no vector"
    }
    assert_close(model.source.project(spaces[0].matrix), model.source.weight[:-1])
    assert not model(model.source.ids(["unknown"])).any()
    assert not any(parameter.requires_grad for parameter in model.parameters())


def test_it_is_an_ordinary_module(world, spaces):
    model = ble.nn.BilingualEmbedding.align(*spaces, world.task.dictionary, freeze=False)
    assert isinstance(model.source, torch.nn.Embedding)
    ids = model.target.encode(world.languages.sentences(1, 100)[0])
    torch.compile(model, backend="aot_eager", fullgraph=True)(ids, "target").sum().backward()
    assert model.target.weight.grad.any(1).nonzero()[:, 0].tolist() == ids.unique().tolist()

    other = ble.nn.BilingualEmbedding.align(*spaces, world.gold)
    other.load_state_dict(model.state_dict())
    assert other.translate(world.gold.sources) == model.translate(world.gold.sources)
    assert model.to(torch.float64).source.project(spaces[0].matrix.double()).dtype == torch.float64


def test_a_zero_vector_is_never_ranked():
    vectors = ble.Vectors(
        ble.Vocab.from_terms(list("zabc")), torch.tensor([[0.0, 0], [1, 0], [0, 1], [-1, 0.1]])
    )
    ranking = ble.nn.BilingualEmbedding.align(vectors, vectors).translate(["a", "z"])
    assert [c.target for c in ranking["a"]] == ["a", "b", "c"] and ranking["z"] == []


def test_csls_follows_fine_tuning(world, spaces):
    model = ble.nn.BilingualEmbedding.align(*spaces, world.task.dictionary, freeze=False)
    model.source.weight.data[:50] = model.target.weight.data[7]  # which becomes a hub
    stale, found = model.target_hubness.clone(), model.translate(world.gold.sources)
    model.refresh()
    assert found == model.translate(world.gold.sources)
    assert model.target_hubness[7] > stale[7] + 0.05
