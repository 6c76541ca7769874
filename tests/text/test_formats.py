"""Each format gives the words that its own program shows."""

import ctypes
import gzip
import io
import zipfile
from pathlib import Path

import pytest

import ble_torch as ble
from ble_torch.text.analyser import Analyser
from ble_torch.text.documents import Reader
from ble_torch.text.html import html_text
from ble_torch.text.wrapping import mend_words
from tests.helpers import INPUTS


def lines(name, content=None):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    text = "".join(Reader(Analyser()).read(Path(name), False))
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def zipped(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def links(**targets):
    items = (f'<Relationship Type="x/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(items)}</Relationships>"


def docx(body, **parts):
    return zipped(
        {
            "_rels/.rels": links(officeDocument="word/document.xml"),
            "word/document.xml": f"<document><body>{body}</body></document>",
            "word/_rels/document.xml.rels": links(**{kind: f"{kind}.xml" for kind in parts}),
        }
        | {f"word/{kind}.xml": f"<{kind}>{xml}</{kind}>" for kind, xml in parts.items()}
    )


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def epub(page):
    return zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="o/i.opf"/></c>',
            "o/i.opf": '<p><item id="a" href="a%20b.xhtml"/><itemref idref="a"/></p>',
            "o/a b.xhtml": page,
        }
    )


def placed(*pages):
    """A PDF from each page's (text, x, y, size)."""
    import pypdfium2
    from pypdfium2 import raw

    document, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for pieces in pages:
        page = document.new_page(600, 800)
        for words, x, y, size in pieces:
            text = raw.FPDFPageObj_NewTextObj(document, b"Courier", size)
            wide = ctypes.create_string_buffer(f"{words}\0".encode("utf-16-le"))
            raw.FPDFText_SetText(text, ctypes.cast(wide, raw.FPDF_WIDESTRING))
            raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, x, y)
            raw.FPDFPage_InsertObject(page, text)
        page.gen_content()
    document.save(saved)
    return saved.getvalue()


SAMPLES = {
    "docx-tracked.docx": ["The gearbox drives the generator in the nacelle by a shaft."],
    "docx-strict.docx": ["The gearbox drives the generator in the nacelle by a shaft."],
    "html-ruby.html": ["風力発電"],
    "html-sup.html": ["The gearbox drives the generator. It emits no CO2.", "Accept", "Reject"],
    "pdf-superscript.pdf": ["The gearbox drives the generator in the nacelle."],
    "pdf-tex-accents.pdf": ["Le générateur produit de l'électricité sur le mât."],
    "pdf-running-head.pdf": [
        "The rotor of a modern turbine turns slowly, and so the main shaft drives a gearbox that "
        "raises the speed. The fast shaft then drives a large electric generator in the nacelle. "
        "A cable carries the current down the tower to a transformer at its foot, from which the "
        "power flows to the grid of the whole region.",
        "The yaw drive turns the nacelle into the wind whenever the vane reports it.",
    ],
    "folder-markup/a.rtf": ["L'éolienne produit de l'électricité."],
    "folder-markup/b.xml": ["L'éolienne tourne."],
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("saved_as", [None, "a.txt", "a", "a.doc"])
def test_samples_under_any_name(name, saved_as):
    assert lines(saved_as or Path(name).name, (INPUTS / name).read_bytes()) == SAMPLES[name]


BOX = f"<txbxContent><p>{run('A box.')}</p></txbxContent>"
MADE = {
    "a.docx": docx(
        f"<p>{run('The ro')}<del><r><delText>x</delText></r></del><ins>{run('tor')}</ins>"
        + run("12", '<rStyle val="up"/>')
        + f"<moveFrom>{run(' moved')}</moveFrom>{run(' hidden', '<vanish/>')}"
        + f"<r><AlternateContent><Choice><drawing>{BOX}</drawing></Choice>"
        + f"<Fallback><pict>{BOX}</pict></Fallback></AlternateContent></r>"
        + f"<r><instrText>REF a</instrText></r>{run(' turns.')}</p>",
        styles='<style styleId="up"><rPr><vertAlign val="superscript"/></rPr></style>',
        footnotes=f"<footnote><p>{run('A note.')}</p></footnote>",
        endnotes=f"<endnote><p>{run('The end.')}</p></endnote>",
        header=f"<p>{run('Acme')}</p>",
    ),
    "a.odt": zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": '<d><style name="up"><text-properties text-position="super 58%"/>'
            "</style><tracked-changes><p>gone</p></tracked-changes><p>The<s/>rotor"
            '<span style-name="up">12</span><frame><p>A box.</p></frame><note><note-citation>1'
            "</note-citation><p>A note.</p></note> turns.</p><h>The end.</h></d>",
        }
    ),
    "a.rtf": r"{\rtf1{\header Acme\par}The rotor{\super 12}{\deleted x}{\v y}{\footnote A note.}"
    r"{\shp{\*\shpinst{\shptxt A box.}}{\shprslt A box.}} {\field{\*\fldinst REF}{\fldrslt turns}}"
    r".\par The end.}",
    "a.xml": "<TEI><teiHeader>Acme</teiHeader><x>The <y>ro</y>tor<sup>12</sup><note>A note.</note>"
    "\n turns.</x><x>A box.</x><x><w>The</w><w>end.</w></x></TEI>",
    "a.md": "---\ntitle: Acme\n---\nThe **ro**tor[^n]\n[turns](a/page.html).\n\n> A box.\n\n"
    "# The end.\n\n[^n]: A note.\n",
    "a.xhtml": '<html><head><script src="a.js"/><title/></head><body><p>The rotor turns.</p>'
    "<label>A box.</label><select><option>A note.</option></select>The end.</body></html>",
    "a.epub": epub("<p>The rotor turns.<p>A box.<p>A note.<p>The end."),
    "a.pptx": zipped(
        {
            "_rels/.rels": links(officeDocument="ppt/p.xml"),
            "ppt/p.xml": "<presentation/>",
            "ppt/_rels/p.xml.rels": links(slide="s/1.xml"),
            "ppt/s/1.xml": f'<sld><sp><nvPr><ph type="ftr"/></nvPr><p>{run("Acme")}</p></sp><p>'
            f"{run('The rotor turns.')}<br/>{run('A box.')}</p><p>{run('The end.')}</p></sld>",
            "ppt/s/_rels/1.xml.rels": links(notesSlide="../n.xml"),
            "ppt/n.xml": f"<notes><p>{run('A note.')}</p></notes>",
        }
    ),
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>The rotor</i>\n\n"
    "2\n00:00:02,000 --> 00:00:03,000\nturns. A box.\nA note. The end.",
    "a.eml": "Subject: Acme\nContent-Transfer-Encoding: quoted-printable\n\n"
    "The ro=\ntor turns.\nA box.\nA note.\nThe end.\n",
    "wiki_00": '<doc id="1">\nThe rotor turns.\nA box.\n</doc>\n<doc id="2">\nA note.\nThe end.\n',
}


