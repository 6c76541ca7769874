import csv
import json
import random
from pathlib import Path

import openpyxl
import pytest
import torch

import ble_torch as ble
from benchmarks.terms import precisions
from ble_torch.core.text import Text
from ble_torch.terminology.candidates import find_candidates
from ble_torch.terminology.everyday import zipf_frequencies
from ble_torch.terminology.features import featurise
from ble_torch.terminology.scorer import TermScorer

CPU = torch.device("cpu")
TERMS = ["rotor", "nacelle", "gearbox", "tip speed ratio", "anemometer", "induction generator"]
EVERYDAY = ["people", "day", "thing", "year", "way", "work"]
FRAMES = [
    "We {} the {} for the {}.",
    "They {} a {} with the {}.",
    "It is easy to {} the {}, and then the {}.",
    "You can {} the {} in the {}.",
]
VERBS = ["see", "take", "get", "find", "need", "want", "keep", "show"]
FOOTER = "Unauthorised redistribution of the typescript is forbidden."


def prose(size=300):
    pick = random.Random(0).choice
    nouns = TERMS + EVERYDAY
    return [pick(FRAMES).format(pick(VERBS), pick(nouns), pick(nouns)) for _ in range(size)]


def entries(lines, lang="en", **options):
    return {x.term: x for x in ble.terms(ble.Corpus.build(lines, lang), **options)}


def test_terms_are_chosen_by_specificity(device):
    assert set(entries(prose(), max_terms=6, device=device)) == set(TERMS)


@pytest.mark.parametrize(
    ("lines", "junk"),
    [
        ([FOOTER] * 60, "typescript"),
        ([f"They {verb} the φopt of the {x}." for verb in VERBS for x in TERMS], "φopt"),
        ([f"We {verb} the {x} of Glauert et al." for verb in VERBS for x in TERMS], "Glauert"),
        (
            [f"We {verb} the {x} at www.windpact.org now." for verb in VERBS for x in TERMS],
            "windpact",
        ),
        ([], "tip speed"),
    ],
    ids=["boilerplate", "symbol", "citation", "address", "fragment"],
)
def test_junk_comes_after_the_terms(lines, junk):
    found = entries(prose() + lines)
    assert found[junk].score < min(found[term].score for term in TERMS) / 2


def test_variants_and_an_acronym_are_one_entry():
    lines = ["The gear-box is hot.", "Two gear boxes broke.", "The tip speed ratio (TSR) is low."]
    before, found = entries(prose()), entries([*prose(), *lines, "We raise the TSR."])
    assert found["gearbox"].count == before["gearbox"].count + 2
    assert set(found["gearbox"].variants) == {"gear-box", "gear boxes"}
    assert found["tip speed ratio"].count == before["tip speed ratio"].count + 3
    assert found["tip speed ratio"].acronym == "TSR"
    assert not {"TSR", "gear-box", "gear box", "gear boxes"} & set(found)
    assert "tip speed ratio" not in entries([*prose(), *lines], exclude=["TSR"])


@pytest.mark.parametrize(
    "stop_list", ["Gear-boxes\nrotors\n", "French\tEnglish\nboîte\tgear box\nrotor\trotor\n"]
)
def test_a_stop_list_leaves_room_for_other_terms(stop_list):
    Path("stop.tsv").write_text(stop_list, "utf-8")
    assert set(entries(prose(), max_terms=4, exclude="stop.tsv")) == set(TERMS) - {
        "gearbox",
        "rotor",
    }


def test_a_german_term_ends_in_a_noun():
    frames = "Das {} ist gut.", "Wir sehen das {} hier.", "Mit dem {} geht es.", "Für das {}."
    lines = [x.format(word) for x in frames for word in ("Rotorblatt", "formatieren")]
    found = entries(lines, "de")
    assert found["formatieren"].score < found["Rotorblatt"].score / 2


@pytest.mark.parametrize("lang", ["en", "ja", "zh", "ko", "hr", "eu"])
def test_general_frequencies_need_no_tokeniser(lang):
    common = {"en": "water", "ja": "水", "zh": "水", "ko": "사람", "hr": "voda", "eu": "ura"}[lang]
    text = Text(ble.Corpus.build([f"{common} qxzvk"], lang))
    zipf = zipf_frequencies(text)
    if lang == "eu":  # wordfreq would answer with Spanish
        assert zipf is None and ble.terms(text.corpus)
    else:
        assert zipf[text.lemmas.index[common]] > 4.5 > 2.5 > zipf[text.lemmas.index["qxzvk"]]


def test_the_weights_are_those_of_todays_features():
    text = Text(ble.Corpus.build(prose(20), "en"))
    assert set(featurise(text, find_candidates(text, CPU))) - {"debris"} == set(
        TermScorer.load().names
    )


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.xlsx"])
def test_the_list_serves_as_terms(name, cli):
    Path("corpus.txt").write_text("\n".join(prose()))
    cli(f"terms corpus.txt --lang en --max-terms 6 --no-encoder -o {name}")
    assert ble.read_terms(name, ("en", "fr")) == list(entries(prose(), max_terms=6))
    if name == "out.tsv":
        header, *rows = (line.split("\t") for line in Path(name).read_text().splitlines())
        assert header == ["term", "score", "count", "variants", "acronym", "example", "document"]
        assert [float(row[1]) for row in rows] == sorted((float(x[1]) for x in rows), reverse=True)
        for term, _, count, _, _, example, document in rows:
            assert int(count) == " ".join(prose()).count(term)
            assert term in example and example in prose() and document == "corpus.txt"


def test_text_stays_text():
    entry = ble.Entry("rotor", 0.5, 2, ("rotors",), example='=1+1 is\tthe "rotor"')
    for name in "out.csv", "out.xlsx", "out.jsonl":
        ble.write([entry], name)
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1][5] == '\'=1+1 is the "rotor"'
    assert openpyxl.load_workbook("out.xlsx").active["F2"].data_type == "s"
    assert json.loads(Path("out.jsonl").read_text())["variants"] == ["rotors"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("-o out.tbx", "extension"), ("--exclude stop.txt -o stop.txt.tsv", "stop.txt")],
)
def test_refusals(options, cause, cli):
    Path("corpus.txt").write_text("\n".join(prose(10)))
    assert cause in cli(f"terms corpus.txt --lang en {options}", 2).err
    assert [path.name for path in Path().iterdir()] == ["corpus.txt"]


@pytest.mark.parametrize(("method", "has_phrases"), [("fusion", True), ("sa", False)])
def test_extract_makes_the_same_choice(method, has_phrases):
    corpus = ble.Corpus.build(prose(), "en")
    task = ble.Task(corpus, corpus, [(word, word) for word in VERBS + EVERYDAY])
    listed = [
        x.term for x in ble.terms(corpus, exclude=["rotor"]) if has_phrases or " " not in x.term
    ]
    ranking = ble.extract(task, method=method, max_terms=5, exclude=["rotors"], explain=False)
    assert list(ranking) == listed[:5]
    asked = ble.extract(task, ["rotor", "nacelle"], method, exclude=["rotors"], explain=False)
    assert list(asked) == ["nacelle"]


def test_the_measure_counts_repeats_once():
    found = precisions(["Rotors", "rotor", "day", "blade"], ["rotor", "blades", "blade"], "en")
    assert found == {"first 300": pytest.approx(100 * 2 / 300), "the list's length": 50}
