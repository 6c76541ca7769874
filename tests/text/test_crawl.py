import gzip
import json

import pytest

import ble_torch as ble
from tests.helpers import INPUTS, counts, data, from_text, python


def record(text, languages):
    body = text.encode()
    label = f"WARC-Identified-Content-Language: {languages}\r\n" * bool(languages)
    head = f"WARC/1.0\r\nWARC-Type: conversion\r\n{label}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body + b"\r\n\r\n"


RECORDS = [
    record("éolienne\r\n\r\nWARC/1.0\r\npale", "fra"),
    record("rotor\néolienne\r", "fra,eng"),
    record("blade", "eng,fra"),
    record("42", ""),
]


@pytest.mark.parametrize("name", ["a.warc.wet", "a.warc.wet.gz"])
def test_wet_follows_lengths_and_the_first_language(name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    content = b"".join(map(pack, RECORDS))
    corpus = from_text(content, name=name)
    assert counts(corpus) == {"éolienne": 1, "WARC": 1, "pale": 1, "rotor": 1}
    assert corpus.report()[1:3] == [
        "4 records read = 2 kept + 1 other language + 1 language unknown",
        "5 paragraphs read = 4 kept + 1 repeated",
    ]
    for cut in 7, 40:
        with pytest.raises(ble.InputError, match=f"{name}.*cut short"):
            from_text(content[:-cut], name=name)


def test_a_real_wet_record():
    corpus = ble.Corpus.build(data("wet/whirlwind.warc.wet.gz"), "es")
    assert corpus.report()[1] == "1 records read = 1 kept"


def test_json_lines_and_parquet_have_a_named_field():
    import pyarrow
    import pyarrow.parquet

    rows = [{"content": "vent fort\nvent fort"}, {"content": None}, {"content": "pale"}]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "a.parquet")
    corpus = from_text(lines, name="a.jsonl", text_field="content")
    assert counts(corpus) == {"vent": 1, "fort": 1, "pale": 1}
    assert (
        ble.Corpus.build("*.parquet", "fr", text_field="content").fingerprint == corpus.fingerprint
    )
    assert (
        counts(ble.Corpus.build("a.jsonl", "fr", text_field="content", dedupe=False))["vent"] == 2
    )
    for name in "a.jsonl", "a.parquet":
        with pytest.raises(ble.InputError, match=f"{name}.*no text in 'text'"):
            ble.Corpus.build(name, "fr")


def test_standard_input():
    line = "-m ble_torch prepare - --format jsonl --lang fr -o out"
    python(*line.split(), input='{"text": "pale"}\n')
    assert counts(ble.Corpus.load("out")) == {"pale": 1}


@pytest.mark.parametrize(
    ("name", "lang", "word", "report"),
    [
        ("wet-unlabelled.wet", "fr", "moyeu", "1 records read = 1 kept"),
        ("wet-langs.wet", "no", "strøm", "3 records read = 1 kept + 2 other language"),
        ("wet-langs.wet", "nb", "strøm", "3 records read = 1 kept + 2 other language"),
        ("wet-langs.wet", "am", "ኃይል", "3 records read = 1 kept + 2 other language"),
        ("wet-langs.wet", "fr-CA", "pale", "3 records read = 1 kept + 2 other language"),
    ],
)
def test_any_language_is_found_with_or_without_a_label(name, lang, word, report):
    corpus = ble.Corpus.build(INPUTS / name, lang)
    assert word in counts(corpus) and corpus.report()[1] == report


def test_a_close_relative_is_another_language():
    content = record("lopatica", "hrv") + record("elisa", "srp")
    assert counts(from_text(content, "hr", "a.wet")) == {"lopatica": 1}


def test_unlabelled_records_are_not_mixed_in():
    texts = "La pale tourne autour du moyeu.\x01", "The blade turns around the hub."
    content = b"".join(record(text, "") for text in texts)
    assert set(counts(from_text(content, "en", "a.wet"))) == {"blade", "turns", "hub"}
    assert set(counts(from_text(content, "fr", "a.wet"))) == {"pale", "tourne", "autour", "moyeu"}


def response(page, headers="Content-Type: text/html", status="200 OK", kind="response"):
    body = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + page
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nContent-Type: application/http; msgtype={kind}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body + b"\r\n\r\n"


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_warc_gives_the_text_of_its_pages(name):
    page = "<html><script>var x</script><p>Le {} est dans la <b>nacelle</b> de l'éolienne.".format
    packed = gzip.compress(page("frein").encode())
    records = [
        response(page("requête").encode(), kind="request"),
        response(page("générateur").encode()),
        response(page("cœur").encode("iso8859-15"), "Content-Type: text/html; charset=iso-8859-15"),
        response(page("câble").encode(), "Content-Type: text/html; charset=nonsense"),
        response(
            b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed),
            "Content-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked",
        ),
        response(b"not gzip", "Content-Type: text/html\r\nContent-Encoding: gzip"),
        response(page("document").encode(), status="404 Not Found"),
        response(page("dessin").encode(), "Content-Type: image/svg+xml"),
        response(b"<p>The generator is in the nacelle of the wind turbine."),
    ]
    content = b"".join(map(gzip.compress if name.endswith(".gz") else bytes, records))
    corpus = from_text(content, name=name)
    once = dict.fromkeys(["générateur", "cœur", "câble", "frein"], 1)
    assert counts(corpus) == once | {"nacelle": 4, "éolienne": 4}
    assert corpus.report()[1] == "8 records read = 4 kept + 3 without text + 1 other language"
    with pytest.raises(ble.InputError, match=f"{name}.*cut short"):
        from_text(content[:-30], name=name)


def test_json_that_is_nested_without_end_is_refused():
    deep = '{"text": "pale"}\n{"text": ' + "[" * 5000 + "]" * 5000 + "}\n"
    with pytest.raises(ble.InputError, match=r"a\.jsonl, line 2: (JSON nested beyond|no text)"):
        from_text(deep, name="a.jsonl")
