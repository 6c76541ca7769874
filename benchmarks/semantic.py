"""WordNet similarity between all pairs of some words, beside a loop over nltk."""

import numpy as np
import torch

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import Inputs
from benchmarks.peers import nltk_similarity, nltk_wordnet
from ble_torch.mining.semantic import Measure, word_similarity
from ble_torch.mining.wordnet import load_wordnet


def run(bench: Bench, inputs: Inputs) -> None:
    try:
        nouns, _ = load_wordnet()
    except ble.InputError as error:
        print(error)
        return
    vocab = (
        inputs.corpus("medical").vocab
        if inputs.data
        else ble.Vocab.from_terms(list(nouns.senses)[::20])
    )
    words = [term for term in vocab.terms[:4000] if nouns.of(term)][:: 80 if inputs.quick else 20]
    wordnet = nltk_wordnet(inputs.scratch) if bench.has("nltk") else None

    def case(measure: Measure) -> None:
        bench.compare(
            "WordNet similarity",
            f"{measure}, {len(words)} x {len(words)} words",
            lambda device: word_similarity(words, measure, vocab, torch.device(device)),
            {
                "nltk": lambda: [
                    [nltk_similarity(wordnet, a, b, measure) for b in words] for a in words
                ]
            },
            lambda ours, theirs: np.allclose(ours.cpu(), theirs),
            plain=False,
            items=len(words) ** 2,
        )

    case("path")
    case("wup")
