"""Translation through a word's relatives: `redresseur` is like `redresser`, which the dictionary
gives as `rectify`, which is like `rectifier`."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.options import between
from ble_torch.core.task import Task
from ble_torch.core.vocab import Vocab
from ble_torch.methods.base import NONE, Method, Scorer
from ble_torch.ops.products import multiply
from ble_torch.ops.similarity import similarity_to, top_k
from ble_torch.ops.sparse import Sparse

BUCKETS = 1 << 18


@dataclass(frozen=True)
class Relatives(Method):
    relatives: int = between(8, 1)

    def fit(self, task: Task) -> Scorer:
        entries = [Vocab.from_terms(list(dict.fromkeys(column))) for column in task.seeds.columns]
        (x, x_entries), (z, z_entries) = (
            _shapes(vocab.terms, known.terms, task) for vocab, known in zip(task.vocabs, entries)
        )
        rows, columns = task.pairs(*entries).T
        dictionary = Sparse.from_entries(rows, columns, None, (len(entries[0]), len(entries[1])))
        dictionary = dictionary.with_values(dictionary.values.float()).unit()
        like_source, like_target = similarity_to(x_entries), similarity_to(z)
        itself = task.tensor(entries[0].ids(task.vocabs[0].terms))

        def score(ids: Tensor) -> Tensor:
            found = [top_k(like_source(x[part]), self.relatives) for part in ids.split(128)]
            likeness, relatives = (torch.cat(column) for column in zip(*found))
            weights = likeness.pow(3) * (relatives != itself[ids, None])
            offsets = torch.arange(len(ids) + 1, device=task.device) * weights.shape[1]
            chosen = Sparse(offsets, relatives.flatten().int(), weights.flatten(), len(entries[0]))
            scores = like_target(multiply(multiply(chosen, dictionary), z_entries))
            scores *= weights.amax(1, keepdim=True).pow(1 / 3)
            return scores.masked_fill_(scores == 0, NONE)

        return score if len(rows) else lambda ids: z.values.new_full((len(ids), len(z)), NONE)


def _shapes(terms: list[str], entries: list[str], task: Task) -> tuple[Sparse, Sparse]:
    """Unit vectors of hashed four-letter runs, weighted by rarity, for both lists."""
    text = " " + " \n ".join(terms + entries) + " \n"
    codes = task.tensor(np.frombuffer(text.encode("utf-32-le"), np.int32).astype(np.int64))
    runs = torch.nn.functional.pad(codes, (0, 3), value=10).unfold(0, 4, 1)
    hashes = (
        runs[:, 0] * 1_000_003
        + runs[:, 1] * 10_007_149
        + runs[:, 2] * 7_919_231
        + runs[:, 3] * 613_651
    ) % (BUCKETS - 5)
    inside = (runs[:, :3] != 10).all(1)
    rows = (codes == 10).cumsum(0)[inside]
    found = Sparse.from_entries(rows, hashes[inside], None, (len(terms) + len(entries), BUCKETS))
    spread = torch.bincount(found.columns, minlength=BUCKETS)[found.columns]
    # The commonest runs are endings: they say little, and cost the most.
    found = (
        found.with_values((1 + len(found) / spread).log())
        .where(spread <= 50 + len(found) // 100)
        .unit()
    )
    return found[: len(terms)], found[len(terms) :]
