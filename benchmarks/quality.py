"""What the trainer learns, beside gensim, as the mean of three seeds.

"GPU rule" is the tensor form on the CPU, with the step size and clipping that CUDA would use.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from benchmarks.word2vec import gensim_options
from ble_torch.embeddings.trainer import step_size

Train = Callable[[Path, dict[str, Any], int], ble.Vectors]


def run(bench: Bench, inputs: Inputs) -> None:
    if not inputs.data or not bench.has("gensim"):
        print("quality needs the evaluation data and gensim")
        return
    from benchmarks.wordsim import word_scores

    data, gold = inputs.data, ble.read_lexicon(inputs.gold("wind-energy"))
    dictionary = ble.Lexicon(
        pair for pair in ble.read_lexicon(inputs.dictionary()) if pair[0] not in set(gold.sources)
    )

    def translation(train: Train, options: dict[str, Any], seed: int) -> dict[str, float]:
        x, z = (train(inputs.tokens("wind-energy", lang), options, seed) for lang in ("fr", "en"))
        model = ble.nn.BilingualEmbedding.align(x, z, dictionary)
        return {"map": ble.evaluate(model.translate(gold.sources, 200), gold).map}

    def words(train: Train, options: dict[str, Any], seed: int) -> dict[str, float]:
        vectors = train(inputs.tokens("general"), options, seed)
        return word_scores(vectors.vocab.terms, vectors.dense, data / "wordsim")

    trainers: dict[str, Train] = {"gensim": _gensim, "CPU kernel": _ours, "GPU rule": _gpu_rule}
    trainers |= {"CUDA": partial(_ours, device="cuda")} if "cuda" in bench.devices else {}
    for name, score, epochs in ("wind-energy", translation, 15), ("general", words, 2):
        for model, loss in ("cbow", "ns"), ("skipgram", "ns"), ("cbow", "hs"), ("skipgram", "hs"):
            options = {"model": model, "loss": loss, "dim": 100, "window": 5, "epochs": epochs}
            for trainer, train in trainers.items():
                if trainer == "GPU rule" and loss == "hs" and (score is words or model != "cbow"):
                    continue  # minutes a run on a CPU
                runs = [score(train, options, seed) for seed in range(3)]
                scores = {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
                bench.score("quality", f"{name}, {model} {loss}, {epochs} epochs", trainer, scores)


def _gensim(path: Path, options: dict[str, Any], seed: int) -> ble.Vectors:
    from gensim.models import Word2Vec

    trained = Word2Vec(corpus_file=str(path), seed=seed, **gensim_options(**options)).wv
    return ble.Vectors(
        ble.Vocab.from_terms(trained.index_to_key), torch.from_numpy(trained.vectors)
    )


def _ours(path: Path, options: dict[str, Any], seed: int, device: str = "cpu") -> ble.Vectors:
    corpus = ble.Corpus.build(path, pretokenized=True, path=path.with_suffix(".corpus"))
    return ble.word2vec(corpus, **options, seed=seed, device=device)


def _gpu_rule(path: Path, options: dict[str, Any], seed: int) -> ble.Vectors:
    words = len(path.read_bytes().split()) * options["epochs"]
    with ble.settings(backend="torch"):
        return _ours(path, options | {"step": step_size(words, torch.device("cuda"))}, seed)
