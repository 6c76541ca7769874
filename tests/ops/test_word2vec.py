import pytest
import torch

from ble_torch.ops import dispatch, runtime
from ble_torch.ops.word2vec import learn, settle
from tests.ops.word2vec_case import CASES, check_step


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_step_is_the_gradient_of_the_loss(device, case):
    path = device.type if runtime.current().backend == "auto" else "torch"
    learn.path(device)
    before = dispatch.calls["learn", path]
    check_step(learn, device, *case)
    assert dispatch.calls["learn", path] == before + 1


def test_settling_clips_hot_rows_only():
    hot, weights = torch.zeros(2, 2), torch.tensor([[3.0, 4], [0.3, 0.4], [30, 40]])
    settle(weights, hot, 1)
    torch.testing.assert_close(weights, torch.tensor([[0.6, 0.8], [0.3, 0.4], [30, 40]]))
    assert torch.equal(hot, weights[:2])
