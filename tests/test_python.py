"""The library inside someone else's program."""

from pathlib import Path

import pytest
import torch

import ble_torch as ble
from ble_torch.ops import runtime

METHOD = "fusion:rounds=1,without=subword+relatives"


def test_word2vec_takes_sentences_or_a_file():
    sentences = [["the", "wind", "blows"], ["the", "blade", "turns"]] * 20
    Path("a.txt").write_text("".join(" ".join(words) + "\n" for words in sentences))
    given = ble.Corpus.build(sentences, pretokenized=True), sentences, iter(sentences), "a.txt"
    first, *others = (ble.word2vec(text, epochs=1, deterministic=True) for text in given)
    assert all(torch.equal(first.matrix, other.matrix) for other in others)


def test_sizes_may_be_written_as_on_the_command_line(world):
    for memory in "2G", 2e9, 2_000_000_000:
        with ble.settings(memory=memory):
            assert runtime.budget(torch.device("cpu")) == 2_000_000_000
    with pytest.raises(ble.InputError, match="not a size"), ble.settings(memory="plenty"):
        pass
    assert 1000 <= ble.select(world.task.corpora[0], None, "1k", "chosen").size < 1100


def test_the_callers_modes_change_nothing(world):
    def work():
        with ble.settings(deterministic=True):
            task = ble.Task(*world.task.corpora, world.task.dictionary)
            x, z = (ble.word2vec(corpus, epochs=1, dim=16) for corpus in task.corpora)
            model = ble.nn.BilingualEmbedding.align(x, z, task.dictionary)
            rankings = ble.extract(task, world.gold.sources, METHOD), model.translate(x.vocab.terms)
        return list(map(dict, rankings))

    expected = work()
    with torch.inference_mode(), torch.autocast("cpu"):
        assert work() == expected
        assert torch.is_inference_mode_enabled()


def test_a_gold_list_may_be_a_path_a_dict_or_pairs(world):
    ranking = ble.extract(world.task, world.gold.sources, "spelling", explain=False)
    expected = ble.evaluate(ranking, world.gold).map
    for gold in world.folder / "gold.tsv", dict(world.gold.pairs), world.gold.swapped().pairs:
        assert ble.evaluate(ranking, gold).map == expected > 15
    results = ble.experiment(world.task, str(world.folder / "gold.tsv"), tables=["variants"])
    assert all(len(scores.ranks) == len(world.gold) for scores in results.scores.values())
