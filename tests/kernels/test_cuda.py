"""The CUDA code without a GPU. With one, the `device` fixture runs it."""

import inspect

import pytest
import torch

from ble_torch.ops.bitsets import shared_bits
from tests.helpers import python

INTERPRETED = """
import torch
from ble_torch.ops.bitsets import shared_bits
from ble_torch.ops.word2vec import learn
from tests.ops.word2vec_case import CASES, check_step

cpu = torch.device("cpu")
assert learn.verify(cpu) and shared_bits.verify(cpu)
for case in CASES:
    check_step(learn.kernel("cuda"), cpu, *case)
for width, size in (1, 1), (3, 2049), (70, 33):
    bits, rows = torch.randint(-2**63, 2**63 - 1, (9, width)), torch.arange(size)
    found = shared_bits.kernel("cuda")(bits, rows % 9, bits, rows % 7)
    assert torch.equal(found, shared_bits.tensor_form(bits, rows % 9, bits, rows % 7))
"""


def test_kernels_in_the_interpreter():
    pytest.importorskip("triton")
    python("-c", INTERPRETED, TRITON_INTERPRET="1")


def compiled(kernel, types, constants, architecture):
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    names = list(inspect.signature(kernel.fn).parameters)
    signature = dict(zip(names, types.split() + ["constexpr"] * len(constants), strict=True))
    source = ASTSource(kernel, signature, dict(zip(names[-len(constants) :], constants)))
    return triton.compile(source, GPUTarget("cuda", architecture, 32))


@pytest.mark.parametrize("architecture", [80, 90])
@pytest.mark.parametrize(
    "constants", [(False, 128, 64, 64, 1, 1, 32), (True, 1024, 64, 128, 25, 20, 64)]
)
def test_word2vec_compiles_to_tensor_cores(architecture, constants):
    pytest.importorskip("triton")
    from ble_kernels.cuda.word2vec import learn_tile

    types = "*fp32 " * 4 + "*i32 " * 4 + "*i8 *i32 *fp32 *fp32 " + "i32 " * 6 + "fp32"
    kernel = compiled(learn_tile, types, constants, architecture)
    assert "mma" in kernel.asm["ptx"] and "relaxed" in kernel.asm["ptx"]
    assert kernel.metadata.shared <= 99 * 1024  # the least that such a GPU has


@pytest.mark.parametrize("architecture", [80, 90])
def test_bit_counting_compiles_to_popc(architecture):
    pytest.importorskip("triton")
    from ble_kernels.cuda.bitsets import count_shared

    kernel = compiled(count_shared, "*i32 *i64 *i32 *i64 *i64 i64", (128, 32, 64), architecture)
    assert "popc" in kernel.asm["ptx"]


@pytest.mark.parametrize(
    "fault", [lambda *args: shared_bits.tensor_form(*args) + 1, lambda *_: 1 / 0]
)
def test_a_kernel_that_fails_its_first_check_is_not_used(fault, monkeypatch, caplog):
    monkeypatch.setattr(shared_bits, "kernel", lambda _: fault)
    assert not shared_bits.verify(torch.device("cpu"))
    assert "using tensor operations" in caplog.text


def test_the_whole_product_on_a_pretend_accelerator():
    assert python("-m", "tests.kernels.pretend_run").stdout.endswith("all ran\n")
