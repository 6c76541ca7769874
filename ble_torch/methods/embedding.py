"""word2vec spaces, alone or joined, mapped onto each other."""

from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.corpus import Corpus
from ble_torch.core.options import Options, between
from ble_torch.core.task import SIDES, Task
from ble_torch.core.vectors import Vectors
from ble_torch.core.vocab import Vocab
from ble_torch.embeddings.mapping import Mapping
from ble_torch.embeddings.subwords import Pieces, SubwordVectors
from ble_torch.embeddings.trainer import Training, word2vec
from ble_torch.methods.base import NONE, Method, Scorer, need_general
from ble_torch.ops.similarity import hubness

MAPPED_TERMS = 50_000  # of a union, beside the specialised terms; rarer ones add nothing


@dataclass(frozen=True)
class Space(Options):
    """One trained space. `available` is the union if there is a general corpus."""

    corpus: Literal["specialised", "union", "available"] = "specialised"
    training: Training = field(default_factory=Training)
    subwords: bool = False
    # The specialised text is repeated until it is this share of the union, up to 10 times.
    emphasis: float = between(0.0, 0, 0.9)
    least_words: int = between(0, 0)  # a small corpus gets up to 40 epochs, to train on this many

    def text(self, task: Task, side: int) -> Corpus:
        own, union = task.corpora[side], task.unions[side]
        if self.corpus == "specialised" or not task.has_general:
            return own
        wanted = self.emphasis / (1 - self.emphasis) * (union.size - own.size) / own.size
        return reduce(Corpus.__add__, [own] * (min(10, round(wanted)) - 1), union)

    def vectors(self, task: Task, side: int) -> Vectors:
        corpus = self.text(task, side)
        epochs = max(self.training.epochs, min(40, self.least_words // corpus.size))
        training = replace(
            self.training, epochs=epochs, min_count=min(self.training.min_count, task.min_count)
        )
        pieces = _pieces(task) if self.subwords else None

        def train() -> dict[str, Tensor]:
            options: dict[str, Any] = asdict(training) | {
                "subwords": pieces or False,
                "seed": task.seed,
            }
            trained = word2vec(corpus, device=task.device, **options)
            if isinstance(trained, SubwordVectors):
                return {"words": trained.dense, "pieces": trained.piece_matrix}
            return {"words": trained.dense}

        found = task.stored(("word2vec", corpus.fingerprint, training, pieces), train)
        basics = corpus.vocab.cut(training.min_count), found["words"], corpus.analyser
        return SubwordVectors(*basics, (), pieces, found["pieces"]) if pieces else Vectors(*basics)


@dataclass(frozen=True)
class Embedding(Method):
    """Spaces are joined side by side (`join`: each at unit length, or raw) and then mapped."""

    spaces: tuple[Space, ...] = (Space(),)
    map: Mapping = field(default_factory=Mapping)
    join: Literal["unit", "raw"] = "unit"
    retrieval: Literal["cosine", "csls"] = "cosine"

    def scope(self, task: Task, keys: list[str]) -> Task:
        if any(space.corpus == "union" for space in self.spaces):
            need_general(task)
        return task.asking(keys) if all(space.subwords for space in self.spaces) else task

    def fit(self, task: Task) -> Scorer:
        return dense_scorer(*self.aligned(task), csls=self.retrieval == "csls")

    def aligned(self, task: Task) -> tuple[Tensor, Tensor]:
        """Unit vectors in one space for the source terms [S, D] and the target terms [T, D]."""
        (source, x, x_terms), (target, z, z_terms) = (self._joined(task, side) for side in SIDES)
        to_x, to_z = self.map.fit(x, z, task.pairs(source, target))
        return normalize(to_x(x_terms)), normalize(to_z(z_terms))

    def _joined(self, task: Task, side: int) -> tuple[Vocab, Tensor, Tensor]:
        """The words that all spaces have, their vectors, and the vectors of the task's terms."""

        def compute() -> tuple[Vocab, Tensor, Tensor]:
            trained = [space.vectors(task, side) for space in self.spaces]
            vocab = min((vectors.vocab for vectors in trained), key=len).first(MAPPED_TERMS)
            # The specialised terms come first, so theirs are the most frequent pairs.
            vocab = task.words[side].followed_by(vocab)
            scale = normalize if self.join == "unit" and len(trained) > 1 else torch.clone
            both = vocab, task.vocabs[side]
            known, terms = (torch.cat([scale(x.rows(v)) for x in trained], 1) for v in both)
            return vocab, known, terms

        texts = tuple(space.text(task, side).fingerprint for space in self.spaces)
        return task.once(("joined", self.spaces, self.join, texts, task.vocabs[side]), compute)


def dense_scorer(x: Tensor, z: Tensor, csls: bool = False) -> Scorer:
    """Cosine or CSLS between unit vectors x [S, D] and z [T, D]. A zero vector has no score."""
    x_bias, z_bias = (torch.where(side.any(1), 0.0, NONE) for side in (x, z))
    if csls:
        x_bias, z_bias = x_bias - hubness(x, z), z_bias - hubness(z, x)
    return lambda ids: torch.addmm(z_bias, x[ids], z.T, alpha=1 + csls).add_(x_bias[ids, None])


def _pieces(task: Task) -> Pieces:
    """One set of pieces for both languages."""
    vocabs = [corpus.vocab for corpus in task.corpora]
    key = "pieces", *(corpus.fingerprint for corpus in task.corpora)
    return task.once(key, lambda: Pieces.learn(vocabs))
