"""Dictionaries and term lists as other programs save them."""

import base64
import io
import logging
import zipfile
from pathlib import Path

import openpyxl
import pytest

import ble_torch as ble
from ble_torch.core.lexicon import fit_lexicon
from ble_torch.core.seeds import fit_terms, fit_to_corpora
from ble_torch.termbases.read import read_term_list
from tests.helpers import INPUTS, python

FR_EN = ("fr", "en")
FOUR = [("éolienne", "wind turbine"), ("pale", "blade"), ("moyeu", "hub"), ("mât", "tower")]
BLADE = [("pale", "blade")]


def saved(content, name="words.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read(content, name="words.csv", langs=FR_EN):
    return ble.read_lexicon(saved(content, name), langs).pairs


def pairs(text):
    return [tuple(pair.split("=")) for pair in text.split("; ")]


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    return book


def ods(rows):
    table = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:table="{table}"><office:body><office:spreadsheet>'
            f'<table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


def ods_row(cells, repeats=1):
    cell = '<table:table-cell table:number-columns-repeated="{}" office:value-type="string">'
    cells = [f"{cell.format(repeats)}<text:p>{text}</text:p></table:table-cell>" for text in cells]
    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    return f"{start}{''.join(cells)}</table:table-row>"


@pytest.mark.parametrize(
    ("name", "langs", "expected"),
    [
        ("deepl4.csv", FR_EN, FOUR),
        ("deepl4.csv", ("de", "fr"), [("Rotorblatt", "pale")]),
        ("iate.csv", FR_EN, FOUR),
        ("memoq.csv", FR_EN, FOUR),
        ("header-region.csv", FR_EN, FOUR),
        ("header-region.csv", None, FOUR),
        ("xlsx-dimension-stale.xlsx", FR_EN, FOUR),
        ("excel-97.xls", FR_EN, FOUR),
        ("tbx-deprecated.tbx", FR_EN, FOUR[:1]),
        ("tbx-sjis.tbx", ("ja", "en"), [("風車", "wind turbine")]),
        ("multiterm.xml", FR_EN, BLADE),
        ("pairs.tmx", ("en", "fr"), [("blade", "pale")]),
        (
            "synonyms.csv",
            FR_EN,
            pairs("pale=blade; pale=vane; moyeu=hub; mât=tower; mât=mast")
            + pairs("nacelle=nacelle; nacelle=housing"),
        ),
        (
            "dictcc.txt",
            ("de", "en"),
            pairs(
                "Nabe=hub; Lager=bearing; Getriebe=gearbox; schmieren=lubricate; Schrauben=bolts"
            ),
        ),
        (
            "cedict.u8",
            ("zh-CN", "en"),
            pairs("风机=wind turbine; 风机=fan; 叶片=blade; 叶片=vane"),
        ),
        (
            "cedict.u8",
            ("zh-TW", "en"),
            pairs("風機=wind turbine; 風機=fan; 葉片=blade; 葉片=vane"),
        ),
    ],
)
def test_other_programs_files(name, langs, expected):
    assert ble.read_lexicon(INPUTS / name, langs).pairs == expected


@pytest.mark.parametrize(
    "header",
    [
        "Englisch,Deutsch,Französisch",
        "英语,德语,法语",
        "английский,немецкий,французский",
        "Język angielski,Język niemiecki,Język francuski",
        "en-US,de-DE,fr-FR",
        "eng,ger,fre",
        "term_en,term_de,term_fr",
        "American English,Swiss High German,Canadian French",
        "Term (EN),Notes (FR),Terme (FR)",
        "English,French gender,French",
        "Target,Comment,Source",
        "Anglais,Remarque,Terme",
        "Client:,ACME,\nMade by,Anna,\nEnglish,German,French",
    ],
)
@pytest.mark.parametrize("langs", [FR_EN, ("fr-FR", "en-US")])
def test_a_header_picks_the_columns(header, langs):
    assert read(f"{header}\nblade,Blatt,pale\n", langs=langs) == BLADE


@pytest.mark.parametrize(
    ("text", "langs", "expected"),
    [
        ("fr,English (UK),English (US)\npneu,tyre,tire", ("fr", "en-US"), "pneu=tire"),
        ("fr,English (UK),English (US)\npneu,tyre,tire", FR_EN, "pneu=tyre; pneu=tire"),
        ("ID,en,Indonesian\nT1,blade,bilah", ("id", "en"), "bilah=blade"),
        ("en,id\nblade,bilah", ("id", "en"), "bilah=blade"),
        ("fr,en,Status\npale,blade,ok\npale,wing,Deprecated", FR_EN, "pale=blade"),
        ("Wind,pale,blade\nWind,mât,mast\nWind,axe,axis\nWind,vis,screw", FR_EN, None),
        ("pale\tblade\nmât\tmast\ncible\tsource\n", FR_EN, "pale=blade; mât=mast; cible=source"),
        ("Pale\tBlade\nCible\tSource\n", FR_EN, "Pale=Blade; Cible=Source"),
        ("français,French\nanglais,English", FR_EN, "français=French; anglais=English"),
        ("cor anglais,French horn\nest,is", FR_EN, "cor anglais=French horn; est=is"),
        ('"a","b","FR","EN"\n"c","d\te","FR","EN"', FR_EN, "a=b; c=d e"),
        ("est,is", FR_EN, "est=is"),
        ('mât\t"wind\ntower"\npale\tblade', FR_EN, "mât=wind tower; pale=blade"),
        ('pouce\t"\npale\tblade\ninch\t"\n', FR_EN, 'pouce="; pale=blade; inch="'),
        ("fr;en\npale;blade\nfr;en\nmât;mast\nTotal;2", FR_EN, "pale=blade; mât=mast"),
        ("pale;blade\ntotal;total", FR_EN, "pale=blade; total=total"),
    ],
)
def test_layouts(text, langs, expected):
    assert read(text, langs=langs) == pairs(expected or "pale=blade; mât=mast; axe=axis; vis=screw")


@pytest.mark.parametrize(
    ("content", "name", "present"),
    [
        ((INPUTS / "tbx-wrong-langs.tbx").read_text(), "a.tbx", "en, de"),
        ("English,Deutsch\nblade,Blatt\n", "a.csv", "'English' .en., 'Deutsch' .de."),
        ("de\tes\nBlatt\tpala\n", "a.tsv", "de, es"),
        ("Blatt,blade,DE,EN\n", "a.csv", "de, en"),
        ("French,Notes\npale,a part\n", "a.csv", "'French'"),
    ],
)
def test_a_missing_language_is_refused(content, name, present):
    with pytest.raises(ble.InputError, match=f"{name}: has terms in {present}.* fr and en"):
        read(content, name)


@pytest.mark.parametrize(
    "cell",
    [
        *("1,2-dichloroethane", "N,N-dimethylamine", "cis,cis-muconate", "1, 2-diol", "1,5 MW"),
        *("km/h", "km / h", "and/or", "I/O", "drag/lift ratio", "C++", "<script>", "|", "(+)"),
        *("poly(vinyl chloride)", "(S)-ibuprofen", "benzo[a]pyrene", "iron (III) chloride"),
        *("t(9;22)", "log(n)", "R&amp;D", "health, safety and environment", "diabetes, type 2"),
    ],
)
def test_punctuation_that_belongs_to_a_term(cell):
    assert read(f"pale\tblade\nx\t{cell}\n") == [*BLADE, ("x", cell)]


@pytest.mark.parametrize(
    "cell",
    [
        *("blade,vane", "blade; vane;", "blade (of a fan, say), vane [tech.]", "blade、vane"),
        *("(fan) blade | vane {n}", "blade(s) / vane(n.)", "blade（名）；vane"),
    ],
)
def test_synonyms_and_notes(cell):
    assert read(f"pale\t{cell}\n") == pairs("pale=blade; pale=vane")


def test_a_rare_comma_stays_where_synonyms_have_their_own_rows():
    rows = "".join(f"mot{n // 2}\tword{n}\n" for n in range(200))
    assert read(rows + "chaque jour\tday in, day out")[200:] == [("chaque jour", "day in, day out")]


def test_all_visible_sheets_are_read():
    workbook(
        cover=[["Wind energy glossary"]],
        first=[["English", "French"], *(pair[::-1] for pair in FOUR[:2])],
        continued=[FOUR[2][::-1]],
        german=[["German", "English"], ["Nabe", "hub"]],
        second=[[None, "Français", "Anglais"], [None, *FOUR[3]]],
        old=[["French", "English"], *([f"vieux{n}", "old"] for n in range(9))],
        hidden=["old"],
    ).save("a.xlsx")
    assert ble.read_lexicon("a.xlsx", FR_EN).pairs == FOUR
    assert ble.read_lexicon("a.xlsx").swapped().pairs == FOUR
    assert ble.read_terms("a.xlsx", FR_EN) == [source for source, _ in FOUR]


def test_ods():
    assert read(ods("".join(map(ods_row, FOUR))), "a.ods") == FOUR


@pytest.mark.parametrize(("place", "value"), [("XFD1", None), ("XFD1048576", " ")])
def test_a_far_cell_costs_no_memory(place, value):
    resource = "import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))"
    pytest.importorskip("resource")
    book = workbook(a=[(f"mot{n}", f"word{n}") for n in range(3000)], b=FOUR, hidden=["b"])
    book["a"][place] = value
    book["a"][place].font = openpyxl.styles.Font(bold=True)
    book.save("a.xlsx")
    code = f"{resource}; import ble_torch as ble; print(ble.read_lexicon('a.xlsx'))"
    assert python("-c", code, OPENBLAS_NUM_THREADS="1").stdout == "Lexicon(3,000 pairs)\n"


def test_files_that_expand_are_refused():
    workbook(a=FOUR).save("a.xlsx")
    with zipfile.ZipFile("a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(70 << 20))
    with pytest.raises(ble.InputError, match="unpacks to 70 MB; the limit"):
        ble.read_lexicon("a.xlsx")
    with pytest.raises(ble.InputError, match="spans over 16,000,000 cells"):
        read(ods(ods_row(["a"], repeats=4100)), "a.ods")
    with pytest.raises(ble.InputError, match="line 1: has over 16,384 columns"):
        read("a," * 20_000)
    for entities in '<!ENTITY a "x"><!ENTITY b "&a;&a;">', f"<!ENTITY b '{'x' * 101}'>":
        with pytest.raises(ble.InputError, match="an XML entity holds others, or over 100"):
            read(f"<!DOCTYPE tbx [{entities}]><tbx>&b;</tbx>", "a.tbx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'<?xml version="1.0" encoding="x-none"?><a/>', "encoding x-none is unknown"),
        (b"<a>\n\xe9</a>", "line 2: not in utf-8"),
        (b"<html/>", "no entries of TBX"),
        (b"<a>", "not well-formed"),
    ],
)
def test_faults_in_xml(content, message):
    with pytest.raises(ble.InputError, match=message):
        read(content, "a.xml")


def test_a_termbase_as_a_term_list_has_its_untranslated_entries():
    entry = (
        '<termEntry><langSet xml:lang="fr"><tig><term>nacelle</term></tig></langSet></termEntry>'
    )
    text = (INPUTS / "tbx-deprecated.tbx").read_text("utf-8").replace("</body>", entry + "</body>")
    assert ble.read_terms(saved(text, "a.tbx"), FR_EN) == ["éolienne", "nacelle"]


def test_tmx_formatting_codes_are_not_text():
    marked = "<bpt>&lt;b></bpt>bla<ept>&lt;/b></ept>de"
    assert read((INPUTS / "pairs.tmx").read_text().replace("blade", marked), "a.tmx") == BLADE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ((INPUTS / "terms-comma.txt").read_text(), None),
        ("1,2-diol\n2,4-D\n", None),
        ("cancer, sein\npuissance de 1,5 MW\npale\n", None),
        ("term\tscore\ntotal\t0.9\n", ["total"]),
        ("French\npale\n", ["pale"]),
        ("term\tscore\tcount\nligne(s)\t0.9\t12\n", ["ligne(s)"]),
        ("English,French\nblade,pale\n,moyeu (n.m.)\n", ["pale", "moyeu"]),
    ],
)
def test_term_lists(text, expected):
    assert ble.read_terms(saved(text, "a.txt"), FR_EN) == (expected or text.splitlines())


