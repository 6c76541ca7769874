import pytest

from ble_torch.ops import dispatch, runtime
from ble_torch.ops.word2vec import clip_updates, learn
from tests.ops.word2vec_case import CASES, check_clipping, check_step


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_step_is_the_gradient_of_the_loss(device, case):
    path = device.type if runtime.current().backend == "auto" else "torch"
    learn.path(device)
    before = dispatch.calls["learn", path]
    check_step(learn, device, *case)
    assert dispatch.calls["learn", path] == before + 1


@pytest.mark.parametrize("width", [16, 112, 1024])
def test_only_long_updates_of_hot_rows_are_clipped(device, width):
    check_clipping(clip_updates, device, width)
