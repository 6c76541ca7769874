import pytest
import torch

import ble_torch as ble
from ble_torch.terminology.parts import Marks, Splitter, conflicts


def marks(lang, known, term):
    corpus = ble.Corpus.build([known], lang)
    keys = [corpus.analyser.term(term)]
    return Marks(*torch.from_numpy(Splitter(corpus, corpus.vocab).marks(keys)))


@pytest.mark.parametrize(
    ("source", "possible", "impossible"),
    [
        ("hépatite B", ["hepatitis B"], ["hepatitis", "hepatitis C", "hepatitis A"]),
        ("hépatite", ["hepatitis"], ["hepatitis B"]),
        ("vitamine A", ["vitamin A"], ["vitamin"]),
        ("diabète de type II", ["type 2 diabetes", "type-2 diabetes"], ["type 1 diabetes"]),
        ("lymphocyte T", ["T-cell", "T cells"], ["B cells"]),
        ("MDA-MB-468", ["MDA-MB-468"], ["MDA-MB-231"]),
        ("courriel", ["e-mail"], []),
        ("non invasif", ["non-invasive", "noninvasive"], ["invasive"]),
        ("invasif", ["invasive"], ["non-invasive"]),
        ("instable", ["unstable", "not stable"], []),
        ("sans fil", ["wireless", "cable-free", "without wires"], ["wire"]),
    ],
)
def test_codes_and_negation_carry_over(source, possible, impossible):
    own = marks("fr", "stable", source)
    clash = [x for x in possible + impossible if conflicts(own, marks("en", "stable wire", x))]
    assert clash == impossible
