import shutil
from itertools import chain

import pytest

import ble_torch as ble
from ble_torch.core import migration, store
from ble_torch.core.text import Text
from ble_torch.core.vocab import Vocab
from ble_torch.text.analyser import Analyser
from tests.helpers import ROOT, counts, from_text, sentences

STORED = ROOT / "tests/stored"
GERMAN = [["pumpe", "laufen"], ["pumpe", "laufen"], ["rotor", "treiben", "pumpe"]]


@pytest.mark.parametrize("whole_text", [True, False])
def test_a_corpus_of_format_1_gets_todays_keys(whole_text, monkeypatch, caplog):
    if not whole_text:
        monkeypatch.setattr(migration, "EXCERPT_BYTES", 10)
    corpus = ble.Corpus.load(STORED / "corpus-1-de")
    assert ("prepare it again" in caplog.text) != whole_text
    assert sentences(corpus) == GERMAN
    assert corpus.vocab.counts_of(["pumpe", "pumpen"]).tolist() == [3, 0]
    assert [corpus.vocab.terms[word] for word in Text(corpus).words] == list(chain(*GERMAN))
    joined = corpus + from_text("Die Pumpen.", "de")
    assert sentences(joined) == [*GERMAN, ["pumpe"]]
    assert joined.vocab.counts_of(["pumpe"]).tolist() == [4]
    assert corpus.as_stored.vocab.counts_of(["pumpe", "pumpen"]).tolist() == [1, 2]
    assert corpus.as_stored.fingerprint != corpus.fingerprint


def test_japanese_of_format_1_is_cut_into_words():
    corpus = ble.Corpus.load(STORED / "corpus-1-ja")
    assert counts(corpus) == {"タービン": 2, "ブレード": 1, "点検": 1, "回る": 1}


def test_rows_with_vectors_stay_apart_and_in_place():
    german, stored = (
        Analyser("de"),
        Vocab.load(store.read(STORED / "model-1-de", "model")[0], "source"),
    )
    vocab = migration.rekeyed_rows(stored, german)
    rows = vocab.ids(vocab.key(text, german) for text in ("Pumpe", "Pumpen", "Rotoren", "läuft"))
    assert rows.tolist() == stored.ids(["pumpe", "pumpen", "rotor", "laufen"]).tolist()


def test_what_format_2_stored_opens_as_it_is():
    corpus = ble.Corpus.load(STORED / "corpus-2")
    assert sentences(corpus) == GERMAN
    assert corpus.as_stored.fingerprint == corpus.fingerprint
    assert corpus.parts[0].documents == ([0], ["de.txt"])


def test_a_model_of_format_1_answers_as_it_did():
    model = ble.nn.BilingualEmbedding.load(STORED / "model-1-de")
    expected = {"Pumpe": "pump", "Pumpen": "run", "Rotoren": "rotor", "läuft": "run"}
    model.save("again")
    for found in (model, ble.nn.BilingualEmbedding.load("again")):
        assert {term: row[0].target for term, row in found.translate(expected).items()} == expected


def test_a_checkpoint_of_format_1_resumes_though_the_keys_have_changed():
    shutil.copytree(STORED / "checkpoint-1-de", "saved")
    corpus, epochs = ble.Corpus.load(STORED / "corpus-1-de"), []
    options = {"dim": 4, "epochs": 3, "min_count": 1, "sample": 0, "device": "cpu"}
    for _ in range(2):  # the second time from what the first one saved
        vectors = ble.word2vec(
            corpus, checkpoint="saved", on_epoch=lambda n, _: epochs.append(n), **options
        )
        assert epochs == [3] and "Pumpen" in vectors and "Rotoren" in vectors
