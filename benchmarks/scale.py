"""Generated corpora with a growing vocabulary, through `prepare`, counting and an epoch of CBOW.

On a GPU it also trains Skip-gram at 128 dimensions and window 5.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import torch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs, languages, python, verb

FILE_WORDS = 50_000_000
COUNT = """
import sys, torch, ble_torch as ble
from ble_torch.core.counts import count_windows
corpus = ble.Corpus.load(sys.argv[1])
with ble.settings(memory=6_000_000_000 if sys.argv[2] == "cpu" else None):
    count_windows(corpus, corpus.vocab.cut(5), 3, torch.device(sys.argv[2]), rows=1000)
"""


def run(bench: Bench, inputs: Inputs) -> None:
    gpu = torch.cuda.is_available()
    once = replace(bench, repeats=0, devices=["cuda" if gpu else "cpu"], backends=["auto"])
    for words in [10**6, 10**7] if inputs.quick else [10**9] if gpu else [10**8, 10**9]:
        _size(once, inputs, words)


def _size(bench: Bench, inputs: Inputs, words: int) -> None:
    texts, stored = inputs.scratch / "crawl", inputs.scratch / "crawl-corpus"
    texts.mkdir(exist_ok=True)
    size = min(FILE_WORDS, words // 2)

    def make(number: int) -> None:
        with (texts / f"{number}.txt").open("wb") as file:
            file.writelines(languages().text(0, size, number, rare=0.02))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(make, range(words // size)))
    case = f"{words:,} generated words"
    bench.compare(
        "scale: prepare",
        case,
        lambda _: verb("prepare", texts, "--lang", "en", "-o", stored),
        items=words,
    )
    shutil.rmtree(texts)
    corpus = ble.Corpus.load(stored)
    case += f", {len(corpus.vocab.cut(5)):,} terms seen 5 times"
    bench.compare(
        "scale: counting for 1,000 terms",
        case,
        lambda device: python("-c", COUNT, stored, device),
        items=words,
    )
    train = "train", stored, "--epochs", 1, "-o", inputs.scratch / "crawl.bin"
    bench.compare(
        "scale: a CBOW epoch", case, lambda device: verb(*train, device=device), items=words
    )
    if bench.devices == ["cuda"]:
        replace(bench, repeats=1, patience=60).compare(
            "scale: a Skip-gram epoch",
            f"{case}, 128 dimensions, window 5",
            lambda device: ble.word2vec(
                corpus, model="skipgram", dim=128, window=5, epochs=1, device=device
            ),
            items=corpus.size,
            least_bytes=corpus.size * 128 * 4 * 6,
        )
    shutil.rmtree(stored)
