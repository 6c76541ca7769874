import random
from collections import Counter
from pathlib import Path

import pytest
import torch

import ble_torch as ble
from ble_torch.core.text import Text
from ble_torch.terminology import occurrences
from ble_torch.terminology.lookup import occurring, usual_variants
from ble_torch.terminology.occurrences import Shape, decode, encode, examples, find, frequent_runs
from tests.helpers import from_text

CPU = torch.device("cpu")
WORDS = ["rotor", "blade", "hub", "of", "B", "2", "the", ","]


@pytest.fixture(params=[0, 1])
def case(request, monkeypatch):
    """A text of many blocks, and every run of up to four lemmas in it, by brute force."""
    draw = random.Random(request.param)
    lines = [draw.choices(WORDS, k=draw.randint(1, 12)) for _ in range(400)]
    corpus = from_text("".join(" ".join(line) + "\n" for line in lines), "en")
    monkeypatch.setattr("ble_torch.core.text.BLOCK", 1000)
    clauses = [part.split() for line in lines for part in " ".join(line).lower().split(",")]
    clauses = [[word for word in clause if word != "the"] for clause in clauses]
    runs = (x[i : i + n] for x in clauses for n in range(1, 5) for i in range(len(x) - n + 1))
    return Text(corpus), Counter(map(" ".join, runs))


def test_runs_are_counted_as_by_brute_force(case, device):
    text, expected = case
    edge, inner = (
        torch.tensor([lemma not in barred for lemma in text.lemmas.terms], device=device)
        for barred in (["of"], ["2"])
    )
    runs, counts = frequent_runs(text, Shape(edge, inner, edge, 4), 3)
    assert dict(zip(decode(text, runs), counts.tolist())) == {
        key: count
        for key, count in expected.items()
        if count >= 3 and "of" not in (key[:2], key[-2:]) and " 2 " not in key
    }


def test_a_full_table_keeps_the_frequent_runs(case, monkeypatch):
    text, expected = case
    monkeypatch.setattr(occurrences, "TABLE", 60)
    anything = torch.ones(len(text.lemmas), dtype=torch.bool)
    runs, _ = frequent_runs(text, Shape(anything, anything, anything, 4), 1)
    assert len(runs) <= 120 and {key for key, _ in expected.most_common(30)} < {*decode(text, runs)}


def test_uses_are_counted_and_sampled(case, device):
    text, expected = case
    keys = [*expected, "rotor absent", "hub " * 40, ""]
    uses = find(text, encode(text, keys, device), most=5)
    assert uses.counts.tolist() == [expected[key] for key in keys]
    assert torch.equal(uses.owners.bincount(minlength=len(keys)), uses.counts.clamp_max(5))
    for owner, start, stop, first, following in zip(*(x.tolist() for x in uses[1:])):
        written = [text.forms[form].lower() for form in text.stream[start:stop]]
        assert [word for word in written if word != "the"] == keys[owner].split()
        content = [text.corpus.vocab.terms[word] for word in text.words[first:following]]
        assert content == [word for word in written if word in WORDS[:3]]
    alone = find(text, encode(text, keys[:1], device), most=5)
    assert torch.equal(alone.starts, uses.starts[uses.owners == 0])


def test_a_phrase_is_found_after_64_mb_with_its_document():
    Path("in").mkdir()
    Path("in/a.txt").write_text(("x" * 90 + " " + "y" * 90 + "\n") * 380_000)
    Path("in/b é.txt").write_text("Before. The wind speed rises. After.\n" * 50)
    text = Text(ble.Corpus.build("in", "und"))
    assert occurring(text, ["wind speed"], CPU).counts.tolist() == [50]
    assert examples(text, ["wind speed"], CPU) == [("The wind speed rises.", "b é.txt")]


def test_documents_keep_their_names_when_lines_are_dropped(monkeypatch):
    monkeypatch.setattr("ble_torch.core.text.BLOCK", 10)
    Path("in").mkdir()
    for name, text in ("a", "menu\nmenu\npale\n"), ("b", ""), ("c", "menu\nrotor\n"), ("d", "mât"):
        Path(f"in/{name}.txt").write_text(text)
    text = Text(ble.Corpus.build("in", "fr", dedupe=True))
    found = examples(text, ["mât", "pale", "rotor", "tour"], CPU)
    assert found == [("mât", "d.txt"), ("pale", "a.txt"), ("rotor", "c.txt"), ("", "")]
    assert occurring(text, ["menu"], CPU).counts.tolist() == [1]


def test_a_term_is_looked_up_in_the_spacing_that_the_text_prefers():
    text = Text(from_text("Wind turbines, wind turbine, wind-turbine. Gearboxes. Non-stop.", "en"))
    keys = ["wind-turbine", "gear box", "non stop", "tip speed"]
    found = usual_variants(text, keys, CPU)
    assert list(found.values()) == ["wind turbine", "gearbox", "non-stop", "tip speed"]


def test_an_example_is_the_sentence_of_the_use_in_any_script():
    text = Text(from_text("See fig. 2 first. पवन चलती। ऊर्जा बनती। Then rotors turn! End", "und"))
    found = [example.sentence for example in examples(text, ["first", "ऊर्जा", "end"], CPU)]
    assert found == ["See fig. 2 first.", "ऊर्जा बनती।", "End"]
