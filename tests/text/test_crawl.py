import gzip
import json

import pytest

import ble_torch as ble
from tests.helpers import counts, data, from_text, python


def record(text, languages):
    body = text.encode()
    label = f"WARC-Identified-Content-Language: {languages}\r\n" * bool(languages)
    head = f"WARC/1.0\r\nWARC-Type: conversion\r\n{label}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body + b"\r\n\r\n"


RECORDS = [
    record("éolienne\r\n\r\nWARC/1.0\r\npale", "fra"),
    record("rotor\néolienne\r", "fra,eng"),
    record("blade", "eng,fra"),
    record("mystère", ""),
]


@pytest.mark.parametrize("name", ["a.warc.wet", "a.warc.wet.gz"])
def test_wet_follows_lengths_and_the_first_language(name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    content = b"".join(map(pack, RECORDS))
    corpus = from_text(content, name=name)
    assert counts(corpus) == {"éolienne": 1, "WARC": 1, "pale": 1, "rotor": 1}
    assert corpus.report()[1:3] == [
        "4 records read = 2 kept + 1 other language + 1 no language label",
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
