"""One epoch of training in each mode, beside gensim's `corpus_file` mode with the same threads.

Two trainers never give the same numbers, so `quality.py` compares what they learn. Here they must
have the same vocabulary and give finite vectors.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs


def gensim_options(model: str, loss: str, dim: int, window: int, epochs: int) -> dict[str, int]:
    losses = {
        "sg": int(model == "skipgram"),
        "hs": int(loss != "ns"),
        "negative": 5 * (loss != "hs"),
    }
    return losses | {
        "vector_size": dim,
        "window": window,
        "epochs": epochs,
        "workers": torch.get_num_threads(),
    }


def run(bench: Bench, inputs: Inputs) -> None:
    path = inputs.tokens("general")
    corpus = ble.Corpus.build(path, pretokenized=True)
    sizes = [(100, 5)] if inputs.quick else [(100, 5), (300, 10)]
    settings = [
        (model, loss, *size)
        for model in ("cbow", "skipgram")
        for loss in ("ns", "hs", "both")
        for size in (sizes[:1] if loss == "both" else sizes)
    ]
    for setting in [*settings, ("cbow", "ns", 100, 10)]:
        _case(bench, inputs, corpus, path, dict(zip(("model", "loss", "dim", "window"), setting)))
    options = {"model": "skipgram", "loss": "ns", "dim": 100, "window": 5}
    _case(bench, inputs, corpus, path, options, subwords=True)


@cache
def _word_counts(path: Path) -> dict[str, int]:
    vocab = ble.Corpus.build(path, pretokenized=True).vocab
    return dict(zip(vocab.terms, vocab.counts.tolist()))


def _case(
    bench: Bench,
    inputs: Inputs,
    corpus: ble.Corpus,
    path: Path,
    options: dict[str, Any],
    subwords: bool = False,
) -> None:
    def gensim() -> Any:
        from gensim.models import FastText, Word2Vec

        model = (FastText if subwords else Word2Vec)(**gensim_options(**options, epochs=1))
        model.build_vocab_from_freq(_word_counts(path))
        model.train(corpus_file=str(path), total_words=corpus.size, epochs=1)
        return model.wv

    _word_counts(path)
    bench.compare(
        "subword training" if subwords else "word2vec {model} {loss}".format(**options),
        "{}, {dim} dimensions, window {window}".format(inputs.label("general"), **options),
        lambda device: ble.word2vec(corpus, **options, epochs=1, subwords=subwords, device=device),
        {"gensim": gensim},
        lambda ours, theirs: (
            set(ours.vocab.terms) == set(theirs.index_to_key) and np.isfinite(theirs.vectors).all()
        ),
        plain=options["loss"] == "ns" and options["window"] == 5 and not subwords,
        items=corpus.size,
        least_bytes=corpus.size * options["dim"] * 4 * 6,  # three rows, read and written
    )
