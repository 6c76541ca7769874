import textwrap
from pathlib import Path

import pytest
from xopen import xopen

import ble_torch as ble
from tests.helpers import counts, from_text, pdf, sentences

TEXT = "Le dépistage précoce révèle un œdème sévère.\nLa fièvre élevée persiste.\n"


def compressed(text, extension):
    with xopen(f"frame{extension}", "wt", encoding="utf-8", threads=0) as file:
        file.write(text)
    return Path(f"frame{extension}").read_bytes()


def test_a_folder_of_mixed_encodings_and_debris():
    Path("folder/deeper").mkdir(parents=True)
    for i, encoding in enumerate(["utf-8", "utf-8-sig", "utf-16", "cp1252"]):
        Path(f"folder/deeper/{i}.txt").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    Path("folder/empty.txt").touch()
    Path("folder/.DS_Store").write_bytes(b"\0\0\0\1Bud1")
    Path("folder/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    corpus = ble.Corpus.build("folder", "fr")
    assert counts(corpus) == dict.fromkeys(counts(from_text(TEXT)), 4)
    assert len(corpus.parts[0].offsets("document")) - 1 == 4
    assert corpus.report()[0] == "7 files read = 4 kept + 1 hidden + 1 empty + 1 not text"


@pytest.mark.parametrize("extension", [".gz", ".xz", ".bz2", ".zst"])
def test_compression_changes_nothing_and_a_cut_is_an_error(extension):
    frames = compressed(TEXT, extension) + compressed(TEXT * 50, extension)
    assert (
        from_text(frames, name=f"a.txt{extension}").fingerprint == from_text(TEXT * 51).fingerprint
    )
    with pytest.raises(ble.InputError, match=rf"cut\.txt\{extension}: damaged or cut short"):
        from_text(frames[:-12], name=f"cut.txt{extension}", path="out")
    assert not list(Path().glob("out*"))
    corpus = ble.Corpus.build(
        [Path("text.txt"), Path(f"cut.txt{extension}")], "fr", skip_damaged=True
    )
    assert corpus.report()[0] == "2 files read = 1 kept + 1 damaged"


def test_wrapped_text_reads_as_running_text():
    text = (
        "La patiente reçoit depuis plusieurs semaines un nouveau traitement contre la douleur "
        "chronique, et le médecin surveille chaque semaine la tension artérielle. "
    ) * 6
    wrapped = textwrap.fill(text, 80).replace("traitement contre", "trai-\ntement contre", 1)
    assert "trai-\n" in wrapped
    assert sentences(from_text(wrapped)) == sentences(from_text(text))


def test_a_broken_compound_keeps_the_hyphen_that_it_has_elsewhere():
    text = "Une sous-routine.\nUne sous-\nroutine et un ro-\nt-\nor."
    assert counts(from_text(text)) == {"sous-routine": 2, "rotor": 1}


def test_a_block_of_distinct_words():
    words = [f"w{n}" for n in range(200_000)]
    assert sentences(ble.Corpus.build([words], pretokenized=True)) == [words]


def test_two_million_words_on_one_line():
    corpus = from_text("pale rotor vent mât " * 500_000)
    assert counts(corpus) == dict.fromkeys(["mât", "pale", "rotor", "vent"], 500_000)


def test_html_keeps_its_text_only():
    page = "<style>p {color: red}</style><h1>Pale</h1>"
    page += "<p>Un <b>ro</b>tor\n &eacute;olien<script>alerte()</script>"
    assert sentences(from_text(page, name="a.html")) == [["pale"], ["rotor", "éolien"]]


def test_pdf():
    assert sentences(from_text(pdf(TEXT.splitlines()), name="a.pdf")) == sentences(from_text(TEXT))


@pytest.mark.parametrize("name", ["bad.pdf", "bad.docx", "bad.rtf", "bad.xml", "bad.srt"])
def test_a_damaged_document_is_named(name):
    with pytest.raises(ble.InputError, match=rf"{name}: (?!holds no words)"):
        from_text("not one", name=name)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "pypdfium2", None)
    with pytest.raises(ble.InputError, match=r"a.pdf: reading PDF needs the 'documents' extra"):
        from_text("", name="a.pdf")


def test_conllu_gives_lemmas_and_filters_by_tag():
    words = [
        ("1-2", "du", "_", "_"),
        ("1", "Grandes", "grand", "ADJ"),
        ("2", "pales", "pale", "NOUN"),
        ("3", "tournent", "tourner", "VERB"),
    ]
    text = (
        "# text = x\n" + "".join("\t".join(word) + "\t_" * 6 + "\n" for word in words) + "\n"
    ) * 2
    assert sentences(from_text(text, name="a.conllu")) == [["grand", "pale", "tourner"]] * 2
    assert (
        sentences(from_text(text, name="a.conllu", pos=("NOUN", "VERB")))
        == [["pale", "tourner"]] * 2
    )
    with pytest.raises(ble.InputError, match="line 1: 2 columns"):
        from_text("1\tmot\n", name="a.conllu")


@pytest.mark.parametrize("text", ["", " \n\n", "le 12, la."])
def test_an_empty_corpus_is_an_error(text):
    with pytest.raises(ble.InputError, match=r"text\.txt: holds no words"):
        from_text(text)
