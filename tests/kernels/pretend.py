"""A device that computes on the CPU but is as strict as a GPU.

It counts launches and waits for the host, and in a deterministic run refuses the sums that a GPU
would round in any order. Importing this registers the device for good, so it is for a process of
its own.
"""

import threading
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from ble_torch.ops import runtime

_setup_privateuseone_for_python_backend("pretend")
DEVICE, CPU = torch.device("pretend:0"), torch.device("cpu")
WAITS = {"_local_scalar_dense", "nonzero", "_unique2", "unique_consecutive", "bincount", "equal"}
CROSSING = {"copy_", "_to_copy", "index", "index_put_"}  # may take CPU tensors, on a GPU too
UNORDERED = {"index_add", "scatter_add", "cumsum", "put", "index_reduce", "histc"}  # on floats
waits, launches = Counter(), Counter()


class Far(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, inner.shape, dtype=inner.dtype, device=DEVICE, **layout
        )
        tensor.inner = inner
        return tensor

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"Far({self.inner})"

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return run(op, args, kwargs or {})


class Mode(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        return run(op, args, kwargs or {})


def run(op, args, kwargs):
    name = op.overloadpacket.__name__
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    far = any(isinstance(x, Far) for x in tensors)
    near = any(not isinstance(x, Far) and x.dim() for x in tensors)
    if (
        far
        and near
        and (name not in CROSSING or (name != "copy_" and not isinstance(args[0], Far)))
    ):
        raise RuntimeError(f"{op}: tensors on two devices")
    ends_far = kwargs["device"].type == DEVICE.type if kwargs.get("device") else far
    masked = name.startswith("index") and any(
        x.dtype == torch.bool for x in tree_leaves(args[1]) if isinstance(x, torch.Tensor)
    )
    unsized = name == "repeat_interleave" and not kwargs.get("output_size")
    if far and (name in WAITS or masked or unsized or not ends_far):
        waits[name] += 1
    if far and not op.is_view and "empty" not in name:
        launches[name] += 1
    if far and runtime.current().deterministic and any(x.is_floating_point() for x in tensors):
        summed = name.startswith("scatter_reduce") and args[4] not in ("amax", "amin")
        if summed or name.rstrip("_") in UNORDERED | {"bincount"}:
            raise RuntimeError(f"{op}: adds floats in no fixed order")
    inner_args, inner_kwargs = tree_map_only(Far, lambda x: x.inner, (args, kwargs))
    result = op(*inner_args, **inner_kwargs | ({"device": CPU} if "device" in kwargs else {}))
    if not ends_far or (name == "copy_" and not isinstance(args[0], Far)):
        return result
    result = tree_map_only(torch.Tensor, Far, result)
    return return_and_correct_aliasing(op, args, kwargs, result) if far else result


class Generator(torch.Generator):
    def __new__(cls, device=None):
        return super().__new__(cls)


def run_thread(thread, run=threading.Thread.run):
    """A mode holds in one thread only, but a device is there for all."""
    with Mode():
        run(thread)


def waits_in(work):
    waits.clear()
    work()
    return waits.total()


torch.Generator, threading.Thread.run = Generator, run_thread
