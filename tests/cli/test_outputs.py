"""No output takes the place of someone's work, and one that cannot be written costs none."""

import errno
import gzip
import os
import shutil
from pathlib import Path

import openpyxl
import pytest

import ble_torch as ble
from ble_torch.core.ranking import Candidate
from tests.helpers import ROOT, from_text

RANKING = ble.Ranking({"pale": [Candidate("blade, long", 0.9, 0.9), Candidate("vane", 0.1, 0.1)]})
EXTRACT = "extract fr en --pretokenized --dictionary words.tsv --method spelling"


@pytest.fixture
def files():
    """Inputs of every kind."""
    for folder, text in ("fr", "vent pale rotor"), ("en", "wind blade rotor"):
        Path(folder).mkdir()
        Path(folder, "a.txt").write_text(text)
    Path("words.tsv").write_text("vent\twind\n")
    Path("gold.tsv").write_text("pale\tblade\n")
    Path("a.vec").write_text("1 2\nrotor 1 0\n")
    Path("link.tsv").symlink_to("words.tsv")
    Path("hard.tsv").hardlink_to("words.tsv")
    Path("linked").symlink_to("fr")
    Path("mine/ble-data-20240101").mkdir(parents=True)
    Path("mine/ble-data-20240101/notes.txt").write_text("precious")
    ble.write(RANKING, "ranking.tsv")
    ble.Corpus.build("fr", "fr", path="fr.corpus")
    Path("linked.corpus").symlink_to("fr.corpus")
    for kind in "checkpoint", "model":
        shutil.copytree(ROOT / f"tests/stored/{kind}-1", kind)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def forget_what_was_written():
    """As on a colleague's machine."""
    shutil.rmtree(os.environ["XDG_STATE_HOME"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{EXTRACT} -o words.tsv", "words.tsv: is an input too"),
        (f"{EXTRACT} -o link.tsv", "link.tsv: is an input too (words.tsv)"),
        (f"{EXTRACT} -o hard.tsv", "is an input too"),
        (f"{EXTRACT} -o linked/a.txt", "is an input too (fr)"),
        (f"{EXTRACT} --terms gold.tsv -o gold.tsv", "is an input too"),
        ("extract en en --pretokenized --general f*/*.txt en -o fr/a.txt", "is an input too"),
        ("export ranking.tsv --gold gold.tsv -o gold.tsv", "is an input too"),
        ("export ranking.tsv -o ./ranking.tsv", "is an input too"),
        ("train fr/a.txt --pretokenized -o fr/a.txt", "is an input too"),
        ("mine fr/a.txt --lang fr --min-support 1 -o fr/a.txt", "is an input too"),
        ("mine fr.corpus --min-support 1 -o fr.corpus/meta.json", "is an input too"),
        ("translate model --terms gold.tsv -o gold.tsv", "is an input too"),
        ("select fr.corpus --words 1 -o linked.corpus", "is an input too"),
        ("select fr --lang fr --like fr.corpus --words 1 -o fr.corpus", "is an input too"),
        ("prepare fr --lang fr -o fr", "is an input too"),
        ("align a.vec a.vec -o fr.corpus", "holds a corpus, not a model"),
        ("prepare fr --lang fr -o checkpoint", "holds a checkpoint, not a corpus"),
        ("prepare en --lang en -o fr.corpus", "holds a corpus in 'fr', not 'en'"),
        ("select en --lang en --words 1 -o fr.corpus", "holds a corpus in 'fr'"),
        ("train fr --lang fr --checkpoint model -o out.vec", "holds a model, not a checkpoint"),
        ("prepare fr --lang fr -o mine", "was not written by ble-torch"),
        ("align a.vec a.vec -o mine", "was not written by ble-torch"),
        ("prepare fr --lang fr -o gold.tsv", "a folder is needed"),
        ("align a.vec a.vec -o gold.tsv/model", "a folder is needed"),
        ("experiment fr en --pretokenized --gold gold.tsv -o a.vec", "a folder is needed"),
        ("demo --generated -o nowhere/report.html", "the folder does not exist"),
        (f"{EXTRACT} --format tsv -o out.xlsx", "the name says xlsx"),
        (f"{EXTRACT} -o out.deepl.xlsx", "the extension must be"),
        ("mine fr --lang fr --min-support 1 -o out.xlsx", "the name says xlsx"),
    ],
)
def test_it_is_refused_before_any_work(files, cli, monkeypatch, line, message):
    monkeypatch.setattr("ble_torch.core.shards.scan_files", None)
    monkeypatch.setattr("ble_torch.formats.vectors.read_vectors", None)
    before = snapshot()
    assert message in cli(line, status=2).err
    assert snapshot() == before


