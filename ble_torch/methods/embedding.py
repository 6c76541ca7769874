"""word2vec spaces, alone or joined, mapped onto each other."""

from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from typing import Literal, Self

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
from ble_torch.messages import InputError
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
    min_count: int = between(0, 0)  # 0 takes the training's, or the task's if that is lower

    def set(self, name: str, text: str) -> Self:
        changed = super().set(name, text)
        return replace(changed, least_words=0) if name == "epochs" else changed  # so they hold

    def text(self, task: Task, side: int) -> Corpus:
        own, union = task.corpora[side], task.unions[side]
        if self.corpus == "specialised" or not task.has_general:
            return own
        wanted = self.emphasis / (1 - self.emphasis) * (union.size - own.size) / own.size
        return reduce(Corpus.__add__, [own] * (min(10, round(wanted)) - 1), union)

    def vectors(self, task: Task, side: int) -> Vectors:
        corpus = self.text(task, side)
        epochs = max(self.training.epochs, min(40, self.least_words // corpus.size))
        min_count = self.min_count or min(self.training.min_count, task.min_count)
        training = replace(self.training, epochs=epochs, min_count=min_count)
        pieces = task.once(_pieces, task.corpora) if self.subwords else None
        found = task.stored(_train, corpus, training, pieces, task.seed, task.device)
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
        if all(space.emphasis and space.corpus == "specialised" for space in self.spaces):
            raise InputError("emphasis weighs the specialised text in a union; use corpus=union")
        return task.asking(keys) if all(space.subwords for space in self.spaces) else task

    def fit(self, task: Task) -> Scorer:
        return dense_scorer(*self.aligned(task), csls=self.retrieval == "csls")

    def aligned(self, task: Task) -> tuple[Tensor, Tensor]:
        """Unit vectors in one space for the source terms [S, D] and the target terms [T, D]."""
        (source, x, x_terms), (target, z, z_terms) = (
            task.once(_joined, self.spaces, self.join, task.unseeded, side) for side in SIDES
        )
        to_x, to_z = self.map.fit(x, z, task.pairs(source, target))
        return normalize(to_x(x_terms)), normalize(to_z(z_terms))


def dense_scorer(x: Tensor, z: Tensor, csls: bool = False) -> Scorer:
    """Cosine or CSLS between unit vectors x [S, D] and z [T, D]. A zero vector has no score."""
    x_bias, z_bias = (torch.where(side.any(1), 0.0, NONE) for side in (x, z))
    if csls:
        x_bias, z_bias = x_bias - hubness(x, z), z_bias - hubness(z, x)
    return lambda ids: torch.addmm(z_bias, x[ids], z.T, alpha=1 + csls).add_(x_bias[ids, None])


def _joined(
    spaces: tuple[Space, ...], join: str, task: Task, side: int
) -> tuple[Vocab, Tensor, Tensor]:
    """The words that all spaces have, their vectors, and the vectors of the task's terms."""
    trained = [space.vectors(task, side) for space in spaces]
    vocab = min((vectors.vocab for vectors in trained), key=len).first(MAPPED_TERMS)
    # The specialised terms come first, so theirs are the most frequent pairs.
    vocab = task.words[side].followed_by(vocab)
    scale = normalize if join == "unit" and len(trained) > 1 else torch.clone
    both = vocab, task.vocabs[side]
    known, terms = (torch.cat([scale(x.rows(v)) for x in trained], 1) for v in both)
    return vocab, known, terms


def _train(
    corpus: Corpus, training: Training, pieces: Pieces | None, seed: int, device: torch.device
) -> dict[str, Tensor]:
    trained = word2vec(
        corpus, subwords=pieces or False, device=device, seed=seed, **asdict(training)
    )
    if isinstance(trained, SubwordVectors):
        return {"words": trained.dense, "pieces": trained.piece_matrix}
    return {"words": trained.dense}


def _pieces(corpora: tuple[Corpus, Corpus]) -> Pieces:
    """One set of pieces for both languages."""
    return Pieces.learn([corpus.vocab for corpus in corpora])