@pytest.mark.parametrize("name", MADE)
def test_text_notes_and_boxes_are_read_once(name):
    assert sorted(lines(name, MADE[name])) == ["A box.", "A note.", "The end.", "The rotor turns."]


def test_rtf_follows_each_fonts_code_page():
    fonts = r"{\rtf1\ansicpg1251{\fonttbl{\f1\fcharset128 B;}}"
    assert lines("a.rtf", fonts + r"\'e2\'e5\'f1 {\f1\'95\'97} m\u226\'3ft}") == ["вес 風 mât"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("30 m<sup>2</sup> min<sup>-1</sup> Ca<sup>2+</sup>", "30 m2 min-1 Ca2+"),
        ("le XIX<sup>e</sup>, M<sup>me</sup>, du <sup>18</sup>F", "le XIXe, Mme, du 18F"),
        ("10<sup>6</sup> cells<sup>2</sup>", "10^6 cells"),
        ("BRCA1<sup>3–5</sup> dose<sup>a,b</sup> Teflon<sup>TM</sup>", "BRCA1 dose Teflon"),
        ("mât<sup>[note 1]</sup>et 風<sup>1</sup>力", "mât et 風力"),
        ("<a href=a>Home</a><a href=b>Help</a> <a href=c>ro</a><a href=c>tor", "Home Help rotor"),
    ],
)
def test_note_marks_go_and_words_stay_whole(markup, text):
    assert html_text(markup, "a") == text


def test_a_word_runs_on_past_a_footnote_and_a_changing_head():
    first = [
        ("Rotors 7", 50, 770, 10),
        ("The shaft of the rotor drives a gen-", 50, 700, 10),
        ("A note in small type.", 50, 60, 8),
    ]
    second = [("8 Towers", 50, 770, 10), ("erator in the nacelle.", 50, 700, 10)]
    assert lines("a.pdf", placed(first, second)) == [
        "The shaft of the rotor drives a generator in the nacelle.",
        "A note in small type.",
    ]


def test_an_accent_may_come_before_its_letter_or_after_the_line():
    page = [("´", 50.5, 702.5, 10), ("Etude du ma", 50, 700, 10), ("ˆt", 110, 700, 10)]
    page += [("Le g´", 50, 600, 10), ("el", 74, 600, 10)]
    assert lines("a.pdf", placed(page)) == ["Étude du mât", "Le gél"]


def test_a_text_that_breaks_only_at_hyphens_keeps_them():
    text = "off-grid, on-site: off-\ngrid on-\nsite wind-\npowered"
    assert mend_words(text).endswith("off-grid on-site wind-powered")


def test_a_scan_is_named_under_quiet_from_any_worker(monkeypatch, capfd):
    from ble_torch.cli import main
    from ble_torch.core import shards

    monkeypatch.setattr(shards, "JOB_BYTES", 1)
    Path("in").mkdir()
    Path("in/a.txt").write_text("Le rotor tourne.")
    Path("in/scan.pdf").write_bytes(placed([]))
    monkeypatch.setattr("sys.argv", "ble-torch prepare in --lang fr -o out -q --threads 2".split())
    with pytest.raises(SystemExit, match="0"):
        main()
    assert "scan.pdf: has no text, only pictures of it; run OCR" in capfd.readouterr().err


DEEP, LARGE = "nested deeper than the limit of 5,000", "unpacks to more than the limit of 100 MB"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.html", lambda: "<div>" * 100_000, DEEP),
        ("a.html", lambda: "<ul><li>" * 100_000, DEEP),
        ("a.xml", lambda: "<a>" * 100_000, DEEP),
        ("a.rtf", lambda: r"{\rtf1" + "{" * 100_000, DEEP),
        ("a.docx", lambda: docx("<sdt>" * 100_000), DEEP),
        ("a.docx", lambda: docx(" " * 101_000_000), LARGE),
        ("a.epub", lambda: epub(" " * 101_000_000), LARGE),
        ("a.html.gz", lambda: gzip.compress(b" " * 101_000_000, 1), LARGE),
    ],
)
def test_limits(name, content, message):
    with pytest.raises(ble.InputError, match=f"{name}: .*{message}"):
        lines(name, content())


def test_a_long_page_of_unclosed_tags_is_not_deep():
    assert html_text("<p><font>rotor" * 6000, "a").split() == ["rotor"] * 6000