@pytest.mark.parametrize(
    "line",
    [
        f"{EXTRACT} -o en/out.tsv",
        "align a.vec a.vec -o en/model",
        "experiment fr en --pretokenized --gold gold.tsv -o en/tables",
    ],
)
def test_a_read_only_folder_is_refused_first(files, cli, monkeypatch, line):
    def read_only(dir):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", read_only)
    assert "cannot be written (Read-only file system)" in cli(line, status=2).err


def test_python_has_the_same_guard(files):
    corpus, before = ble.Corpus.load("fr.corpus"), snapshot()
    for work in (
        lambda: ble.select(corpus, None, 1, "linked.corpus"),
        lambda: ble.nn.BilingualEmbedding.load("model").save("fr.corpus"),
        lambda: ble.word2vec(corpus, min_count=1, checkpoint="mine"),
    ):
        with pytest.raises(ble.InputError, match="choose another name"):
            work()
    assert snapshot() == before


def test_a_users_folder_inside_a_stored_one_stays(files):
    shutil.copytree("mine", "fr.corpus", dirs_exist_ok=True)
    from_text("moyeu", path="fr.corpus")
    assert len(list(Path("fr.corpus").glob("ble-data-*"))) == 2
    assert Path("fr.corpus/ble-data-20240101/notes.txt").exists()


def test_an_earlier_output_inside_a_corpus_folder_is_replaced(files, cli):
    for _ in range(2):
        cli(f"{EXTRACT} -o fr/out.tsv")


@pytest.mark.parametrize("noted", [True, False])
@pytest.mark.parametrize("cell", ["F2", "C2", "P3"], ids=["a mark", "a target", "a note"])
def test_an_edited_sheet_stays(files, cli, cell, noted):
    cli(f"{EXTRACT} -o review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    book.active[cell] = "yes"
    book.save("review.xlsx")
    if not noted:
        forget_what_was_written()
    before = snapshot()
    assert "review.xlsx: holds someone's edits" in cli(f"{EXTRACT} -o review.xlsx", status=2).err
    with pytest.raises(ble.InputError, match="edits"):
        ble.write(RANKING, "review.xlsx")
    assert snapshot() == before


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.jsonl", "a.tbx", "a.txt", "a.deepl.tsv"])
def test_a_term_retyped_in_any_output_stays(name):
    ble.write(RANKING, name)
    Path(name).write_bytes(Path(name).read_bytes().replace(b"blade", b"vanes"))
    with pytest.raises(ble.InputError, match="edits"):
        ble.write(RANKING, name)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.jsonl"])
def test_a_colleagues_marks_stay(name):
    ble.write(ble.Ranking({"pale": [Candidate("blade", 1, accepted=False)]}), name)
    forget_what_was_written()
    with pytest.raises(ble.InputError, match="edits"):
        ble.write(RANKING, name)


@pytest.mark.parametrize("noted", [True, False])
@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsx.gz", "a.tsv", "a.csv", "a.jsonl", "a.tbx"])
def test_an_untouched_output_is_replaced(name, noted):
    ble.write(ble.Ranking({"vent": [Candidate("wind", 1, 1)]}), name)
    before = Path(name).read_bytes()
    if not noted:
        forget_what_was_written()
    ble.write(RANKING, name)
    assert Path(name).read_bytes() != before


def test_a_file_holds_what_its_name_says():
    for name in "g.deepl.csv", "g.deepl.TSV.GZ", "x.deepl.review.xlsx", "x.xlsx.gz":
        ble.write(RANKING, name)
    assert Path("g.deepl.csv").read_text() == 'pale,"blade, long"\n'
    assert gzip.decompress(Path("g.deepl.TSV.GZ").read_bytes()) == b"pale\tblade, long\n"
    Path("x.xlsx").write_bytes(gzip.decompress(Path("x.xlsx.gz").read_bytes()))
    for name in "x.deepl.review.xlsx", "x.xlsx":
        assert openpyxl.load_workbook(name).active["C3"].value == "vane"


def test_a_full_disk_is_reported_by_the_outputs_name(files, cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    for line in "export ranking.tsv -o out.csv", "align a.vec a.vec -q -o out":
        assert cli(line, status=2).err.endswith(f"{line.split()[-1]}: No space left on device\n")
