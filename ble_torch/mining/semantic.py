"""The six WordNet similarities between words, in batches. Their values are nltk's."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from ble_torch.core.vocab import Vocab
from ble_torch.mining.wordnet import ROOT, Taxonomy, load_wordnet
from ble_torch.ops.products import row_maxima
from ble_torch.ops.runtime import block_size
from ble_torch.ops.sparse import Sparse, offsets_of
from ble_torch.ops.taxonomy import best_common_ancestor

Measure = Literal["path", "wup", "lch", "resn", "lin", "jcn"]
Weight = Callable[[int, int], int]  # of a synset's ancestor


def word_similarity(
    words: list[str],
    measure: Measure,
    corpus: Vocab,
    device: torch.device,
    folder: str = "",
    rows: Tensor | None = None,
) -> Tensor:
    """The best similarity over two words' noun senses or verb senses: [rows or words, words].

    It is 0 for a word outside WordNet. Information content is counted from `corpus`.
    """
    rows = torch.arange(len(words), device=device) if rows is None else rows
    scores = torch.zeros(len(rows), len(words), device=device)
    nouns, verbs = load_wordnet(folder)
    for taxonomy, other in (nouns, verbs), (verbs, nouns):
        senses = [taxonomy.of(word) for word in words]
        synsets = sorted(
            {s for found in senses for s in found}, key=lambda s: (-len(taxonomy.ancestors(s)), s)
        )
        if not synsets:
            continue
        counts = (
            taxonomy.frequencies(corpus, other) if measure in ("resn", "lin", "jcn") else Counter()
        )
        compare = _Comparer(taxonomy, synsets, measure, counts, device)
        index = {synset: i for i, synset in enumerate(synsets)}
        members = torch.tensor([index[s] for found in senses for s in found]).to(device)
        offsets = offsets_of(torch.tensor([len(found) for found in senses])).to(device)
        bags = Sparse(offsets, members, members, len(synsets))
        size = block_size(device, 4 * len(synsets), 1 << 22)
        asked = bags[rows]
        for block, owners in zip(asked.columns.split(size), asked.rows.split(size)):
            best = row_maxima(bags, compare(block))
            scores.scatter_reduce_(0, owners[:, None].expand(-1, len(words)), best.T, "amax")
    return scores


class _Comparer:
    """Maps some synsets [B] to their similarity with each of all: [synsets, B].

    Every measure picks one common ancestor. Its priority and what the formula needs of it are
    packed into one integer, so that one maximum finds both.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        synsets: list[int],
        measure: Measure,
        counts: Counter[int],
        device: torch.device,
    ) -> None:
        self.measure = measure
        nodes = sorted({node for synset in synsets for node in taxonomy.ancestors(synset)})
        columns = {node: i for i, node in enumerate(nodes)}

        def matrix(weight: Weight) -> Sparse:
            entries = [(columns[n], weight(s, n)) for s in synsets for n in taxonomy.ancestors(s)]
            offsets = offsets_of(torch.tensor([len(taxonomy.ancestors(s)) for s in synsets]))
            places, values = torch.tensor(entries, dtype=torch.int32).T
            return Sparse(offsets, places, values, len(nodes)).to(device)

        if measure in ("path", "lch"):
            self.first = self.second = matrix(lambda s, n: -taxonomy.ancestors(s)[n])
            if measure == "lch":
                self.height = max(taxonomy.depths(s)[1] for s in taxonomy.parents) + taxonomy.rooted
        elif measure == "wup":  # the deepest; of several, the first synset itself, or else by name
            order = sorted(
                sorted(nodes, key=taxonomy.name, reverse=True), key=lambda n: taxonomy.depths(n)[0]
            )
            rank = {node: 2 * i for i, node in enumerate(order)}
            top = {taxonomy.depths(node)[0]: rank[node] + 1 for node in order}

            def priority(synset: int, node: int) -> int:
                least, most = taxonomy.depths(node)
                return (top[least] if node == synset else rank[node]) << 11 | most + 1 << 6

            self.second = matrix(taxonomy.distance)
            self.first = self.second.with_values(self.second.values + matrix(priority).values)
        else:
            content = {n: math.log((counts[ROOT] + 1) / (counts[n] + 1)) for n in nodes}
            order = sorted(nodes, key=lambda n: (n != ROOT, content[n]))
            rank = {node: i for i, node in enumerate(order)}
            self.first, self.second = matrix(lambda s, n: rank[n]), matrix(lambda s, n: 0)
            self.shared, self.own = (
                torch.tensor([content[n] for n in x]).to(device) for x in (order, synsets)
            )

    def __call__(self, block: Tensor) -> Tensor:
        best = best_common_ancestor(self.second, self.first[block])
        if self.measure == "path":
            return 1 / (1 - best)
        if self.measure == "lch":
            return (2 * self.height / (1 - best)).log_()
        if self.measure == "wup":
            depth = best >> 5 & 62  # twice the ancestor's
            return depth / (depth + (best & 63))
        shared, both = self.shared[best.clamp_min_(0)], self.own[:, None] + self.own[block]
        if self.measure == "resn":
            return shared
        if self.measure == "lin":
            return (2 * shared / both).nan_to_num_(1)
        informative = (self.own[:, None] > 0) & (self.own[block] > 0)
        itself = torch.arange(len(self.own), device=block.device)[:, None] == block
        return torch.where(informative | itself, 1 / (both - 2 * shared), 0)
