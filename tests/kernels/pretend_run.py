"""Runs every method and operation on the pretend accelerator."""

import torch

import ble_torch as ble
from ble_torch.embeddings.trainer import Trainer, Training
from ble_torch.evaluation.synthetic import Languages
from ble_torch.mining.rules import association_rules
from ble_torch.ops import dispatch
from tests.helpers import ragged, random_sparse
from tests.kernels.pretend import DEVICE, Mode, waits

languages = Languages(200)
corpora = [
    ble.Corpus.build(languages.sentences(i % 2, 5000, i), pretokenized=True) for i in range(4)
]
gold = ble.Lexicon(languages.lexicon.pairs[5:100:5])


def waits_in(work):
    waits.clear()
    work()
    return waits.total()


with Mode():
    try:
        torch.ones(2, device=DEVICE) + torch.ones(2)
    except RuntimeError as error:
        assert "two devices" in str(error)
    else:
        raise AssertionError("the device is not strict")

    task = ble.Task(*corpora[:2], languages.lexicon, corpora[2:], device=DEVICE).without(
        gold.sources
    )
    phrase = " ".join(languages.sentences(0, 5000)[0].split()[:2])
    for method in (
        "ssa",
        "gsa:similarity=jaccard",
        "cv+mr+ar:min_support=4",
        "sconcat:epochs=1,self_learning=1",
        "fusion",
    ):
        ranking = ble.extract(task, [*gold.sources, phrase], method)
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

    # The host waits once per batch or call, however many steps or blocks that takes.
    for model, loss in ("cbow", "ns"), ("skipgram", "both"):
        trainers = (
            Trainer(corpora[0], Training(model, loss, step=step), False, DEVICE, 0, False)
            for step in (64, 4096)
        )
        assert [waits_in(lambda t=trainer: t._learn(0, 0, 1)) for trainer in trainers] == [1, 1], (
            waits
        )
    sparse, dense = random_sparse(400, 50, 0, DEVICE)
    for work in (
        lambda: ble.ops.csls_top_k(dense, dense, 3),
        lambda: ble.ops.cosine_top_k(sparse, sparse, 3),
    ):
        whole = waits_in(work)
        with ble.settings(memory=400_000):
            assert waits_in(work) <= whole + 1, waits

assert {path for _, path in dispatch.calls} == {"torch"}
print("all ran")
