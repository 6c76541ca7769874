import struct
from pathlib import Path

import pytest
import torch
from gensim.models import KeyedVectors

import ble_torch as ble
from tests.helpers import INPUTS

KEYS = ["a\u00a0b", "c\u2009d", "e\u2028f", "\u00a0", "é"]


def read(content, name="a.vec"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ble.read_vectors(name)


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.glove", "a.vec.gz"])
def test_vectors_read_back_exactly_here_and_in_gensim(name, monkeypatch):
    monkeypatch.setattr("ble_torch.formats.vectors.BLOCK", 300)
    matrix = torch.randn(6, 40, generator=torch.Generator().manual_seed(0)) * 10 ** torch.linspace(
        -6, 30, 40
    )
    matrix[0, :3] = torch.tensor([0, 100, -1])
    ble.write(ble.Vectors(ble.Vocab.from_terms([*KEYS, "wind turbine"]), matrix), name)
    ours = ble.read_vectors(name)
    theirs = KeyedVectors.load_word2vec_format(
        name, binary=name == "a.bin", no_header=name == "a.glove"
    )
    assert ours.vocab.terms == theirs.index_to_key == [*KEYS, "wind_turbine"]
    assert torch.equal(ours.matrix, matrix) and torch.equal(torch.tensor(theirs.vectors), matrix)
    assert torch.equal(ours["Wind turbine"], matrix[-1])
    theirs.save_word2vec_format("theirs.vec")
    assert torch.equal(ble.read_vectors("theirs.vec", limit=4).matrix, matrix[:4])


def test_line_ends_and_trailing_spaces_do_not_matter():
    expected = torch.tensor([[1.5, -2], [0.001, 10]])
    for text in "2 2\na 1.5 -2\nb 1e-3 10", "\ufeff2 2\r\na +1.5 -2. \r\nb .001 1E+1 \r\n\r\n":
        assert torch.equal(read(text).matrix, expected)
    for end in b"", b"\n":
        rows = (
            key + struct.pack("<2f", *row) + end
            for key, row in zip((b"a ", b"b "), expected.tolist())
        )
        assert torch.equal(read(b"2 2\n" + b"".join(rows), "a.bin").matrix, expected)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("3 1\na 1\nb 2\n", "a.vec", "says 3 vectors, but there are 2"),
        ("1 1\na 1\nb 2\n", "a.vec", "says 1 vectors, but there are 2"),
        ("a 1 2\nb 1\n", "a.txt", "line 2: has 1 numbers, not 2"),
        ("1 2\na 1 nan\n", "a.vec", "line 2: .* not a finite number"),
        ("1 2\na 1,5 2\n", "a.vec", "line 2: .* not a finite number"),
        (b"1 2\na \0\0\0\0\0", "a.bin", "cut short"),
        (struct.pack("<2i", 793712314, 12), "a.bin", "fastText model"),
        ("1 2\na 1 2 3\n", "a.vec", "line 2: has 3 numbers, not 2"),
        ("1 2\na x 2\n", "a.vec", "line 2: .* not a finite number"),
        ("1000000 65536\na 1\n", "a.vec", "65,536 dimensions; the limit is 16,384"),
        pytest.param("9 16000\n" + "a 1\n" * 10**6, "a.vec", "line 2: has 1 numbers", id="short"),
        pytest.param(b"1 2\n" + bytes(10**5), "a.bin", "key is over 65,536 bytes", id="no-space"),
        ("", "a.vec", "not a vector file"),
    ],
)
def test_faults_are_named(content, name, message):
    with pytest.raises(ble.InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_repeated_and_broken_keys_are_counted(caplog):
    vectors = read(b"4 1\na 1\n\xc3 2\na 3\nb 4\n")
    assert vectors.vocab.terms == ["a", "b"] and vectors.matrix.tolist() == [[1], [4]]
    assert "1 repeated words and 1 that are not UTF-8" in caplog.text


@pytest.mark.parametrize("start", [0, 1])
def test_a_key_with_spaces(start):
    vectors = read("".join((INPUTS / "glove-spaces.txt").read_text().splitlines(True)[start:]))
    assert vectors.vocab.terms == ["the", ". . .", "blade"][start:]
    assert vectors.matrix[1 - start].tolist() == pytest.approx([0.4, 0.5, 0.6])
