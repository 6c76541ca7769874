"""The standard approach: compare context vectors through the dictionary."""

from dataclasses import dataclass
from typing import Literal

import torch

from ble_torch.core.corpus import Corpus
from ble_torch.core.counts import count_windows
from ble_torch.core.options import between
from ble_torch.core.task import SIDES, Task
from ble_torch.core.vocab import Vocab
from ble_torch.methods.base import NONE, Method, Scorer, need_general
from ble_torch.ops.measures import association
from ble_torch.ops.products import multiply
from ble_torch.ops.similarity import similarity_to
from ble_torch.ops.sparse import Sparse


@dataclass(frozen=True)
class ContextVectors(Method):
    """SA, GSA and SSA. `corpus` is the specialised one, its union with the general one, or
    (`selective`) the union for the specialised corpus's terms only."""

    corpus: Literal["specialised", "union", "selective"] = "specialised"
    window: int = between(3, 1, 100)
    measure: Literal["mi", "odds", "ll"] = "mi"
    similarity: Literal["cosine", "jaccard"] = "cosine"
    clip: bool = False  # drop negative weights

    def scope(self, task: Task, keys: list[str]) -> Task:
        if self.corpus != "specialised":
            need_general(task)
        return task.on(task.unions) if self.corpus == "union" else task

    def fit(self, task: Task) -> Scorer:
        (source, x), (target, z) = (self.weights(task, side) for side in SIDES)
        return compare(x, translation_matrix(task, source, target), z, self.similarity)

    def weights(self, task: Task, side: int) -> tuple[Vocab, Sparse]:
        """The context words, and their weights [terms, context words] for a side's terms."""
        corpus = (task.unions if self.corpus == "selective" else task.corpora)[side]
        options = self.window, self.measure, self.clip, task.device
        return task.once(_weights, corpus, task.vocabs[side], task.min_count, *options)


def _weights(
    corpus: Corpus,
    terms: Vocab,
    min_count: int,
    window: int,
    measure: str,
    clip: bool,
    device: torch.device,
) -> tuple[Vocab, Sparse]:
    contexts = terms.followed_by(corpus.vocab.cut(min_count))
    contexts = Vocab(contexts.terms, corpus.vocab.counts_of(contexts.terms), contexts.forms)
    weights = association(count_windows(corpus, contexts, window, device, len(terms)), measure)
    return contexts, weights.where(weights.values > 0) if clip else weights


def translation_matrix(task: Task, source: Vocab, target: Vocab, shared: bool = True) -> Sparse:
    """The dictionary [source, target]. A word's translations share it by their frequency, or
    else each gets it whole."""
    rows, columns = task.pairs(source, target).T
    weights = task.tensor(target.counts).float()[columns]
    weights = weights if shared else torch.ones_like(weights)
    matrix = Sparse.from_entries(rows, columns, weights, (len(source), len(target)))
    return matrix.row_scaled(1 / matrix.row_sums()) if shared else matrix


def compare(x: Sparse, dictionary: Sparse, z: Sparse, measure: str = "cosine") -> Scorer:
    """Score the rows of x, carried through the dictionary, against the rows of z.

    Context words that the dictionary cannot reach are left out of z, as they are out of x.
    """
    similarity = similarity_to(z.where((dictionary.column_sums() > 0)[z.columns]), measure)

    def score(ids: torch.Tensor) -> torch.Tensor:
        scores = similarity(multiply(x[ids], dictionary)).contiguous()
        return scores.masked_fill_(scores == 0, NONE)

    return score
