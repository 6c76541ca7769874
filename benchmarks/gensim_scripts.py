"""What a gensim user would run instead of a verb: `python gensim_scripts.py NAME ARGUMENTS...`."""

import json
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from gensim.utils import tokenize


def prepare(path: str) -> None:
    model = Word2Vec(min_count=1)
    with open(path, encoding="utf-8") as file:
        print(
            model._scan_vocab(
                (list(tokenize(line, lowercase=True)) for line in file), 1 << 30, None
            )[0]
        )


def train(path: str, output: str, options: str) -> None:
    Word2Vec(corpus_file=path, **json.loads(options)).wv.save_word2vec_format(output)


def scbow(
    source: str,
    target: str,
    general_source: str,
    general_target: str,
    dictionary: str,
    gold: str,
    options: str,
) -> None:
    """From raw text to a ranking, and its MAP."""
    import tomllib

    import simplemma

    closed = tomllib.loads(
        (Path(__file__).parents[1] / "ble_torch/text/languages.toml").read_text("utf-8")
    )

    @cache
    def key(word: str, lang: str) -> str:
        return (
            ""
            if len(word) < 2 or word in closed[lang]["closed"].split()
            else simplemma.lemmatize(word, lang).lower()
        )

    def space(paths: list[str], lang: str) -> tuple[dict[str, int], Any]:
        models = []
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for path in paths:  # the specialised corpus, then the union
                for sentence in Path(path).read_text("utf-8").replace(". ", "\n").split("\n"):
                    print(
                        *filter(
                            None, (key(word, lang) for word in tokenize(sentence, lowercase=True))
                        ),
                        file=file,
                    )
                file.flush()
                models.append(Word2Vec(corpus_file=file.name, **json.loads(options)).wv)
        joined = unit(np.hstack([unit(model[models[0].index_to_key]) for model in models]))
        return models[0].key_to_index, joined - joined.mean(0)

    def unit(matrix: np.ndarray) -> np.ndarray:
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)

    def pairs(path: str) -> list[tuple[str, str]]:
        rows = (line.split("\t") for line in Path(path).read_text("utf-8").splitlines())
        return [(key(a, "fr"), key(b, "en")) for a, b in rows]

    (left, x), (right, z) = (
        space([source, general_source], "fr"),
        space([target, general_target], "en"),
    )
    answers = defaultdict(set)
    for a, b in pairs(gold):
        answers[a].add(right.get(b))
    seeds = {
        (left[a], right[b])
        for a, b in pairs(dictionary)
        if a in left and b in right and a not in answers
    }
    rows, columns = np.array(sorted(seeds, key=max)[:5000]).T
    u, _, vt = np.linalg.svd(x[rows].T @ z[columns])
    known = [term for term in answers if term in left]
    ranked = np.argsort(-(x[[left[term] for term in known]] @ u @ vt) @ unit(z).T)[:, :200].tolist()
    found = (
        next((100 / n for n, i in enumerate(row, 1) if i in answers[term]), 0)
        for term, row in zip(known, ranked)
    )
    print(sum(found) / len(answers))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
