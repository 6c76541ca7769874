"""A vector for each term."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from ble_torch.core.vocab import Vocab
from ble_torch.ops.sparse import Sparse
from ble_torch.text.analyser import Analyser


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """matrix [V, D], dense or sparse. `losses` has the mean loss of each epoch of training."""

    vocab: Vocab
    matrix: Tensor | Sparse
    analyser: Analyser = field(default_factory=lambda: Analyser(pretokenized=True))
    losses: tuple[float, ...] = ()

    @property
    def dense(self) -> Tensor:
        return self.matrix.dense() if isinstance(self.matrix, Sparse) else self.matrix

    def __len__(self) -> int:
        return len(self.vocab)

    def __contains__(self, term: str) -> bool:
        return self.vocab.key(term, self.analyser) in self.vocab

    def __getitem__(self, term: str) -> Tensor:
        row = self.vocab.index[self.vocab.key(term, self.analyser)]
        found = self.matrix[row : row + 1]
        return (found.dense() if isinstance(found, Sparse) else found)[0]

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} terms, {self.matrix.shape[1]:,} dimensions)"

    def rows(self, vocab: Vocab) -> Tensor:
        """The dense vectors of another vocabulary's terms; zero for those that are missing."""
        ids = torch.from_numpy(self.vocab.ids(vocab.terms)).to(self.matrix.device)
        return self.dense[ids] * (ids >= 0)[:, None]
