import errno
import logging
import os
import tempfile
from pathlib import Path

import pytest

import ble_torch as ble
from ble_torch.core import shards
from ble_torch.core.cache import cached_corpus
from ble_torch.text.documents import Reader
from tests.helpers import counts, from_text, python


@pytest.mark.parametrize(
    "names",
    [
        ["a.txt", "typo.txt"],
        ["typo.txt", "other typo.txt.gz", "a.txt"],
        ["typo.txt", "other.pdf"],
        ["folder", "typo"],
        ["a.txt", Path("typo.txt")],
    ],
)
def test_a_mistyped_name_is_not_a_sentence(names):
    Path("a.txt").write_text("pale")
    Path("folder").mkdir()
    with pytest.raises(ble.InputError, match=r"typo.*: no such file"):
        ble.Corpus.build(names, "fr")


def test_a_sentence_may_happen_to_name_a_file():
    Path("Rotor").write_text("mât")
    corpus = ble.Corpus.build(["Rotor", "Vent fort.", "Pale"], "fr")
    assert set(counts(corpus)) == {"Rotor", "Vent", "fort", "Pale"}


@pytest.mark.parametrize("hashed_bytes", [0, shards.HASHED_BYTES])
def test_an_edit_that_keeps_size_and_time_gives_the_new_text(hashed_bytes, monkeypatch):
    monkeypatch.setattr(shards, "HASHED_BYTES", hashed_bytes)
    for word in "pale", "vent":
        Path("a.txt").write_text(word)
        os.utime("a.txt", (1e9, 1e9))
        assert counts(cached_corpus("cache", "a.txt", "fr", 1)) == {word: 1}
        assert counts(ble.Corpus.build("a.txt", "fr", path="out")) == {word: 1}


def test_a_second_run_on_one_output_is_refused():
    def sentences():
        yield "rotor"  # the second run starts while the first one reads
        Path("b.txt").write_text("vent")
        second = python(*"-m ble_torch prepare b.txt --lang fr -o out".split(), check=False)
        assert second.returncode == 2 and "out: another run is preparing it" in second.stderr
        yield "pale"

    assert counts(ble.Corpus.build(sentences(), "fr", path="out")) == {"rotor": 1, "pale": 1}
    assert sorted(os.listdir()) == ["b.txt", "out"]


@pytest.mark.parametrize("path", [None, "out"])
def test_a_full_disk_is_named(path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shards, "scan_texts", full)
    with pytest.raises(OSError, match="No space left") as failure:
        from_text("pale", path=path)
    assert Path(failure.value.filename) == Path(path or Path(tempfile.gettempdir()).resolve())
    assert ("TMPDIR" in failure.value.strerror) == (path is None)


@pytest.mark.parametrize(("outcome", "warned"), [("hidden", False), ("of a new kind", True)])
def test_any_file_whose_text_is_lost_is_a_warning(outcome, warned, monkeypatch, caplog):
    def read(self, *_):
        self.tally[f"files:{outcome}"] += 1
        yield "pale\n"

    monkeypatch.setattr(Reader, "read", read)
    with caplog.at_level(logging.WARNING):
        from_text("")
    assert (f"1 {outcome}" in caplog.text) == warned


def test_missing_languages_are_asked_for_by_the_right_option(cli):
    Path("a.txt").write_text("pale")
    assert "--langs fr en" in cli("extract a.txt a.txt", status=2).err
