import heapq
from pathlib import Path

import numpy as np
import pytest
import torch

import ble_torch as ble
from ble_torch.embeddings.feed import Feed
from ble_torch.embeddings.huffman import huffman_paths
from ble_torch.embeddings.sampler import Sampler
from ble_torch.ops import dispatch, runtime
from tests.helpers import sentences


def translation_map(world, x, z):
    pairs = world.languages.lexicon.pairs
    gold, dictionary = ble.Lexicon(pairs[::2]), ble.Lexicon(pairs[1::2])
    return ble.evaluate(
        ble.nn.BilingualEmbedding.align(x, z, dictionary).translate(gold.sources), gold
    ).map


@pytest.mark.parametrize("loss", ["ns", "hs", "both"])
@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_every_mode_learns_as_gensim_does_on_the_path_it_should(world, device, model, loss):
    path = device.type if runtime.current().backend == "auto" else "torch"
    before, shared = dispatch.calls.copy(), {"window": 4, "epochs": 4, "sample": 0}
    x, z = (
        ble.word2vec(c, model=model, loss=loss, dim=40, device=device, **shared)
        for c in world.task.corpora
    )
    clipping = set() if path == "cpu" else {("clip_updates", path)}
    assert set(dispatch.calls - before) == {("learn", path)} | clipping
    assert x.matrix.shape[1] == 40 and x.losses[-1] < x.losses[0]

    def theirs(corpus):
        mode = {"sg": model != "cbow", "hs": loss != "ns", "negative": 5 * (loss != "hs")}
        trained = pytest.importorskip("gensim.models").Word2Vec(
            sentences(corpus), vector_size=40, workers=1, **mode, **shared
        )
        return ble.Vectors(corpus.vocab.cut(5), torch.tensor(trained.wv[corpus.vocab.cut(5).terms]))

    # Chance is 1; two runs of either differ by some points.
    assert (
        translation_map(world, x, z)
        > translation_map(world, *map(theirs, world.task.corpora)) - 12
        > 1
    )


def test_a_step_that_fills_a_gpu_is_stable_only_by_clipping(world, monkeypatch):
    def last_loss():
        with ble.settings(backend="torch"):
            return ble.word2vec(
                world.task.corpora[0],
                model="skipgram",
                loss="hs",
                dim=16,
                window=3,
                epochs=4,
                step=16384,
            ).losses[-1]

    assert last_loss() < 6
    monkeypatch.setattr("ble_torch.embeddings.trainer.CLIP", 1e9)
    with pytest.raises(ble.InputError, match="diverged"):
        last_loss()


def test_deterministic_runs_give_the_same_bytes(world, device):
    def run(seed):
        return ble.word2vec(
            world.task.corpora[0], dim=16, epochs=2, seed=seed, deterministic=True, device=device
        ).matrix

    assert torch.equal(run(1), run(1)) and not torch.equal(run(1), run(2))


def test_a_diverging_run_writes_nothing(world, cli):
    printed = cli(
        f"train {world.folder}/source.txt --pretokenized --rate 500 --dim 16 -o out.vec", status=2
    )
    assert "diverged" in printed.err and not list(Path().iterdir())


def test_a_model_that_cannot_fit_is_refused(world):
    with (
        ble.settings(memory=10_000),
        pytest.raises(ble.InputError, match=r"needs .* GB.*lower --dim"),
    ):
        ble.word2vec(world.task.corpora[0])


def test_unseen_words_get_vectors_from_their_pieces(world):
    vectors = ble.word2vec(world.task.corpora[0], subwords=True, model="skipgram", dim=32, epochs=3)
    word = vectors.vocab.terms[30]
    nearest = ble.ops.cosine_top_k(vectors[word + "s"][None], vectors.dense, 1)[1]
    assert word + "s" not in vectors and int(nearest) == 30


def test_an_epoch_sees_each_word_once_and_samples_as_word2vec_does(world):
    corpus, cpu = world.task.unions[0], torch.device("cpu")
    counts = corpus.vocab.counts

    def epoch(sample):
        feed = Feed(corpus, 8192, 0, cpu)
        sampler, texts = Sampler(feed, corpus.vocab, sample), feed.texts(range(feed.batches))
        batches = [sampler.batch(n, text, 4, 64, (1, 1)) for n, text in enumerate(texts)]
        words, reach = (
            torch.cat([getattr(b, name)[b.sentences >= 0] for b in batches])
            for name in ("words", "reach")
        )
        return words.bincount().numpy(), reach, torch.cat([b.negatives for b in batches]).flatten()

    seen, reach, negatives = epoch(0)
    assert np.array_equal(seen, counts)
    assert reach.bincount() / len(reach) == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.01)
    assert float((negatives < 20).float().mean()) == pytest.approx(
        (counts[:20] ** 0.75).sum() / (counts**0.75).sum(), abs=0.01
    )
    ratios = 1e-3 * corpus.size / counts[:20]
    assert epoch(1e-3)[0][:20].sum() == pytest.approx(
        (counts[:20] * (ratios**0.5 + ratios)).sum(), rel=0.03
    )


@pytest.mark.parametrize("size", [2, 3, 200])
def test_the_tree_is_a_huffman_tree(size):
    counts = np.sort(np.random.default_rng(size).zipf(1.5, size))[::-1]
    heap, cost = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        cost += merged
    paths = huffman_paths(counts)
    assert (paths >= 0).sum(1) @ counts == cost
    assert len({tuple(path[path >= 0] % 2) for path in paths}) == size
