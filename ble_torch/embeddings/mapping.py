"""Brings two vector spaces into one, from pairs of rows that translate each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.options import Options, between
from ble_torch.messages import InputError
from ble_torch.ops.maps import least_squares, procrustes, whitened_maps
from ble_torch.ops.similarity import csls_top_k

LEARNING_ROWS = 20_000  # self-learning looks at the most frequent words only


class Projection(NamedTuple):
    """One side's way into the shared space: unit length if `unit`, less mean [D], @ matrix."""

    unit: Tensor
    mean: Tensor
    matrix: Tensor

    def __call__(self, vectors: Tensor) -> Tensor:
        """[..., D] -> [..., shared D]. A zero vector, which stands for no vector, stays zero."""
        scaled = torch.where(self.unit, normalize(vectors, dim=-1), vectors)
        return (scaled - self.mean) @ self.matrix * vectors.any(-1, keepdim=True)


@dataclass(frozen=True)
class Mapping(Options):
    """The defaults are the best of Hazem and Morin's Table 3."""

    mapping: Literal["orthogonal", "unconstrained", "whitened"] = "orthogonal"
    normalise: Literal["none", "unit", "unit+centre"] = "unit+centre"
    pairs: int = between(5000, 1)  # the most frequent dictionary pairs are used
    self_learning: int = between(0, 0)  # rounds that add mutual nearest neighbours to the pairs

    def fit(self, x: Tensor, z: Tensor, pairs: Tensor) -> tuple[Projection, Projection]:
        """x [Vx, Dx] and z [Vz, Dz] by falling frequency, and ids [P, 2] of translations."""
        pairs = pairs[x.any(1)[pairs[:, 0]] & z.any(1)[pairs[:, 1]]]
        if not len(pairs):
            raise InputError("no dictionary pair has a vector on both sides (0% coverage)")
        # A pair is as frequent as its rarer word.
        seeds = pairs = pairs[pairs.amax(1).argsort(stable=True)[: self.pairs]]
        left, right = self._normalisation(x), self._normalisation(z)
        x, z = left(x), right(z)
        for _ in range(self.self_learning):
            to_x, to_z = _orthogonal(x[pairs[:, 0]], z[pairs[:, 1]])
            found = mutual_neighbours(x[:LEARNING_ROWS] @ to_x, z[:LEARNING_ROWS] @ to_z)
            pairs = torch.cat([seeds, found[: self.pairs]]).unique(dim=0)
        to_x, to_z = _SOLVERS[self.mapping](x[pairs[:, 0]], z[pairs[:, 1]])
        return left._replace(matrix=to_x), right._replace(matrix=to_z)

    def _normalisation(self, vectors: Tensor) -> Projection:
        mean = normalize(vectors).sum(0) / vectors.any(1).sum()
        unit = mean.new_full((), self.normalise != "none", dtype=torch.bool)
        return Projection(unit, mean * (self.normalise == "unit+centre"), _identity(vectors))


def mutual_neighbours(x: Tensor, z: Tensor) -> Tensor:
    """Rows of x and z that are each other's best under CSLS: ids [P, 2], the surest first."""
    scores, forward = (found[:, 0] for found in csls_top_k(x, z, 1))
    backward = csls_top_k(z, x, 1)[1][:, 0]
    rows = scores.argsort(descending=True, stable=True)
    rows = rows[(backward[forward[rows]] == rows) & (scores[rows] > 0)]
    return torch.stack([rows, forward[rows]], 1)


def _identity(vectors: Tensor) -> Tensor:
    return torch.eye(vectors.shape[1], dtype=vectors.dtype, device=vectors.device)


def _orthogonal(x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    return procrustes(x, z), _identity(z)


_SOLVERS: dict[str, Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]] = {
    "orthogonal": _orthogonal,
    "unconstrained": lambda x, z: (least_squares(x, z), _identity(z)),
    "whitened": whitened_maps,
}
