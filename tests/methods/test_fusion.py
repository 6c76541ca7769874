import os
from collections import Counter
from statistics import median

import pytest

import ble_torch as ble
from ble_torch.methods.spelling import learn_respelling
from ble_torch.ops import dispatch
from tests.helpers import data

CYRILLIC = str.maketrans("bcdfghklmnprstvzaeiox", "бцдфгхклмнпрствзаеиоъ")


def test_confident_pairs_are_right_and_explained(world):
    ranking = ble.extract(world.task, world.gold.sources)
    sure = [
        (source, target) for source, target in world.gold if ranking[source][0].confidence >= 0.9
    ]
    assert len(sure) > 30 and all(ranking[source][0].target == target for source, target in sure)
    source, target = sure[0]
    first = ranking[source][0]
    assert sum(first.shares.values()) == pytest.approx(1, abs=0.05)
    assert source in ranking.examples[source] and target in first.example
    assert first.contexts and all(
        tuple(pair.split("=")) in world.task.dictionary.pairs for pair in first.contexts
    )
    assert ranking.about["estimated_p@1"] > 85


def test_a_word_with_no_translation_in_the_corpus_gets_little_confidence(world):
    gone = {target for _, target in world.languages.lexicon.pairs[7::8] + world.gold.pairs[::4]}
    lines = (
        [w for w in line.split() if w not in gone] for line in world.languages.sentences(1, 40_000)
    )
    task = ble.Task(
        world.task.corpora[0], ble.Corpus.build(lines, pretokenized=True), world.task.dictionary
    )
    ranking = ble.extract(task, [source for source, _ in world.gold], explain=False)
    chances = {
        lost: [ranking[a][0].confidence for a, b in world.gold if (b in gone) == lost]
        for lost in (True, False)
    }
    assert median(chances[True]) < 0.5 < 0.9 < median(chances[False])


def test_the_dictionary_is_kept_unless_held_out(world):
    (source, right), wrong = (
        world.gold.pairs[3],
        world.languages.lexicon.pairs[300][1],
    )
    task = ble.Task(
        *world.task.corpora, world.task.dictionary + ble.Lexicon([(source, wrong), (source, right)])
    )
    kept, held = (
        ble.extract(task, [source], hold_out=flag, explain=False)[source] for flag in (False, True)
    )
    assert kept[0].target == right and wrong in [c.target for c in kept]
    assert wrong not in [c.target for c in held[:3]]


def test_phrases_and_compounds_translate_across_lengths(world):
    words = dict(world.languages.lexicon)
    source, target = (world.languages.sentences(side, 40_000) for side in (0, 1))
    common = Counter(
        pair
        for line in source
        for pair in zip(line.split(), line.split()[1:])
        if len(set(pair)) == 2
    )
    *phrases, compound = [pair for pair, _ in common.most_common(11)]
    source = [line.replace(" ".join(compound), "".join(compound)) for line in source]
    corpora = (ble.Corpus.build(text, pretokenized=True) for text in (source, target))
    gold = ble.Lexicon((" ".join(pair), f"{words[pair[0]]} {words[pair[1]]}") for pair in phrases)
    ranking = ble.extract(
        ble.Task(*corpora, world.task.dictionary), [*gold.sources, "".join(compound)]
    )
    assert ble.evaluate(ranking, gold).precision(2) >= 90
    assert " ".join(map(words.get, compound)) in [c.target for c in ranking["".join(compound)][:3]]


def test_no_dictionary_starts_from_identical_words(world):
    shared = {b: a for a, b in world.task.dictionary.pairs[:200:4]}
    lines = (
        [shared.get(word, word) for word in line.split()]
        for line in world.languages.sentences(1, 40_000)
    )
    ranking = ble.extract(
        ble.Task(world.task.corpora[0], ble.Corpus.build(lines, pretokenized=True)),
        world.gold.sources,
    )
    assert ble.evaluate(ranking, world.gold).non_cognate_map > 80
    assert ranking[world.gold.sources[0]][0].confidence is None


def test_spelling_is_learned_across_scripts(world):
    respell = learn_respelling(
        [(a.translate(CYRILLIC), b) for a, b in ble.evaluation.synthetic.Languages(2000).lexicon]
    )
    assert respell("бацедо").startswith("bacedo")
    respell = learn_respelling(
        [(f"{stem}ique", f"{stem}ic") for stem in ("magn", "electr", "stat", "dynam", "log")]
    )
    assert respell("pneumatique") == "pneumatic"


def test_a_second_query_reuses_the_fitted_model(world, cli):
    first = cli(f"extract {world.inputs} --terms {world.folder}/gold.tsv").out
    before = dispatch.calls.copy()
    assert cli(f"extract {world.inputs} --terms {world.folder}/gold.tsv").out == first
    assert "learn" not in {name for name, _ in dispatch.calls - before}
    cli(f"extract {world.inputs} --terms {world.folder}/gold.tsv --seed 1")
    assert "learn" in {name for name, _ in dispatch.calls - before}


def test_gold_translations_never_reach_a_model(world):
    """The dictionary's entries for held-out terms could say anything."""
    scrambled = ble.Lexicon(zip(world.gold.sources, reversed(world.gold.swapped().sources)))
    with ble.settings(deterministic=True):
        tasks = (
            ble.Task(*world.task.corpora, world.task.dictionary + extra)
            for extra in (world.gold, scrambled)
        )
        first, second = (ble.extract(task, world.gold.sources, hold_out=True) for task in tasks)
    assert first.candidates == second.candidates


def test_the_encoder_alone_and_as_a_signal():
    if not os.environ.get("BLE_ENCODER"):
        pytest.skip("BLE_ENCODER names no model")
    fr, en = (
        ble.Corpus.build(["chien maison eau vent rouge test"], "fr"),
        ble.Corpus.build(["red water dog wind house test"], "en"),
    )
    for method in "encoder:model=", "fusion:encoder=":
        found = ble.extract(ble.Task(fr, en), ["chien"], method + os.environ["BLE_ENCODER"])[
            "chien"
        ]
        assert "dog" in [c.target for c in found[: 1 if method[0] == "e" else 3]]
    assert any("encoder" in c.shares for c in found if c.shares)


def test_real_text():
    corpora = (ble.Corpus.build(data(f"wind-energy/{lang}.txt.xz"), lang) for lang in ("fr", "en"))
    task = ble.Task(*corpora, ble.read_lexicon(data("dictionary-fr-en.tsv")))
    gold = ble.read_lexicon(data("wind-energy/gold.tsv"))
    assert ble.evaluate(ble.extract(task, gold.sources, hold_out=True), gold).map > 73
    phrases = ble.read_lexicon(data("wind-energy/gold-multiword.tsv"))
    ranking = ble.extract(task, phrases.sources, hold_out=True)
    assert ble.evaluate(ranking, phrases).map > 65
    assert ranking["vitesse du vent"][0].target == "wind speed"
    maps = [
        ble.evaluate(ble.extract(task, gold.sources, m, hold_out=True), gold).map
        for m in ("sa", "cv+mr+ar")
    ]
    assert 14.3 < maps[0] < maps[1]
