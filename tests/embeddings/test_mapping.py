import pytest
import torch
from torch.nn.functional import normalize

from ble_torch.embeddings.mapping import Mapping


def accuracy(mapping, noise, seeds):
    random = torch.Generator().manual_seed(0)
    x = torch.randn(500, 12, generator=random)
    z = x @ torch.linalg.qr(torch.randn(12, 12, generator=random))[0]
    z += noise * torch.randn(500, 12, generator=random)
    x[-1] = 0
    to_x, to_z = mapping.fit(x, z, torch.arange(seeds).repeat(2, 1).T)
    assert not to_x(x)[-1].any()
    return float(
        ((normalize(to_x(x)) @ normalize(to_z(z)).T).argmax(1) == torch.arange(500)).float().mean()
    )


@pytest.mark.parametrize("normalise", ["none", "unit", "unit+centre"])
@pytest.mark.parametrize("mapping", ["orthogonal", "unconstrained", "whitened"])
def test_a_rotation_is_recovered(mapping, normalise):
    assert accuracy(Mapping(mapping, normalise), 0.05, 100) > 0.99


def test_self_learning_grows_from_a_few_pairs():
    assert accuracy(Mapping(), 0.2, 9) + 0.2 < accuracy(Mapping(self_learning=10), 0.2, 9)
