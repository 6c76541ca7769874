import pytest

import ble_torch as ble
from ble_torch.terminology.compounds import compound_parts
from ble_torch.terminology.phrases import find_phrases

TEXT = [
    "Vitesse du vent.",
    "La vitesse du vent, pale.",
    "Les vitesses de vent et rotor.",
    "Densité de l'air chaud",
] * 2


def test_phrases_span_joining_words_but_not_punctuation():
    corpus = ble.Corpus.build([*TEXT, "densité de l'air"], "fr")
    found = find_phrases(ble.Task(corpus, corpus), 0)
    rows = zip(found.vocab.forms, found.vocab.counts.tolist(), found.free.tolist())
    assert {form.lower(): (count, round(free, 2)) for form, count, free in rows} == {
        "vitesse du vent": (6, 1),
        "densité de l'air": (3, 0.33),
        "air chaud": (2, 0),
        "densité de l'air chaud": (2, 1),
    }


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("windrad", []),
        ("rotationsachse", ["rotation", "achse"]),
        ("wind-achse", ["wind", "achse"]),
        ("rotation", []),
    ],
)
def test_compounds(word, parts):
    assert compound_parts(word, ble.Vocab.from_terms(["wind", "rotation", "achse"])) == parts
