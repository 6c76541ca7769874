"""The default method on terms that are more, or rarer, than a frequent word."""

import re
from pathlib import Path

import ble_torch as ble
from ble_torch.text.files import read_text
from tests.helpers import INPUTS, data

QUICK = "fusion:rounds=1,without=subword+relatives"


def test_a_term_that_occurs_once_can_be_asked_for_and_be_an_answer(world):
    common, its_translation = world.gold.pairs[0]
    before, after = (
        zip(*world.task.dictionary.pairs[200:202]),
        zip(*world.task.dictionary.pairs[300:302]),
    )
    cognates = [
        " ".join([*a, word, *b]) for a, word, b in zip(before, ("zygomo", "zygomox"), after)
    ]
    for side, last in (
        ("source", f"{cognates[0]}\nhapax {common}"),
        ("target", f"{cognates[1]}\nonce"),
    ):
        Path(side).mkdir()
        Path(side, "a.txt").write_text((world.folder / f"{side}.txt").read_text())
        Path(side, f"rare-{side}.txt").write_text(f"{last}\nwhole phrase here\n")
    corpora = (ble.Corpus.build(side, pretokenized=True) for side in ("source", "target"))
    given = [("hapax", "once"), (common, "whole phrase here"), (common, "nowhere")]
    task = ble.Task(*corpora, [world.task.dictionary, given])
    ranking = ble.extract(task, ["zygomo", "hapax", f"hapax {common}", common, "zzz"], QUICK)
    assert ranking["zygomo"][0].target == "zygomox" and ranking["hapax"][0].target == "once"
    answers = {candidate.target for candidate in ranking[common]}
    assert {its_translation, "whole phrase here"} <= answers and "nowhere" not in answers
    assert ranking.reasons == {"zzz": "absent from the source corpus"}
    ble.write(ranking, "a.csv")
    again = ble.read_ranking("a.csv")
    assert again.documents["hapax"] == "rare-source.txt"
    assert again["hapax"][0].document == "rare-target.txt"


def test_letters_numbers_and_negation_on_real_text():
    def corpus(lang):
        """A tenth of it, and every paragraph on these subjects."""
        subject = re.compile("h[eé]patit|vitamin|type [12]|invasi|\\bété 20|summer")
        lines = read_text(data(f"medical/{lang}.txt.xz")).split("\n")
        return ble.Corpus.build(
            (x for i, x in enumerate(lines) if i % 10 == 0 or subject.search(x)), lang
        )

    task = ble.Task(corpus("fr"), corpus("en"), data("dictionary-fr-en.tsv"))
    asked = [
        x for kind in ("letters", "negated") for x in ble.read_terms(INPUTS / f"terms-{kind}.txt")
    ]
    ranking = ble.extract(task, asked, QUICK, hold_out=True, explain=False)
    expected = {
        "hépatite": "hepatitis",
        "hépatite B": "hepatitis B",
        "hépatite C": "hepatitis C",
        "vitamine D": "vitamin D",
        "diabète de type 1": "type 1 diabetes",
        "diabète de type 2": "type 2 diabetes",
        "invasif": "invasive",
        "non invasif": "non-invasive",
    }
    assert {term: ranking[term][0].target for term in expected} == expected
    assert ranking.reasons["vitamine Z"] == "absent from the source corpus"
    assert "summer" in [c.target for c in ble.extract(task, ["été"], QUICK, top=3)["été"]]