def test_freedict_with_parts_of_speech_and_idioms():
    article = (
        "blade /bleɪd/\nI.  <N> 1.  łopata, ostrze (of sth - czegoś)\n 2. blades  łyżwy\n"
        " 3.  blade of grass (:blade :of :grass)\n - źdźbło\nII.  <V>  ciąć\n"
        "III.  <N Comp>blade tip /tɪp/   końcówka\n"
    ).encode()
    saved(article, "freedict-eng-pol.dict")
    size = base64.b64encode(len(article).to_bytes(3)).decode()
    found = read(f"blade\tA\t{size}\n", "freedict-eng-pol.index", ("en", "pl"))
    assert found == pairs(
        "blade=łopata; blade=ostrze; blades=łyżwy; blade of grass=źdźbło; blade=ciąć; "
        "blade tip=końcówka"
    )
    assert ble.read_lexicon("freedict-eng-pol.dict", ("pl", "en")).swapped().pairs == found


@pytest.fixture
def corpora():
    french = ble.Corpus.build(["éolienne pale rotor"], "fr")
    return french, ble.Corpus.build(["wind turbine blade rotor"], "en")


@pytest.mark.parametrize(
    "given",
    [
        INPUTS / "deepl4.csv",
        str(INPUTS / "iate.csv"),
        dict(FOUR),
        {source: [target] for source, target in FOUR},
        FOUR,
        [list(pair[::-1]) for pair in FOUR],
        [INPUTS / "tbx-deprecated.tbx", ble.Lexicon(BLADE), {"moyeu": "hub"}, [FOUR[3]]],
    ],
)
def test_a_dictionary_in_python(corpora, given):
    assert ble.Task(*corpora, given).dictionary.pairs[:4] == FOUR


