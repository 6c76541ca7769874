"""Runs every method and operation on the pretend accelerator, in their tensor forms."""

import math

import pytest
import torch

import ble_torch as ble
from ble_torch.embeddings.feed import Feed
from ble_torch.embeddings.trainer import Trainer, Training
from ble_torch.evaluation.synthetic import Languages
from ble_torch.mining.rules import association_rules
from ble_torch.ops import dispatch
from ble_torch.ops.similarity import similarity_to
from tests.helpers import ragged, random_sparse
from tests.kernels.pretend import DEVICE, Mode, waits, waits_in

languages = Languages(200)
corpora = [
    ble.Corpus.build(languages.sentences(i % 2, 5000, i), pretokenized=True) for i in range(4)
]
gold = ble.Lexicon(languages.lexicon.pairs[5:100:5])


with Mode(), ble.settings(deterministic=True):
    with pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device=DEVICE) + torch.ones(2)
    with pytest.raises(RuntimeError, match="no fixed order"):
        torch.ones(2, device=DEVICE).cumsum(0)

    task = ble.Task(*corpora[:2], languages.lexicon, corpora[2:], device=DEVICE).without(
        gold.sources
    )
    phrase = " ".join(languages.sentences(0, 5000)[0].split()[:2])
    rare = corpora[0].vocab.terms[-1]
    for method in (
        "ssa",
        "gsa:similarity=jaccard",
        "cv+mr+ar:min_support=4",
        "sconcat:epochs=1,self_learning=1",
        "fusion",
    ):
        ranking = ble.extract(task, [*gold.sources, phrase, rare], method)
        assert len(ranking.reasons) < len(ranking) / 4, (method, ranking.reasons)
    assert ble.evaluate(ranking, gold).map > 50 and ranking[phrase]
    assert ble.extract(task, max_terms=10)
    assert ble.select(corpora[2], corpora[0], 500, "selected", device=DEVICE).size >= 500

    x, z = (ble.word2vec(corpus, device=DEVICE, epochs=1, subwords=True) for corpus in corpora[:2])
    model = ble.nn.BilingualEmbedding.align(x, z, task.dictionary)
    assert model.translate(gold.sources[0])[gold.sources[0]]
    model.save("model")
    ble.write(x, "x.vec")
    assert list(
        association_rules(ble.ops.closed_itemsets(*ragged([[1, 2], [1, 2, 3]], DEVICE), 1))[0]
    )

with Mode():
    # The host waits once per batch or call, however many steps or blocks that takes.
    for model, loss in ("cbow", "ns"), ("skipgram", "both"):
        for step in 64, 4096:
            trainer = Trainer(corpora[0], Training(model, loss, step=step), False, DEVICE, 0)
            texts = trainer.feed.texts([0])
            assert waits_in(lambda t=trainer, x=texts: t._learn(0, next(x), 0, 1)) == 1, waits
    sparse, dense = random_sparse(400, 50, 0, DEVICE)
    whole = waits_in(lambda: ble.ops.csls_top_k(dense, dense, 3))
    with ble.settings(memory=400_000):
        assert waits_in(lambda: ble.ops.csls_top_k(dense, dense, 3)) <= whole + 1, waits
        # Without its kernel, a sparse product must ask how many terms each block of queries has.
        for measure in "cosine", "jaccard":
            similarity = similarity_to(sparse, measure)
            assert waits_in(lambda s=similarity: s(sparse)) == 1, waits

    # Text that fits the budget is read once, and other text in every epoch.
    reads, read = [], Feed._read
    Feed._read = lambda feed, part, spans, text: (
        reads.append(len(spans)) or read(feed, part, spans, text)
    )
    for memory, times in (None, 1), (60_000, 3):
        reads.clear()
        with ble.settings(memory=memory):
            ble.word2vec(corpora[0], device=DEVICE, dim=16, epochs=3, step=1024)
        assert sum(reads) == times * math.ceil(corpora[0].size / 1024), reads

assert {path for _, path in dispatch.calls} == {"torch"}
print("all ran")
