import unicodedata

import pytest

import ble_torch as ble
from ble_torch.text.analyser import Analyser
from tests.helpers import counts, from_text, sentences


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "fr",
            "l'œdème l’œdème œdèmes oedèmes L'ŒDÈME aujourd’hui",
            {"œdème": 5, "aujourd'hui": 1},
        ),
        ("fr", "dépistage " + unicodedata.normalize("NFD", "dépistage"), {"dépistage": 2}),
        ("fr", "ﬁbrose fi\u00adbrose", {"fibrose": 2}),
        (
            "fr",
            "immunohistochimie HER2 p53 BRCA1 BRCA2",
            dict.fromkeys(["immunohistochimie", "HER2", "p53", "BRCA1", "BRCA2"], 1),
        ),
        ("fr", "mastectomie mastectomies", {"mastectomie": 2}),
        ("fr", "données " * 9 + "donnée", {"données": 10}),
        ("fr", "le sein et l'état, dit-elle", {"sein": 1, "état": 1, "dit": 1}),
        ("en", "screening screening bearings bearing", {"screening": 2, "bearing": 2}),
        (
            "en",
            "The test of the system's cells, cells and cell",
            {"test": 1, "system": 1, "cell": 3},
        ),
        ("de", "Die Häuser und das Haus", {"Haus": 2}),
        ("es", "los aerogeneradores de la turbina", {"aerogeneradores": 1, "turbina": 1}),
        ("it", "dell'energia e l'energia", {"energia": 2}),
        ("pt", "as pás da turbina", {"pás": 1, "turbina": 1}),
        ("nl", "de wind en het water", {"wind": 1, "water": 1}),
        ("ru", "ветер и ветра", {"ветер": 2}),
        ("hi", "पवन ऊर्जा।", {"पवन": 1, "ऊर्जा": 1}),
        ("zh", "风力。风", {"风力": 1, "风": 1}),
    ],
)
def test_terms_and_their_shown_forms(lang, text, expected):
    assert counts(from_text(text, lang)) == expected


def test_queries_get_the_keys_of_the_text():
    french = Analyser("fr-FR")
    assert french.term("Cancers du SEIN") == "cancer de sein"
    assert french.term("L’œdème") == french.term("oedèmes")


def test_windows_end_with_the_sentence_but_not_at_an_abbreviation():
    corpus = from_text("Wind blows. Blades turn, e.g. fast! Tower\nRotor", "en")
    assert sentences(corpus) == [["wind", "blow"], ["blade", "turn", "fast"], ["tower"], ["rotor"]]


def test_pretokenized_text_is_taken_as_it_is():
    corpus = from_text("The cats . 42\nthe\n", None, pretokenized=True)
    assert sentences(corpus) == [["The", "cats", ".", "42"], ["the"]]


def test_the_wrong_language_and_a_missing_lemmatiser_are_said(caplog):
    line = "the wind and the blades of the turbine that is in the field "
    with pytest.raises(ble.InputError, match="is in English"):
        from_text(line * 5, "fr")
    from_text(line, "fr")  # too little to be sure of
    assert "is in English" in caplog.text
    assert counts(from_text("umoya imimoya", "zu")) == {"umoya": 1, "imimoya": 1}
    assert "surface forms" in caplog.text
