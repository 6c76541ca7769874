from collections import defaultdict

import pytest
import torch

import ble_torch as ble
from benchmarks.peers import nltk_similarity, nltk_wordnet
from ble_torch.mining.semantic import word_similarity
from ble_torch.mining.wordnet import ROOT, load_wordnet

WORDS = [
    "dog",
    "cat",
    "run",
    "breast",
    "cancer",
    "treatment",
    "wind",
    "blade",
    "turbine",
    "study",
    "patient",
    "person",
    "worker",
    "child",
    "paris",
    "inhibit",
    "restrain",
    "blood",
    "water",
    "group",
    "entity",
    "think",
    "file",
    "quickly",
    "xyzzy",
]


@pytest.fixture(scope="module")
def wordnet(tmp_path_factory):
    try:
        load_wordnet()
    except ble.InputError:
        pytest.skip("WordNet is not installed")
    return nltk_wordnet(tmp_path_factory.mktemp("wordnet"))


@pytest.mark.parametrize("measure", ["path", "wup", "lch", "resn", "lin", "jcn"])
def test_measures_equal_nltk(wordnet, measure):
    vocab = ble.Corpus.build([WORDS * 5, WORDS[:9]], pretokenized=True).vocab
    nouns, verbs = load_wordnet()
    content = {}
    for pos, taxonomy, other in ("n", nouns, verbs), ("v", verbs, nouns):
        counts = taxonomy.frequencies(vocab, other)
        content[pos] = defaultdict(
            lambda: 1.0, {s: n + 1 for s, n in counts.items()} | {0: counts[ROOT] + 1}
        )
    expected = torch.tensor(
        [[nltk_similarity(wordnet, a, b, measure, content) for b in WORDS] for a in WORDS]
    )
    found = word_similarity(WORDS, measure, vocab, torch.device("cpu"))
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5)


def test_semantic_rules_follow_meaning_where_no_word_is_shared(wordnet):
    fr = ble.Corpus.build(["zoo chien", "garage voiture"] * 3, "fr")
    en = ble.Corpus.build(["menagerie wolf", "workshop truck", "dog", "car"] * 3, "en")
    task = ble.Task(fr, en, ble.Lexicon([("chien", "dog"), ("voiture", "car")]))
    assert ble.extract(task, ["zoo"], "mr").reasons
    for method in "mr:semantic=wup", "ar:semantic=path":
        ranking = ble.extract(task, ["zoo", "garage"], method)
        assert [found[0].target for found in ranking.values()] == ["menagerie", "workshop"]


def test_a_missing_wordnet_says_how_to_get_it():
    with pytest.raises(ble.InputError, match="not found in nowhere: run python -m nltk"):
        load_wordnet("nowhere")
