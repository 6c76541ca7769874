"""A fitted fusion: the chance of each translation, for words and for phrases."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.core.keys import digest
from ble_torch.core.task import Task
from ble_torch.methods.base import NONE
from ble_torch.methods.fusion.composition import GROUPS, Composer
from ble_torch.methods.fusion.ranker import descend, listed, listwise_loss, with_none
from ble_torch.methods.fusion.words import EXPLAINED
from ble_torch.ops.scatter import add_at
from ble_torch.ops.sparse import Sparse
from ble_torch.terminology.lookup import occurring
from ble_torch.terminology.parts import Marks, Splitter, conflicts
from ble_torch.terminology.phrases import MOST_WORDS, find_phrases

LISTED = 4.0  # added to the logit of a translation that the dictionary lists
UNRANKED = -7.0  # the least logit of such a one, before that
CONFLICT = 12.0  # taken from the logit of an unlisted one that differs in a code or in negation
TRAINING_TERMS = 600
# Weights of the composition's features for a phrase, and for a word whose translation may be one.
# They were fitted on dictionary entries; a user's dictionary moves them as far as it has evidence.
PRIORS = (
    (4.1, 3, 1.1, 0.6, -0.7, -0.4, 2.9, 2.6, -1.7, -0.2, 1.5, 1.1, -0.3,
     0, -0.1, -1.1, -0.5, 0.5, -0.5, 1.7, 2.2, -9.2),
    (4.5, 1.2, 0.2, 0.9, -0.3, -0.3, -0.1, -0.4, -0.3, 0, 1.4, 4.7, -0.3,
     0, -1, -2, 0, 0.2, -2.3, 1.7, 0.1, -11),
)  # fmt: skip
TRUST = 1.0  # in those weights


class Model:
    """Called with source ids [B], it gives probabilities [B, words and phrases]."""

    def __init__(self, task: Task, fitted: dict[str, Tensor], names: Sequence[str]) -> None:
        self.task, self.fitted = task, fitted
        self.names = [*names, "spelling", "frequency", "dictionary"]
        self.words = task.but(vocabs=task.words)
        rows, columns = task.pairs().T
        shape = len(task.vocabs[0]), len(task.vocabs[1])
        self.dictionary = Sparse.from_entries(rows, columns, None, shape)
        self.calibrated = bool(len(fitted["trained"]))
        self.weights = task.stored(self._learn_composition)["weights"]

    @property
    def fingerprint(self) -> str:
        """A digest of its inputs, but for the phrases that were asked for, which teach nothing."""
        return digest(self.words, self.fitted, self.names)

    def __call__(self, ids: Tensor) -> Tensor:
        logits = self.fitted["logits"].new_full((len(ids), len(self.task.vocabs[1])), NONE)
        for is_word, rows, terms, features in self._composed(ids):
            found = self._beside_words(ids[rows], terms, features @ self.weights[is_word], is_word)
            logits[rows] = logits[rows].scatter_reduce_(1, *found, "amax")
        listed_pairs = self.dictionary[ids]
        clashes = conflicts(self.marks[0].pick(ids), self.marks[1]) & (listed_pairs.dense() == 0)
        chances = self._chances(ids, logits.sub_(clashes * CONFLICT), listed_pairs)
        # Variants are one entry, with the chance of them all.
        variants, entries = self.variants
        add_at(chances.T, entries, chances.T[variants]).index_fill_(0, variants, 0)
        return chances.masked_fill_(chances == 0, NONE)

    @cached_property
    def marks(self) -> list[Marks]:
        """Of each side's terms."""
        splitters = map(Splitter, self.task.corpora, self.task.words)
        fields = (x.marks(vocab.terms) for x, vocab in zip(splitters, self.task.vocabs))
        return [Marks(*self.task.tensor(array)) for array in fields]

    @cached_property
    def variants(self) -> Tensor:
        """[2, N] the targets that are a variant of a commoner one, and those."""
        vocab, identity = self.task.vocabs[1], self.task.corpora[1].analyser.identity
        commonest: dict[str, int] = {}
        order = np.argsort(-vocab.counts, kind="stable").tolist()
        pairs = np.array([(i, commonest.setdefault(identity(vocab.terms[i]), i)) for i in order])
        return self.task.tensor(pairs[pairs[:, 0] != pairs[:, 1]]).T

    def shares(self, ids: Tensor) -> dict[tuple[int, int], dict[str, float]]:
        """Each signal's part in lifting a pair above the other candidates, for the best pairs."""
        found = {}

        def note(sources: Tensor, targets: Tensor, lifts: Tensor, names: Sequence[str]) -> None:
            for source, row, parts in zip(sources.tolist(), targets.tolist(), lifts.tolist()):
                found.update(
                    {(source, t): _rounded(names, x) for t, x in zip(row[::-1], parts[::-1])}
                )

        for is_word, rows, terms, features in self._composed(ids):
            best = (features @ self.weights[is_word]).argsort(descending=True)[:, :EXPLAINED]
            lifts = (features - features.mean(1, keepdim=True)) * self.weights[is_word]
            note(ids[rows], terms.gather(1, best), lifts.take_along_dim(best[..., None], 1), GROUPS)
            if is_word:
                targets = self.fitted["targets"][ids[rows], :EXPLAINED]
                note(ids[rows], targets, self.fitted["shares"][ids[rows]], self.names)
        return found

    def _composed(self, ids: Tensor) -> Iterator[tuple[int, Tensor, Tensor, Tensor]]:
        """For the phrases and then the words among ids: their rows, candidates and features."""
        for is_word in (0, 1):
            rows = ((ids < len(self.task.words[0])) == is_word).nonzero()[:, 0]
            if len(rows):
                keys = [self.task.vocabs[0].terms[i] for i in ids[rows].tolist()]
                sources = self.composer.sources(keys)
                yield is_word, rows, *self.composer.describe(sources, bool(is_word))

    @cached_property
    def held_out(self) -> tuple[Tensor, Tensor]:
        """The training words [N], and their candidates [N, C] as if the dictionary lacked them."""
        trained = self.fitted["trained"]
        trained = trained[torch.isin(trained, self.words.pairs()[:, 0])]
        return trained, self.fitted["targets"][trained]

    @cached_property
    def composer(self) -> Composer:
        def translate(words: Tensor) -> Tensor:
            logits = self.fitted["logits"].new_full((len(words), len(self.task.words[1])), NONE)
            logits.scatter_(1, self.fitted["targets"][words], self.fitted["logits"][words])
            known = self.dictionary[words].first_columns(logits.shape[1])
            # In a phrase a word may take any of its senses, so none is ruled out.
            return self._chances(words, logits, known).maximum(0.2 * known.dense())

        return Composer(self.words, translate, (self.fitted["x"], self.fitted["z"]))

    def examples(self, is_word: bool) -> tuple[Tensor, Tensor, Tensor] | None:
        """Dictionary entries to learn from: features [N, C, F], the fixed part of the
        logits of their word and phrase candidates [N, W + C], and which of those are right."""
        task, (words, _) = self.task, self.task.words
        targets = task.words[1].followed_by(find_phrases(task, 1).vocab)
        if is_word:
            keys = [words.terms[i] for i in self.fitted["trained"][:TRAINING_TERMS].tolist()]
        else:
            known = (a for a, b in task.seeds.keys if " " in a and b in targets)
            found = occurring(task.text(0), filter(self._is_composed, known), task.device)
            keys = found.cut(max(1, task.min_count // 2)).terms[:TRAINING_TERMS]
        if not keys:
            return None
        sources = words.from_terms(keys)
        terms, features = self.composer.describe(self.composer.sources(keys), is_word)
        terms, logits = self._beside_words(
            task.tensor(words.ids(keys)), terms, torch.zeros_like(features[..., 0]), is_word
        )
        rows = torch.arange(len(keys), device=task.device)
        return features, logits, listed(task.pairs(sources, targets), rows, terms)

    def _is_composed(self, key: str) -> bool:
        """Whether a phrase has several content words, all of which have translations."""
        words = [word for word in key.split(" ") if word in self.task.corpora[0].vocab]
        return 1 < len(words) <= MOST_WORDS and all(word in self.task.words[0] for word in words)

    def _learn_composition(self) -> dict[str, Tensor]:
        """Weights [2, F]: for phrases, and for words."""
        return {"weights": torch.stack([self._learn(False), self._learn(True)])}

    def _learn(self, is_word: bool) -> Tensor:
        prior = self.task.tensor(np.array(PRIORS[is_word], np.float32))
        if (examples := self.examples(is_word)) is None:
            return prior
        features, fixed, right = examples
        right &= fixed > NONE

        def loss(weights: list[Tensor], _step: int) -> Tensor:
            logits = fixed + pad(features @ weights[0], (fixed.shape[1] - features.shape[1], 0))
            return listwise_loss(logits, right).sum() + TRUST * (weights[0] - prior).square().sum()

        return descend([prior], loss, steps=100, rate=0.1)[0]

    def _beside_words(
        self, ids: Tensor, terms: Tensor, logits: Tensor, is_word: int
    ) -> tuple[Tensor, Tensor]:
        """A word's phrase candidates compete with those that the word ranker found."""
        if not is_word:
            return terms, logits
        words = self.fitted["logits"][ids]
        logits = logits + with_none(words).logsumexp(1, keepdim=True)
        return torch.cat([self.fitted["targets"][ids], terms], 1), torch.cat([words, logits], 1)

    def _chances(self, ids: Tensor, logits: Tensor, known: Sparse) -> Tensor:
        """The probabilities [B, T] of sources [B], given the dictionary's rows for them."""
        # A few uses are too little to overrule the dictionary, and so are a function word's.
        frequent = len(self.task.corpora[0].vocab.cut(self.task.min_count))
        is_rare = self.task.tensor(self.task.vocabs[0].counts)[ids] < self.task.min_count
        is_rare |= (ids >= frequent) & (ids < len(self.task.words[0]))
        floors = torch.where(is_rare, logits.amax(1), UNRANKED).clamp_min(UNRANKED)
        places = known.rows, known.columns.long()
        logits[places] = logits[places].maximum(floors[known.rows]) + LISTED
        return with_none(logits).softmax(1)[:, :-1]


def _rounded(names: Sequence[str], lifts: list[float]) -> dict[str, float]:
    totals = dict.fromkeys(names, 0.0)
    for name, lift in zip(names, lifts):
        totals[name] += lift
    whole = sum(max(0, lift) for lift in totals.values())
    return {name: round(lift / whole, 2) for name, lift in totals.items() if lift > 0.005 * whole}
