from pathlib import Path

import pytest

import ble_torch as ble
from ble_torch.text.folders import find_files
from tests.helpers import counts


def put(name, text="Le rotor tourne."):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def test_links_are_followed_once_and_never_back_up():
    for name in "fr/a.txt", "more/b.txt", "en/c.txt":
        put(name)
    targets = {"linked": "../more", "twice": "../more", "up": "..", "z.txt": "a.txt", "me": "me"}
    for link, target in targets.items():
        Path("fr", link).symlink_to(target)
    assert list(find_files(["fr"])) == [(Path("fr/a.txt"), True), (Path("fr/linked/b.txt"), True)]


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        (".git/config", "[core]", "hidden folders: fr/.git"),
        ("b.tex", r"\section{Pale}", "b.tex: is in a markup that is not read"),
        ("b.txt", "% x\n\\documentclass{book}", "b.txt: is in a markup that is not read"),
        ("b.doc", "Pale", "b.doc: is in an old Office format"),
        ("b.xml", "<tmx><seg>Pale</seg></tmx>", "b.xml: holds translations"),
        ("b.xlsx", "Pale", "b.xlsx: is a spreadsheet"),
        ("b.ble-partial/0.txt", "pale", "fr/b.ble-partial"),
        ("b.txt", "pale rotor (3)\npale (4)\nmât (5)\n", "fr/b.txt"),
    ],
)
def test_what_is_not_read_is_named(name, text, warning, caplog):
    put("fr/a.txt")
    before = ble.Corpus.build("fr", "fr").fingerprint
    put(f"fr/{name}", text)
    assert ble.Corpus.build("fr", "fr").fingerprint == before
    assert warning in caplog.text.replace("\\", "/")


def test_markup_that_is_named_is_an_error_unless_asked_for():
    put("a.tex")
    with pytest.raises(ble.InputError, match=r"a\.tex: .*--format txt"):
        ble.Corpus.build("a.tex", "fr")
    assert "rotor" in counts(ble.Corpus.build("a.tex", "fr", format="txt"))


def test_own_results_do_not_change_a_corpus(caplog):
    put("fr/text.txt", "Le rotor tourne vite.\n" * 20)
    corpus = ble.Corpus.build("fr", "fr", path="fr/stored")
    put("ranking.tsv", "source\ttarget\tconfidence\npale\tblade\t0.9\n")
    put("vectors.vec", "2 3\npale 0.5 1 2\nmât 1 2 3\n")
    ranking, vectors = (
        ble.read_ranking("ranking.tsv", ("fr", "en")),
        ble.read_vectors("vectors.vec"),
    )
    for suffix in "tsv csv jsonl jsonl.gz xlsx html tbx txt deepl".split():
        ble.write(ranking, f"fr/ranking.{suffix}")
    for suffix in "vec", "txt", "bin", "glove":
        ble.write(vectors, f"fr/vectors.{suffix}")
    ble.write(ble.Lexicon([("pale", "blade")]), "fr/pairs.tsv")
    assert ble.Corpus.build("fr", "fr").fingerprint == corpus.fingerprint
    assert "results of ble-torch" in caplog.text
    assert [path.name for path, _ in find_files(["fr/**/*.txt"])] == ["text.txt"]


def test_a_users_own_tables_and_folders_are_read():
    put("fr/ble-data-20240101/a.txt")
    put("fr/b.tsv", "1\tLe rotor tourne\n")
    put("fr/c.jsonl", '{"source": "web", "text": "Le rotor tourne."}\n')
    assert len(list(find_files(["fr"]))) == 3
