"""Compares terms of any length: through their words' translations, and through their contexts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.task import Task
from ble_torch.core.vocab import Vocab
from ble_torch.embeddings.subwords import bag_means
from ble_torch.methods.spelling import Spelling, edit_similarities
from ble_torch.mining.phrases import LONGEST, compound_parts, find_phrases
from ble_torch.ops.runtime import block_size
from ble_torch.ops.similarity import similarity_to, top_k
from ble_torch.ops.sparse import Sparse

CANDIDATES = 50
USES = 48  # of a term, from which its context is taken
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
    words: Tensor  # [N, LONGEST] ids, padded with -1
    contexts: Tensor  # [N, D] the mean vector of the words around it
    means: Tensor  # [N, D] the mean vector of its words
    rates: Tensor  # [N] log frequency
    free: Tensor  # [N] the share of its uses outside a longer phrase

    def pick(self, rows: Tensor) -> "Items":
        return Items(*(column[rows] for column in self))


class Composer:
    """`translate` maps source words [B] to each target word's chance [B, T]; `vectors` holds both
    sides' words in one space. `targets` has the target's words, then its phrases."""

    def __init__(
        self,
        task: Task,
        targets: Vocab,
        translate: Callable[[Tensor], Tensor],
        vectors: tuple[Tensor, Tensor],
    ) -> None:
        self.task, self.translate, self.vectors = task, translate, vectors
        self.spellings = Spelling().spellings(task)
        words = task.vocabs[1]
        compounds = {
            i: parts for i, word in enumerate(words.terms) if (parts := compound_parts(word, words))
        }
        members = [term.split(" ") for term in targets.terms] + list(compounds.values())
        found, excerpt = find_phrases(task, 1), task.excerpt(1)
        single = np.flatnonzero(excerpt.terms < len(words))
        uses = (
            np.append(excerpt.terms[single], found.owners + len(words)),
            np.append(single, found.starts),
        )
        free = np.append(np.ones(len(words)), found.free)
        self.targets = self._items(
            1, np.array([*range(len(targets)), *compounds]), members, uses, free
        )
        present = self.targets.words >= 0
        rows, columns = present.nonzero()[:, 0], self.targets.words[present]
        bags = Sparse.from_entries(rows, columns, None, (len(present), len(words)))
        self.overlap = similarity_to(bags, "product")

    def sources(self, keys: list[str]) -> Items:
        words = self.task.vocabs[0]
        members = [
            key.split(" ") if " " in key else compound_parts(key, words) or [key] for key in keys
        ]
        starts = self.task.excerpt(0).find(keys)
        uses = np.repeat(np.arange(len(keys)), list(map(len, starts))), np.concatenate(starts)
        return self._items(0, np.arange(len(keys)), members, uses, np.ones(len(keys)))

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
        order = torch.arange(LONGEST, device=own.device)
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
        terms: np.ndarray,
        members: list[list[str]],
        uses: tuple[np.ndarray, np.ndarray],
        free: np.ndarray,
    ) -> Items:
        task, vocab, vectors = self.task, self.task.vocabs[side], self.vectors[side]
        lengths = np.fromiter(map(len, members), int)
        words = np.full((len(members), LONGEST), -1)
        words[np.arange(LONGEST) < lengths[:, None]] = vocab.ids(
            word for row in members for word in row
        )
        text = task.tensor(task.excerpt(side).terms)
        counts = np.bincount(uses[0], minlength=len(free))
        # A frequent term's uses are thinned out evenly, by a hash of their place.
        kept = (uses[1] * 2654435761 >> 8) % np.maximum(1, counts // USES)[uses[0]] == 0
        owners, starts = (task.tensor(column[kept])[:, None] for column in uses)
        shifts = torch.arange(WINDOW, device=task.device)
        around = torch.cat([starts - 1 - shifts, starts + task.tensor(lengths)[owners] + shifts], 1)
        neighbours = text[around.clamp(0, len(text) - 1)].clamp_max(len(vocab))
        shape = len(free), len(vocab) + 1
        found = Sparse.from_entries(
            owners.expand_as(around).flatten(), neighbours.flatten(), None, shape
        )
        found = found.first_columns(len(vocab))
        # Mutual information against the whole corpus, so that one query never sways another.
        expected = task.tensor(vocab.counts / vocab.counts.sum())[found.columns]
        weights = (found.values / found.row_sums()[found.rows] / expected).log().float()
        contexts = found.with_values(weights.clamp_min(0)).times(vectors)
        ids, bags = task.tensor(terms), task.tensor(words)
        rates, shares = (
            task.tensor(x).float()[ids] for x in (np.log((counts + 0.5) / len(text)), free)
        )
        return Items(
            ids, bags, normalize(contexts)[ids], normalize(bag_means(vectors, bags)), rates, shares
        )
