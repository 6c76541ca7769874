import csv
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

import ble_torch as ble
from ble_torch.core.ranking import Candidate
from ble_torch.text.analyser import Analyser

HOSTILE = '=1+1 </script><img src=x onerror="document.title=1"> & co'
RANKING = ble.Ranking(
    {
        "pale": [
            Candidate(
                "blade",
                0.9,
                0.9,
                {"spelling": 1.0},
                ("rotor=rotor", "vent=wind"),
                'A "blade", turning.',
            ),
            Candidate("vane", 0.05, 0.05),
        ],
        HOSTILE: [Candidate("-ic", 0.85, 0.85)],
        "moyeu": [Candidate("mean", 0.5, 0.5), Candidate("hub", 0.25, 0.25)],
        "œdème": [],
    },
    (Analyser("fr"), Analyser("en")),
    {"œdème": "absent from the source corpus"},
    {"pale": "Une pale."},
    {"coverage": 50.0},
)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.jsonl", "a.xlsx", "a.tsv.gz"])
def test_rankings_read_back_whole(name):
    ble.write(RANKING, name)
    assert ble.read_ranking(name) == RANKING


def test_the_tsv_starts_with_the_fixed_columns():
    ble.write(RANKING, "a.tsv")
    rows = [line.split("\t")[:4] for line in Path("a.tsv").read_text().splitlines()]
    assert rows[:2] == [["source", "rank", "target", "score"], ["pale", "1", "blade", "0.9"]]
    assert rows[-1] == ["œdème", "", "", ""]


def test_terms_stay_text_in_spreadsheets():
    ble.write(RANKING, "a.csv")
    ble.write(RANKING, "a.xlsx")
    assert Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(Path("a.csv").read_text().splitlines()))[3][:3] == [
        "'" + HOSTILE,
        "1",
        "'-ic",
    ]
    cell = openpyxl.load_workbook("a.xlsx").active["A4"]
    assert (cell.value, cell.data_type) == (HOSTILE, "s")


def test_glossaries_take_confident_pairs():
    for name in "a.tbx", "a.txt", "a.deepl.tsv":
        ble.write(RANKING, name)
        assert ble.read_lexicon(name).pairs == [("pale", "blade"), (HOSTILE, "-ic")]
    root = ElementTree.parse("a.tbx").getroot()
    entry = root.find("text/body/termEntry")
    assert (root.tag, entry.get("id"), entry.findtext("note")) == (
        "martif",
        "c1",
        "confidence 0.90",
    )
    with pytest.raises(ble.InputError, match="no pair is accepted"):
        ble.write(RANKING, "none.tbx", min_confidence=0.99)
    assert not list(Path().glob("*none*"))


def test_a_reviewed_sheet_is_a_dictionary_and_a_glossary(cli):
    ble.write(RANKING, "review.xlsx")
    with pytest.raises(ble.InputError, match="no row is marked"):
        ble.read_lexicon("review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    for cell, value in {
        "F2": "x",
        "F3": True,
        "F5": "non",
        "F6": "Oui",
        "C7": "edema",
        "F7": "yes",
    }.items():
        book.active[cell] = value
    book.save("review.xlsx")
    expected = [("pale", "blade"), ("pale", "vane"), ("moyeu", "hub"), ("œdème", "edema")]
    assert ble.read_lexicon("review.xlsx").pairs == expected
    cli("export review.xlsx -o a.tbx")
    assert ble.read_lexicon("a.tbx").pairs == expected
    assert cli("export review.xlsx --format deepl").out == "pale\tblade\nmoyeu\thub\nœdème\tedema\n"


def test_the_report_in_a_browser():
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("no Chromium")
    filler = {f"term{n}": [Candidate(f"word{n}", 0.1, n / 1e5)] for n in range(5000)}
    ble.write(
        ble.Ranking(RANKING.candidates | filler, RANKING.analysers, RANKING.reasons),
        "a.html",
        curve=[50, 75],
    )
    # A user reads the first page, sorts by rising confidence, and searches without accents.
    script = """<script>
      const second = () => $("rows").children[1].firstChild.textContent;
      const seen = [$("more").textContent, $("detail").textContent, second()];
      $("measure").click(); $("measure").click(); seen.push(second());
      $("search").value = "OEDEME"; $("search").oninput(); seen.push($("rows").textContent);
      seen.push(document.images.length, document.querySelectorAll("polyline").length);
      document.body.textContent = "SEEN " + seen.join(" | ") + " END";
    </script>"""
    Path("a.html").write_text(Path("a.html").read_text() + script)
    flags = [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "user-data-dir=profile",
        "dump-dom",
    ]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags), Path("a.html").resolve().as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    count, detail, hostile, lowest, found, images, curves = re.search("SEEN (.*) END", page)[
        1
    ].split(" | ")
    assert (count, lowest, images, curves) == ("200 of 5004 terms", "term0", "0", "1")
    assert all(
        part in detail for part in ("blade", "90%", "spelling 100%", "vent = wind", "turning")
    )
    assert "&lt;/script&gt;" in hostile and found == "œdèmeabsent from the source corpus"


def read(text, name="a.tsv"):
    Path(name).write_text(text, "utf-8")
    return ble.read_ranking(name)


def test_a_ranking_after_a_spreadsheet():
    ranking = read(
        "source,rank,target,score,confidence\npale,1,blade,n/a,90%\n,2,vane,0.5,#N/A\n"
        ",,,7,\ntotal,1,total,1,\nTotal,4,,1.5,\n"
    )
    assert ranking.candidates == {
        "pale": [Candidate("blade", -1, 0.9), Candidate("vane", 0.5)],
        "total": [Candidate("total", 1)],
    }


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("source,target,score\npale,blade,high", "a.csv", "line 2: 'high' under 'score' is not a"),
        ("source,target\npale,blade\n,hub", "a.csv", "line 3: the cell under 'source' is empty"),
        ("target,source\nblade", "a.csv", "line 2: the cell under 'source' is empty"),
        ("source\ttarget\tabout\na\tb\t" + "[" * 5000, "a.tsv", "'about' is JSON nested over 100"),
        ("[" * 5000 + "]" * 5000, "a.jsonl", "line 1: JSON nested over 100 deep"),
        ("[1]", "a.jsonl", "line 1: not a JSON object"),
        ('{"source": ["a"], "target": "b"}', "a.jsonl", "under 'source' is not text"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_cell_is_named(text, name, message):
    with pytest.raises(ble.InputError, match=f"{name}.*{message}"):
        read(text, name)


def test_marks_are_found_beside_a_copy_and_a_sheet_of_notes():
    ble.write(RANKING, "a.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    book.copy_worksheet(book.active)["F3"] = "x"
    book.create_sheet("notes", 0).append(["ask", "Anna"])
    book.save("a.xlsx")
    assert [found.accepted for found in ble.read_ranking("a.xlsx")["pale"]] == [None, True]
    assert ble.read_lexicon("a.xlsx").pairs == [("pale", "vane")]


def test_a_sheet_too_long_to_open_is_not_written():
    ten = [Candidate("word", 1.0)] * 10
    with pytest.raises(ble.InputError, match="1,048,581 rows, and a sheet holds 1,048,576"):
        ble.write(ble.Ranking({str(n): ten for n in range(104_858)}), "a.xlsx")
    assert not list(Path().iterdir())
