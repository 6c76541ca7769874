"""Compares terms of any length: through their words' translations, and through their contexts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.task import Task
from ble_torch.embeddings.subwords import bag_means
from ble_torch.methods.spelling import Spelling, edit_similarities
from ble_torch.ops.runtime import block_size
from ble_torch.ops.similarity import similarity_to, top_k
from ble_torch.ops.sparse import Sparse
from ble_torch.terminology.occurrences import Uses, encode, find
from ble_torch.terminology.parts import Marks, Splitter, conflicts
from ble_torch.terminology.phrases import MOST_WORDS, find_phrases

CANDIDATES = 50
WINDOW = 5
# The signal that each feature counts for, in the order of `Composer.describe`.
GROUPS = (
    ("composition",) * 4
    + ("vectors",) * 3
    + ("spelling",) * 3
    + ("context",) * 3
    + ("frequency",) * 9
)


class Items(NamedTuple):
    """Terms as lists of words."""

    terms: Tensor  # [N] ids in the vocabulary of words and phrases; a compound comes twice
    words: Tensor  # [N, MOST_WORDS] ids, padded with -1
    contexts: Tensor  # [N, D] the mean vector of the words around it
    means: Tensor  # [N, D] the mean vector of its words
    rates: Tensor  # [N] log frequency
    free: Tensor  # [N] the share of its uses outside a longer phrase
    marks: Tensor  # [N, 4] the fields of `Marks`

    def pick(self, rows: Tensor) -> "Items":
        return Items(*(column[rows] for column in self))


class Composer:
    """`translate` maps source words [B] to each target word's chance [B, T]; `vectors` holds both
    sides' words in one space. Its targets are the target's words, then its phrases."""

    def __init__(
        self,
        task: Task,
        translate: Callable[[Tensor], Tensor],
        vectors: tuple[Tensor, Tensor],
    ) -> None:
        self.task, self.translate, self.vectors = task, translate, vectors
        self.spellings = Spelling().spellings(task)
        self.splitters = list(map(Splitter, task.corpora, task.vocabs))
        words, phrases = task.vocabs[1], find_phrases(task, 1)
        keys = words.followed_by(phrases.vocab).terms
        split = list(map(self.splitters[1].words, keys))
        compounds = {i: parts for i, parts in enumerate(split[: len(words)]) if parts}
        members = [[word] for word in words.terms] + split[len(words) :] + list(compounds.values())
        free = np.append(phrases.free, 1)[phrases.vocab.ids(keys)]
        self.targets = self._items(
            1, keys, np.array([*range(len(keys)), *compounds]), members, free
        )
        present = self.targets.words >= 0
        rows, columns = present.nonzero()[:, 0], self.targets.words[present]
        bags = Sparse.from_entries(rows, columns, None, (len(present), len(words)))
        self.overlap = similarity_to(bags, "product")

    def sources(self, keys: list[str]) -> Items:
        members = [self.splitters[0].words(key) or [key] for key in keys]
        return self._items(0, keys, np.arange(len(keys)), members, np.ones(len(keys)))

    def describe(self, sources: Items, phrases_only: bool) -> tuple[Tensor, Tensor]:
        """Each source's candidate terms [N, C], and their features [N, C, F]."""
        size = block_size(self.task.device, 16 * len(self.targets.terms))
        blocks = torch.arange(len(sources.terms), device=self.task.device).split(size)
        found = [self._describe(sources.pick(block), phrases_only) for block in blocks]
        terms, features = map(torch.cat, zip(*found))
        return terms, features

    def _describe(self, sources: Items, phrases_only: bool) -> tuple[Tensor, Tensor]:
        words, slots = sources.words.clamp_min(0).unique(return_inverse=True)
        own, lengths = sources.words >= 0, (self.targets.words >= 0).sum(1)
        x, z = self.vectors
        spelled = [self.spellings[0][word] for word in words.tolist()]
        chances, likeness = self.translate(words), x[words] @ z.T
        spelling = self.task.tensor(edit_similarities(spelled, self.spellings[1]))

        # Candidates share many likely words with the source, or much of its context.
        affinity = chances.pow(0.25).maximum(0.8 * spelling**4).maximum(likeness.clamp_min(0) ** 3)
        affinity *= affinity >= top_k(affinity, 12)[0][:, -1:]
        bags = Sparse.from_dense((affinity[slots] * own[..., None]).amax(1))
        contexts = sources.contexts @ self.targets.contexts.T
        merits = self.overlap(bags).div_(own.sum(1, keepdim=True) + lengths)
        merits.add_(contexts, alpha=0.2)
        merits.sub_(conflicts(Marks(*sources.marks.T), Marks(*self.targets.marks.T)).float())
        if phrases_only:
            merits[:, : len(z)] = -1
        targets = self.targets.pick(top_k(merits, CANDIDATES)[1])

        theirs = targets.words >= 0
        both = own[:, None, :, None] & theirs[:, :, None, :]  # [N, C, source word, target word]
        places = slots[:, None, :, None], targets.words.clamp_min(0)[:, :, None, :]

        def cover(table: Tensor) -> tuple[Tensor, ...]:
            """How well each side's words are matched: on average, and at worst."""
            pairs = table.masked_fill(~both, 0)
            sides = (pairs.amax(3), own[:, None]), (pairs.amax(2), theirs)
            means = [(best.sum(2) / mask.sum(2)) for best, mask in sides]
            return *means, *(best.masked_fill(~mask, 1).amin(2) for best, mask in sides)

        def merged(table: Tensor) -> tuple[Tensor, ...]:
            first, second, worst, other = cover(table)
            return first, second, worst.minimum(other)

        likely = 1 + (chances[places] + 1e-4).log() / 9.22  # from 0 to 1
        gap = own.sum(1, keepdim=True) - theirs.sum(2)
        order = torch.arange(MOST_WORDS, device=own.device)
        first, second = (
            order - (mask.sum(-1, keepdim=True) - 1) / 2 for mask in (own[:, None], theirs)
        )
        ordered = (likely * both * first[..., None].sign() * second[:, :, None].sign()).sum((2, 3))
        # Beside each of its words, a phrase may have the better context, and be most of their uses.
        context = (sources.contexts[:, None] * targets.contexts).sum(2)
        word_contexts = contexts.gather(1, places[1].flatten(1)).view(theirs.shape)
        word_rates = self.targets.rates[targets.words]
        features = [
            *cover(likely),
            *merged(likeness[places]),
            *merged(spelling[places] ** 2),
            context,
            context - word_contexts.masked_fill(~theirs, -1).amax(2),
            (sources.means[:, None] * targets.means).sum(2),
            ordered / 2,
            gap.clamp_min(0),
            (-gap).clamp_min(0),
            theirs.sum(2) == 1,
            (targets.rates - sources.rates[:, None]) / 3,
            (targets.rates - sources.rates[:, None]).abs() / 3,
            (targets.rates - word_rates.masked_fill(~theirs, 0).amin(2)) / 3,
            targets.free,
            torch.ones_like(gap),
        ]
        return targets.terms, torch.stack([feature.float() for feature in features], 2)

    def _items(
        self,
        side: int,
        keys: list[str],
        terms: np.ndarray,
        members: list[list[str]],
        free: np.ndarray,
    ) -> Items:
        """An item for each of `terms`, which number the distinct `keys` and their `free` shares."""
        task, vectors, text = self.task, self.vectors[side], self.task.text(side)
        lengths = np.fromiter(map(len, members), int).clip(max=MOST_WORDS)
        words = np.full((len(members), MOST_WORDS), -1)
        words[np.arange(MOST_WORDS) < lengths[:, None]] = task.vocabs[side].ids(
            word for row in members for word in row[:MOST_WORDS]
        )
        uses = find(text, encode(text, keys, task.device))
        ids, bags = task.tensor(terms), task.tensor(words)
        return Items(
            terms=ids,
            words=bags,
            contexts=normalize(self._contexts(side, uses).times(vectors))[ids],
            means=normalize(bag_means(vectors, bags)),
            rates=((uses.counts + 0.5) / len(text.words)).log()[ids],
            free=task.tensor(free).float()[ids],
            marks=task.tensor(self.splitters[side].marks(keys)).T[ids],
        )

    def _contexts(self, side: int, uses: Uses) -> Sparse:
        """The weights [terms, words] of the words around some terms' uses."""
        task, vocab, text = self.task, self.task.vocabs[side], self.task.text(side)
        shifts = torch.arange(WINDOW, device=task.device)
        around = [uses.first_words[:, None] - 1 - shifts, uses.next_words[:, None] + shifts]
        neighbours = task.tensor(text.words.take(torch.cat(around, 1).cpu().numpy(), mode="clip"))
        columns = task.tensor(vocab.ids(text.corpus.vocab.terms) % (len(vocab) + 1))[neighbours]
        rows, shape = uses.owners[:, None].expand_as(columns), (len(uses.counts), len(vocab) + 1)
        found = Sparse.from_entries(rows.flatten(), columns.flatten(), None, shape)
        found = found.first_columns(len(vocab))
        # Mutual information against the whole corpus, so that one query never sways another.
        expected = task.tensor(vocab.counts / len(text.words))[found.columns]
        weights = (found.values / found.row_sums()[found.rows] / expected).log().float()
        return found.with_values(weights.clamp_min(0))
