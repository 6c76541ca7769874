import pytest

import ble_torch as ble
from ble_torch.core.text import Text
from ble_torch.terminology.acronyms import find_acronyms

TURBINE, TUNNEL = "A wind turbine (WT) turns.", "A wind tunnel (WT) blows."


@pytest.mark.parametrize(
    ("lang", "lines", "expected"),
    [
        ("en", ["We use a wind turbine (WT)."], {"WT": "wind turbine"}),
        ("en", ["The WT (wind turbine) turns."], {"WT": "wind turbine"}),
        ("en", ['The "wind turbine" (WT, see below) turns.'], {"WT": "wind turbine"}),
        (
            "en",
            ["Wind turbines (WTs) turn.", "One WT"],
            {"WTs": "wind turbine", "WT": "wind turbine"},
        ),
        ("en", ["the cost of energy (COE)"], {"COE": "cost of energy"}),
        ("en", ["a doubly-fed generator (DFG)"], {"DFG": "doubly-fed generator"}),
        ("en", ["an automatic data adapter (ADA)"], {"ADA": "automatic data adapter"}),
        ("fr", ["le virus de l'hépatite B (VHB)"], {"VHB": "virus de l'hépatite B"}),
        ("fr", ["un électrocardiogramme (ECG)"], {"ECG": "électrocardiogramme"}),
        ("de", ["Eine große Windenergieanlage (WEA) steht."], {"WEA": "Windenergieanlage"}),
        ("ru", ["Это ядерный реактор (ЯР)."], {"ЯР": "ядерный реактор"}),
        ("en", [TURBINE, TURBINE, TUNNEL], {"WT": "wind turbine"}),
        ("en", [TURBINE, TUNNEL], {}),
        ("en", ["The wind blows in Texas today (WT)."], {}),
        ("en", ["In the wind, turbines (WT) turn."], {}),
        ("en", ["The WT (a large wind turbine) turns."], {}),
        ("en", ["computed axial tomography (CAT)", "A cat saw a cat."], {}),
    ],
)
def test_acronyms_get_the_long_form_that_the_text_gives(lang, lines, expected):
    corpus = ble.Corpus.build(lines, lang)
    term = corpus.analyser.term
    assert find_acronyms(Text(corpus)) == {term(x): term(y) for x, y in expected.items()}
