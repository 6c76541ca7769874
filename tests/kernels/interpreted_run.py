"""Runs the Triton kernels on the pretend accelerator. It needs TRITON_INTERPRET=1."""

import math

import numpy as np
import torch
import triton
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_map_only
from triton.runtime.interpreter import InterpretedFunction, InterpreterBuilder

import ble_torch as ble
from ble_torch.embeddings.trainer import Trainer, Training
from ble_torch.evaluation.synthetic import Languages
from ble_torch.ops import dispatch
from ble_torch.ops.bitsets import shared_bits
from ble_torch.ops.similarity import shared_sums, similarity_to
from ble_torch.ops.word2vec import clip_updates, learn
from tests.helpers import random_sparse
from tests.kernels.card import Card
from tests.kernels.pretend import DEVICE, Far, Mode, launches, waits, waits_in
from tests.ops.word2vec_case import CASES, check_clipping, check_step

written = []  # the addresses of atomic additions


def launch(kernel, run=InterpretedFunction.run, **arguments):
    """Hands a kernel the memory behind the device's tensors. It takes no argument by position."""
    assert not any(type(x) is torch.Tensor for x in arguments.values()), "a tensor is on the host"
    launches[kernel.fn.__name__] += 1
    with _disable_current_modes():
        run(kernel, **tree_map_only(Far, lambda x: x.inner, arguments))


def atomic(builder, op, pointers, values, mask, *rest, add=InterpreterBuilder.create_atomic_rmw):
    written.append(pointers.data[mask.data])
    return add(builder, op, pointers, values, mask, *rest)


def train_a_batch(**options):
    trainer = Trainer(
        corpus, Training(dim=16, window=3, sample=0, min_count=1, **options), False, DEVICE, 0
    )
    launches.clear()
    written.clear()
    assert waits_in(lambda: trainer._learn(0, next(trainer.feed.texts([0])), 0, 1)) == 1, waits
    return trainer


InterpretedFunction.run, InterpreterBuilder.create_atomic_rmw = launch, atomic
dispatch.TRITON_DEVICE = DEVICE.type
triton.runtime.driver.set_active(Card(90))
corpus = ble.Corpus.build(Languages(20).sentences(0, 120), pretokenized=True)

with Mode():
    assert {op.path(DEVICE) for op in (learn, clip_updates, shared_bits, shared_sums)} == {"cuda"}
    dispatch.calls.clear()
    for case in CASES:
        check_step(learn, DEVICE, *case)
    for width in 16, 112, 1024:
        check_clipping(clip_updates, DEVICE, width)
    for width, size in (1, 1), (3, 2049), (70, 33):
        bits, rows = torch.randint(-(2**63), 2**63 - 1, (9, width)), torch.arange(size)
        given = bits, rows % 9, bits, rows % 7
        found = shared_bits(*(x.to(DEVICE) for x in given))
        assert torch.equal(found.cpu(), shared_bits.tensor_form(*given))

    # A step is two launches and nothing else.
    others = []
    for step in 32, 4096:
        train_a_batch(step=step)
        steps = math.ceil(corpus.size / step)
        assert launches.pop("learn_tile") == launches.pop("clip_rows") == steps
        others.append(launches.copy())
    assert others[0] == others[1]
    # A centre's input row is written once, however many levels the tree has.
    weights = train_a_batch(model="skipgram", loss="both").weights
    places = np.concatenate(written).astype(np.int64) - weights.inputs.inner.data_ptr()
    writes = np.count_nonzero((places >= 0) & (places < weights.inputs.nbytes)) / 16
    assert weights.targets.shape[1] > 3 and 0.9 * corpus.size < writes <= corpus.size

    (queries, x), (keys, z) = random_sparse(30, 50, 0, DEVICE), random_sparse(300, 50, 1, DEVICE)
    torch.testing.assert_close(similarity_to(keys, "product")(queries).cpu(), x.cpu() @ z.cpu().T)
    x, z = x.cpu().clamp_min(0)[:, None], z.cpu().clamp_min(0)
    jaccard = (x.minimum(z).sum(2) / x.maximum(z).sum(2)).nan_to_num()
    torch.testing.assert_close(similarity_to(keys, "jaccard")(queries).cpu(), jaccard)
    # The host waits once per call, however many blocks that takes.
    for top_k in ble.ops.cosine_top_k, ble.ops.jaccard_top_k:
        whole = waits_in(lambda top_k=top_k: top_k(queries, keys, 3))
        launches.clear()
        with ble.settings(memory=60_000):
            assert waits_in(lambda top_k=top_k: top_k(queries, keys, 3)) <= whole + 1, waits
        assert launches["add_terms"] > 3

    ran = {name for name, path in dispatch.calls if path == "cuda"}
    assert ran == {"learn", "clip_updates", "shared_bits", "shared_sums"}
    assert not ran & {name for name, path in dispatch.calls if path == "torch"}
    with ble.settings(deterministic=True):
        assert learn.path(DEVICE) == shared_sums.path(DEVICE) == "torch"
print("all ran")
