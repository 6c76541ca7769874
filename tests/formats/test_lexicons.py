import gzip
from pathlib import Path

import openpyxl
import pytest

import ble_torch as ble

PAIRS = [
    ("œdème", "edema"),
    ("cancer du sein", "breast cancer"),
    ("nul", "null"),
    ("nan", "nan"),
    ("sodium", "NA"),
]


def table(template, start="", end=""):
    return start + "".join(template.format(*pair, n=n) for n, pair in enumerate(PAIRS)) + end


def read(text, name="words.csv", encoding="utf-8", langs=None):
    Path(name).write_bytes(text.encode(encoding))
    return ble.read_lexicon(name, langs).pairs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        table("{}\t{}\n"),
        table("{},{}\r\n", "source,target\r\n"),
        table('"{}";"{}"\r', "sep=;\rFrançais;Anglais\r"),
        table(" {} \t {}\tnoun, common\n\n", "My medical words\n\n"),
        table("{n};{};{};0,5\n", "Glossary;;;\n;;;\nID;Terme (FR);Terme (EN);Score\n", ";;;\n"),
        table("{n}\t{}\t{}\n"),
        table("{1}\t{0}\n", "# a comment\nTarget\tSource\n"),
    ],
)
def test_variants_give_the_clean_pairs(text, encoding):
    assert read(text, encoding=encoding) == PAIRS


def test_muse_files_and_an_ambiguous_line():
    assert read("chat cat\nchien dog\n") == [("chat", "cat"), ("chien", "dog")]
    for text in (
        "chat cat\ncancer du sein breast cancer\n",
        "chat\tcat\ncancer du sein breast cancer\n",
    ):
        with pytest.raises(ble.InputError, match=r"words\.csv, line 2: cannot tell"):
            read(text)


def test_quotes_and_words_that_look_like_titles():
    assert read('terme\tterm\npouce\t"\nsource\tsource\n') == [
        ("terme", "term"),
        ("pouce", '"'),
        ("source", "source"),
    ]
    with pytest.raises(ble.InputError, match="line 2: a quote"):
        read('a,b\nc,"d\ne,f\n')


def test_quoted_cells_and_odd_spaces_in_a_tsv():
    assert read('"a\tb"\t"c ""d"""\n"\t"\ne\u00a0f\tg\n') == [
        ("a b", 'c "d"'),
        ('"', '"'),
        ("e f", "g"),
    ]


def test_languages_pick_among_columns():
    assert read("de,en,fr\nWind,wind,vent\n", langs=("fr", "en")) == [("vent", "wind")]


def test_xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet()
    for row in [None, "Title"], [], [None, "French", "English"], *([None, *pair] for pair in PAIRS):
        sheet.append(row)
    book.save("words.xlsx")
    assert ble.read_lexicon("words.xlsx").pairs == PAIRS
    with pytest.raises(ble.InputError, match="not an xlsx"):
        read("text", "bad.xlsx")


def test_tbx_of_2019():
    sections = "".join(
        f'<langSec xml:lang="{lang}">'
        + "".join(f"<termSec><term>{term}</term></termSec>" for term in terms)
        + "</langSec>"
        for lang, terms in (("en-GB", ["blade", "vane"]), ("de", ["Blatt"]), ("fr", ["pale"]))
    )
    body = f"<text><body><conceptEntry>{sections}</conceptEntry></body></text>"
    text = f'<tbx xmlns="urn:iso:std:iso:30042:ed-2">{body}</tbx>'
    assert read(text, "a.tbx", langs=("fr", "en")) == [("pale", "blade"), ("pale", "vane")]
    with pytest.raises(ble.InputError, match="--langs"):
        read(text, "a.tbx")


def test_dictd():
    entries = (
        "info\n".ljust(64),
        "pale /pal/ <n>\n1. blade, vane\n2. paddle (of an oar)\n".ljust(64),
        "vent\nwind\nair in motion\n",
    )
    Path("a.dict.dz").write_bytes(gzip.compress("".join(entries).encode()))
    pairs = read("00databaseinfo\tA\tBA\npale\tBA\tBA\nvent\tCA\tY\n", "a.index")
    assert pairs == [("pale", "blade"), ("pale", "vane"), ("pale", "paddle"), ("vent", "wind")]


@pytest.mark.parametrize(
    "text",
    [
        "source\ncancer du sein\n",
        "Term\nsource\n\ncancer du sein",
        "source\tsource\ncancer du sein\tx\nsource\tspring\n",
    ],
)
def test_term_lists(text):
    Path("terms.txt").write_text(text)
    assert ble.read_terms("terms.txt") == ["source", "cancer du sein"]
