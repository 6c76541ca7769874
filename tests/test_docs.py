"""Runs the manual's examples as a new user would: on folders of PDFs and an Excel dictionary."""

import re
from pathlib import Path

import openpyxl
import pytest

import ble_torch as ble
from tests.helpers import ROOT, pdf

EXAMPLE = re.compile(r"```(python|console)\n(.*?)```", re.S)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, world, cli):
    for side, lang in enumerate(("fr", "en")):
        Path("articles", lang).mkdir(parents=True)
        for number in range(2):
            lines = [
                line.strip().capitalize() + "."
                for line in world.languages.sentences(side, 8000, number)
            ]
            Path("articles", lang, f"{number}.pdf").write_bytes(pdf(lines))
    book = openpyxl.Workbook()
    for row in ("French", "English"), *world.task.dictionary:
        book.active.append(row)
    book.save("fr-en.xlsx")
    ble.write(world.gold, "gold.tsv")

    names = {}
    for kind, code in EXAMPLE.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(code, names)
        for line in re.findall(r"^\$ ble-torch (.*)", code, re.M):
            cli(line)
            assert Path(line.rpartition(" -o ")[2]).exists() or " -o " not in line
    if Path("glossary.tbx").exists():
        pairs = set(ble.read_lexicon("glossary.tbx"))
        assert len(pairs & set(world.gold)) > len(world.gold) / 2
