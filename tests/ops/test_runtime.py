import pytest
import torch

import ble_torch as ble
from ble_torch.cli import common
from ble_torch.ops import runtime


@pytest.fixture
def gpus(monkeypatch):
    """A machine with several GPUs, of which the first is current."""
    current = [0]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: current[0])
    monkeypatch.setattr(
        torch.cuda, "set_device", lambda x: current.insert(0, getattr(x, "index", x))
    )
    monkeypatch.setattr(torch, "empty", lambda *_, device: torch.zeros(0))


@pytest.mark.parametrize("name", [None, "cuda", torch.device("cuda")], ids=repr)
def test_cuda_means_the_current_gpu(gpus, name):
    torch.cuda.set_device(3)
    assert runtime.pick_device(name) == torch.device("cuda:3")
    assert runtime.pick_device("cuda:1") == torch.device("cuda:1")


def test_under_torchrun_the_command_line_takes_its_ranks_gpu(gpus, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "2")
    with common._torch(common.Run(device=None, threads=None, seed=0), {}, shared=True):
        assert runtime.pick_device() == torch.device("cuda:2")


def test_a_device_without_float64_is_refused_before_any_work(monkeypatch):
    class Metal:
        def new_zeros(self, *_, dtype):
            raise TypeError(f"Cannot convert a MPS Tensor to {dtype}")

    with pytest.raises(ble.InputError, match="'meta' cannot compute"):
        runtime.pick_device("meta")
    monkeypatch.setattr(torch, "empty", lambda *_, device: Metal())
    with pytest.raises(ble.InputError, match=r"'mps' cannot compute in float64.*--device cpu"):
        runtime.pick_device("mps")
