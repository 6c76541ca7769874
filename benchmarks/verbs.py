"""Each verb as a whole process, beside a gensim script where there is one."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs, python, verb
from benchmarks.word2vec import gensim_options

SCRIPTS = Path(__file__).with_name("gensim_scripts.py")
TASK = "{fr} {en} --langs fr en --dictionary {dictionary}"
EXTRACT = "extract " + TASK + " --terms {gold}"
LINES = {
    "sa": EXTRACT + " --method sa --no-cache -o {at}/sa.tsv",
    "fusion, a second query": EXTRACT + " --cache {at}/cache -o {at}/fusion.tsv",
    "two rankings": "evaluate {at}/sa.tsv {at}/fusion.tsv --gold {gold}",
    "a report": "export {at}/fusion.tsv -o {at}/report.html",
    "100 dimensions": "align {at}/fr.vec {at}/en.vec --dictionary {dictionary} -o {at}/model",
    "one word": "translate {at}/model vent",
    "support 5": "mine {en} --lang en --min-support 5 -o {at}/sets.txt",
    "500,000 general words": "select {general} --like {en} --lang en --words 500k -o {at}/near",
    "paper 1's Table 2": "experiment " + TASK + " --gold {gold} --tables 1.2 --no-cache",
}


def run(bench: Bench, inputs: Inputs) -> None:
    for name in "wind-energy", "general":
        _prepare(bench, inputs, name)
    for name, model, loss, epochs in [
        ("wind-energy", "cbow", "ns", 15),
        ("general", "cbow", "ns", 5),
        ("general", "skipgram", "ns", 2),
        ("general", "skipgram", "hs", 2),
    ]:
        _train(bench, inputs, name, model, loss, epochs)
    _scbow(bench, inputs)
    _without_peers(bench, inputs)


def _on(line: Any, device: str) -> str:
    return verb(*line, device=device)


def _prepare(bench: Bench, inputs: Inputs, name: str) -> None:
    text, out = inputs.text(name), inputs.scratch / "prepared"

    def ours(_: str) -> Path:
        shutil.rmtree(out, ignore_errors=True)
        verb("prepare", text, "--lang", "en", "-o", out)
        return out

    def agree(_: Path, words: str) -> bool:
        """gensim drops punctuation and numbers, and we count them."""
        tally = ble.Corpus.load(out).parts[0].meta["tally"]
        return bool(1 <= sum(tally[what] for what in tally if "tokens" in what) / int(words) < 1.3)

    peers = {"gensim": lambda: python(SCRIPTS, "prepare", text)}
    bench.compare("ble-torch prepare", inputs.label(name), ours, peers, agree, plain=False)


def _train(bench: Bench, inputs: Inputs, name: str, model: str, loss: str, epochs: int) -> None:
    text = inputs.tokens(name)
    ours, theirs = inputs.scratch / "ours.vec", inputs.scratch / "theirs.vec"
    flags = f"--pretokenized --model {model} --loss {loss} --epochs {epochs} --window 5".split()
    options = json.dumps(gensim_options(model, loss, 100, 5, epochs))

    def agree(*_: str) -> bool:
        return set(ble.read_vectors(ours).vocab.terms) == set(ble.read_vectors(theirs).vocab.terms)

    bench.compare(
        "ble-torch train",
        f"{inputs.label(name)}, {model} {loss}, window 5, {epochs} epochs",
        partial(_on, ["train", text, *flags, "-o", ours]),
        {"gensim": lambda: python(SCRIPTS, "train", text, theirs, options)},
        agree,
        plain=False,
    )


def _scbow(bench: Bench, inputs: Inputs) -> None:
    texts = [inputs.text(name, lang) for name in ("software", "general") for lang in ("fr", "en")]
    dictionary, gold, out = inputs.dictionary(), inputs.gold("software"), inputs.scratch / "out.tsv"
    files = *texts[:2], "--general", *texts[2:], "--dictionary", dictionary, "--terms", gold
    flags = "--langs fr en --method scbow:epochs=5 --hold-out --no-cache".split()
    options = json.dumps(gensim_options("cbow", "ns", 100, 10, 5))

    def agree(_: str, theirs: str) -> bool:
        return ble.evaluate(ble.read_ranking(out), ble.read_lexicon(gold)).map > float(theirs) - 3

    bench.compare(
        "ble-torch extract",
        f"{inputs.label('software')} and general, scbow from raw text, 5 epochs",
        partial(_on, ["extract", *files, *flags, "-o", out]),
        {"gensim": lambda: python(SCRIPTS, "scbow", *texts, dictionary, gold, options)},
        agree,
        plain=False,
    )


def _without_peers(bench: Bench, inputs: Inputs) -> None:
    name, time = "wind-energy", partial(bench.compare, plain=False)
    files: dict[str, Any] = {lang: inputs.text(name, lang) for lang in ("fr", "en")}
    files |= {"at": inputs.scratch, "general": inputs.text("general")}
    files |= {"dictionary": inputs.dictionary(), "gold": inputs.gold(name)}
    for lang in "fr", "en":
        verb("train", files[lang], "--lang", lang, "-o", inputs.scratch / f"{lang}.vec")
    time("python -c 'import torch'", "", lambda _: python("-c", "import torch"))
    time("ble-torch --help", "", lambda _: python("-m", "ble_torch", "--help"))
    for case, text in LINES.items():
        line = [word.format(**files) for word in text.split()]
        if "second" in case:
            verb(*line)
        time(f"ble-torch {line[0]}", f"{inputs.label(name)}, {case}", partial(_on, line))
