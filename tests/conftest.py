import logging
import sys
from types import SimpleNamespace

import pytest
import torch

import ble_torch as ble
from ble_torch.cli import main
from ble_torch.evaluation.synthetic import Languages
from ble_torch.messages import log

GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in a folder of its own, and leaves the logger as it was."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture(
    params=[
        ("cpu", "auto"),
        ("cpu", "torch"),
        pytest.param(("cuda", "auto"), marks=GPU),
        pytest.param(("cuda", "torch"), marks=GPU),
    ],
    ids="-".join,
)
def device(request):
    """Runs a test on each device with each backend."""
    with ble.settings(backend=request.param[1]):
        yield torch.device(request.param[0])


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command line, and checks its exit status."""

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ble-torch", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Two made-up languages as files, and a task whose dictionary lacks the gold terms."""
    languages, folder = Languages(400), tmp_path_factory.mktemp("world")
    for side, name in enumerate(("source", "target")):
        (folder / f"{name}.txt").write_bytes(b"".join(languages.text(side, 40_000)))
        (folder / f"general-{name}.txt").write_bytes(b"".join(languages.text(side, 40_000, seed=1)))
    names = "source", "target", "general-source", "general-target"
    corpora = [ble.Corpus.build(folder / f"{name}.txt", pretokenized=True) for name in names]
    pairs, frequent = languages.lexicon.pairs, corpora[0].vocab.cut(40)
    gold = ble.Lexicon([pair for pair in pairs if pair[0] in frequent][5:200:5])
    dictionary = ble.Lexicon(pair for pair in pairs if pair not in gold.pairs)
    ble.write(gold, folder / "gold.tsv")
    ble.write(dictionary, folder / "dictionary.tsv")
    task = ble.Task(*corpora[:2], dictionary, general=corpora[2:])
    inputs = f"{folder}/source.txt {folder}/target.txt --pretokenized"
    inputs += f" --dictionary {folder}/dictionary.tsv"
    return SimpleNamespace(languages=languages, folder=folder, gold=gold, task=task, inputs=inputs)