@pytest.mark.parametrize("given", [3, [("a", "b", "c")], {"a": 1}, [("a", None)]])
def test_what_is_no_dictionary(corpora, given):
    with pytest.raises(ble.InputError, match="of terms"):
        ble.Task(*corpora, given)


def test_named_languages_decide_the_direction(corpora):
    lexicon = ble.read_lexicon(saved("English,French\npale,blade\n"))
    assert ble.Task(*corpora, lexicon).dictionary.pairs[0] == ("blade", "pale")
    assert fit_lexicon(lexicon, ("und", "und"), lambda a, _: a == "blade") == lexicon.swapped()
    with pytest.raises(ble.InputError, match=r"has terms in en and de, but .* fr and en"):
        ble.Task(*corpora, ble.read_lexicon(INPUTS / "tbx-wrong-langs.tbx"))


def test_a_line_for_each_file(corpora, caplog):
    caplog.set_level(logging.INFO, "ble_torch")
    source, target = ((corpus.vocab, corpus.analyser) for corpus in corpora)
    files = saved("blade\tpale\nhub\tmoyeu\n", "a.tsv"), saved((INPUTS / "memoq.csv").read_bytes())
    ble.Task(*corpora, files)
    fit_to_corpora(saved("fr,en\nrotor,rotor\n", "gold.csv"), source, target)
    fit_terms(read_term_list(saved("pales\nmât\n", "terms.txt"), FR_EN), source)
    assert [line.message for line in caplog.records if line.levelno == logging.INFO][-4:] == [
        "a.tsv: column 1 to column 2, swapped; 2 pairs, 1 in the corpora",
        "words.csv: 'French' to 'English_United_Kingdom'; 4 pairs, 2 in the corpora",
        "gold.csv: 'fr' to 'en'; 1 pairs, 1 in the corpora",
        "terms.txt: one column; 2 terms, 1 in the source corpus",
    ]
