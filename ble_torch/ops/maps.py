"""Linear maps between two spaces, fitted on paired rows. All are differentiable."""

import torch
from torch import Tensor


def procrustes(x: Tensor, z: Tensor) -> Tensor:
    """The orthogonal W [Dx, Dz] that minimises |x W - z|, for x [N, Dx] and z [N, Dz]."""
    u, _, vt = torch.linalg.svd(x.double().T @ z.double(), full_matrices=False)
    return (u @ vt).to(x.dtype)


def least_squares(x: Tensor, z: Tensor) -> Tensor:
    """The unconstrained W [Dx, Dz] that minimises |x W - z|; the least one, if there are many."""
    return (torch.linalg.pinv(x.double()) @ z.double()).to(x.dtype)


def whitened_maps(x: Tensor, z: Tensor, shrink: float = 0.1) -> tuple[Tensor, Tensor]:
    """Maps [Dx, D] and [Dz, D] into one space: whiten, rotate, re-weight, and undo the whitening.

    Each shared direction is weighted by how well the two sides agree on it. `shrink` pulls the
    covariances towards the identity, which keeps few pairs from overfitting.
    """
    (white_x, back_x), (white_z, back_z) = _whitening(x, shrink), _whitening(z, shrink)
    u, agreement, vt = torch.linalg.svd(white_x @ (x.T @ z).double() @ white_z, full_matrices=False)
    map_x = white_x @ u * agreement.sqrt() @ u.T @ back_x @ u
    map_z = white_z @ vt.T * agreement.sqrt() @ vt @ back_z @ vt.T
    return map_x.to(x.dtype), map_z.to(z.dtype)


def _whitening(x: Tensor, shrink: float) -> tuple[Tensor, Tensor]:
    """The inverse square root of x's scatter matrix, and the square root."""
    values, vectors = torch.linalg.eigh((x.T @ x).double())
    roots = (values.clamp_min(0) + shrink * values.mean() + 1e-12).sqrt()
    return vectors / roots @ vectors.T, vectors * roots @ vectors.T
