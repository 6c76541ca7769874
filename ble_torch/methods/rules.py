"""Translation by association rules (AR) and meta-rules (MR)."""

from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor

from ble_torch.core.corpus import Corpus
from ble_torch.core.options import between
from ble_torch.core.task import SIDES, Task
from ble_torch.core.vocab import Vocab
from ble_torch.methods.base import NONE, Method, Scorer
from ble_torch.methods.context import compare, translation_matrix
from ble_torch.mining.rules import association_rules, meta_rules
from ble_torch.mining.semantic import word_similarity
from ble_torch.mining.transactions import as_count, transactions
from ble_torch.ops.itemsets import closed_itemsets, closed_itemsets_within
from ble_torch.ops.products import multiply, row_maxima
from ble_torch.ops.runtime import block_size, require
from ble_torch.ops.scatter import add_at
from ble_torch.ops.sparse import Sparse, slices

CLOSED_SETS = 2_000_000  # the default support is the least that gives no more than these
TIE_BREAK = 1e-3  # the weight of the mean, beside a maximum of maxima


@dataclass(frozen=True)
class MetaRules(Method):
    """A word is the confidences of all that its rules conclude."""

    unit: Literal["sentence", "paragraph", "document"] = "sentence"
    min_support: float = between(0.0, 0)  # a count, or a share if below 1; 0 chooses
    max_support: float = between(0.0, 0)  # likewise; 0 sets no limit
    min_confidence: float = between(0.05, 0, 1)
    semantic: Literal["none", "path", "wup", "lch", "resn", "lin", "jcn"] = "none"
    divide: bool = True  # by the target meta-rule's confidence, as in the paper
    wordnet: str = ""  # its folder

    def fit(self, task: Task) -> Scorer:
        x, z = (self.weights(task, side) for side in SIDES)
        score = self.compare(task, x, z)
        if not self.divide:
            return score
        least = z.values.new_ones(len(z)).scatter_reduce_(0, z.rows, z.values, "amin")
        return lambda ids: score(ids) / least

    def compare(self, task: Task, x: Sparse, z: Sparse) -> Scorer:
        dictionary = translation_matrix(task, *task.vocabs, shared=False)
        if self.semantic == "none":
            return compare(x, dictionary, z)
        return self._semantic(task, multiply(x, dictionary), z)

    def weights(self, task: Task, side: int) -> Sparse:
        """[premises, words]"""
        thresholds = replace(self, semantic="none", divide=True, wordnet="")
        return task.once(thresholds.mine, task.corpora[side], task.vocabs[side], task.device)

    def mine(self, corpus: Corpus, vocab: Vocab, device: torch.device) -> Sparse:
        found = transactions(corpus, vocab, self.unit, device)
        return meta_rules(found, *self.supports(found, chosen=1), self.min_confidence)

    def supports(self, found: Sparse, chosen: int) -> tuple[int, int]:
        """The least and the greatest support among some transactions, as counts."""
        most = as_count(self.max_support, len(found), upper=True) or len(found)
        return as_count(self.min_support, len(found)) or chosen, most

    def _semantic(self, task: Task, x: Sparse, z: Sparse) -> Scorer:
        """The best WordNet similarity between a word of each conclusion."""
        assert self.semantic != "none"
        # Only the words that the dictionary gives can be in a translated conclusion.
        vocab, given = task.vocabs[1], task.pairs()[:, 1].unique()
        x = Sparse(
            x.offsets, torch.searchsorted(given, x.columns.long()).int(), x.values, len(given)
        )
        require(
            12 * len(given) * len(vocab), task.device, "semantic similarity", "raise --min-count"
        )
        options = self.semantic, task.corpora[1].vocab, task.device, self.wordnet
        words = task.once(word_similarity, vocab.terms, *options, given)
        words = 1 - 1 / (1 + words) if self.semantic == "jcn" else words  # which is unbounded
        blocks = words.split(max(64, block_size(task.device, 4 * len(vocab), cpu_bytes=1 << 22)))
        nearest = torch.cat([row_maxima(z, block.T).T for block in blocks])

        def score(ids: Tensor) -> Tensor:
            rows = x[ids]
            scores = row_maxima(rows, nearest) + TIE_BREAK * rows.times(nearest, "mean")
            return scores.masked_fill_(scores <= 0, NONE)

        return score


@dataclass(frozen=True)
class Rules(MetaRules):
    """A word is its rules, one for each closed termset that holds it.

    Two words score the mean cosine over all pairs of their rules, scaled so that a word scores 1
    with itself. That mean is the product of two sums of unit vectors, so no pair is ever formed.
    """

    min_confidence: float = between(0.0, 0, 1)
    divide: bool = False

    def mine(self, corpus: Corpus, vocab: Vocab, device: torch.device) -> Sparse:
        found = transactions(corpus, vocab, self.unit, device)
        least, most = self.supports(found, chosen=2)
        if self.min_support:
            closed = closed_itemsets(found.columns, found.offsets, least)
        else:
            closed, least = closed_itemsets_within(found.columns, found.offsets, least, CLOSED_SETS)
        pairs = meta_rules(found, least, len(found), 0)
        pairs = Sparse.from_entries(pairs.rows, pairs.columns, pairs.values, pairs.shape)
        keys, total = pairs.rows * pairs.width + pairs.columns, torch.zeros_like(pairs.values)
        for rules in association_rules(closed, self.min_confidence, most, max_premise=1):
            for run in slices(closed.offsets.diff()[rules.sets], block_size(device, 64)):
                sets, premises = closed[rules.sets[run]], rules.premises[run, 0].long()
                rows = Sparse(sets.offsets, sets.items, sets.items, pairs.width)
                rows = rows.where(rows.columns != premises[rows.rows])
                places = torch.searchsorted(keys, premises[rows.rows] * pairs.width + rows.columns)
                add_at(total, places, rows.with_values(pairs.values[places]).unit().values)
        return pairs.with_values(total).where(total > 0)
