"""Chooses between an operation's tensor form and its fused kernel."""

import importlib
from collections import Counter
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import torch

from ble_torch.messages import log
from ble_torch.ops import runtime

P = ParamSpec("P")
T = TypeVar("T")
Example = Callable[[Callable[..., Any], torch.device], Any]

TRITON_DEVICE = "cuda"  # the type of device that the kernels in `ble_kernels.cuda` run on
calls: Counter[tuple[str, str]] = Counter()  # by operation and path: torch, cpu or cuda


class Fused(Generic[P, T]):
    """An operation with kernels of the same name and arguments in `ble_kernels`. See `fused`."""

    def __init__(
        self, tensor_form: Callable[P, T], example: Example | None, cpu: bool, atomic: bool
    ) -> None:
        update_wrapper(self, tensor_form)
        self.tensor_form, self.example, self.cpu, self.atomic = tensor_form, example, cpu, atomic
        self.name = tensor_form.__name__
        self.usable: dict[torch.device, bool] = {}  # whether the Triton kernel works, once known

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        first: Any = args[0]
        path = self.path(first.device)
        calls[self.name, path] += 1
        if path != "cuda":
            return (self.tensor_form if path == "torch" else self.kernel(path))(*args, **kwargs)
        try:
            with runtime.current_gpu(first.device):
                return self.kernel(path)(*args, **kwargs)
        except torch.OutOfMemoryError:  # the tensor form would need more
            raise
        except Exception as error:
            # Triton compiles and loads a kernel before it runs, so nothing was written yet.
            self._give_way(first.device, error)
        return self(*args, **kwargs)

    def kernel(self, path: str) -> Callable[P, T]:
        module = self.tensor_form.__module__.rpartition(".")[2]
        return getattr(importlib.import_module(f"ble_kernels.{path}.{module}"), self.name)

    def path(self, device: torch.device) -> str:
        """Which form runs on a device: `torch`, `cpu` or `cuda`."""
        settings = runtime.current()
        if settings.backend == "torch":
            return "torch"
        if device.type == TRITON_DEVICE and self.example:
            if self.atomic and settings.deterministic:
                return "torch"
            if device not in self.usable:
                self._verify(self.example, device)
            return "cuda" if self.usable[device] else "torch"
        return "cpu" if device.type == "cpu" and self.cpu else "torch"

    def _verify(self, example: Example, device: torch.device) -> None:
        try:
            with runtime.current_gpu(device):
                found = example(self.kernel("cuda"), device)
            # Kernels may multiply in float16.
            torch.testing.assert_close(
                found, example(self.tensor_form, device), rtol=0.02, atol=0.02
            )
            self.usable[device] = True
        except Exception as error:  # Triton missing, a compiler fault, or a wrong result
            self._give_way(device, error)

    def _give_way(self, device: torch.device, error: Exception) -> None:
        self.usable[device] = False
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        log.warning(f"the CUDA kernel '{self.name}' failed ({cause}); using tensor operations")


def fused(
    example: Example | None = None, *, cpu: bool = True, atomic: bool = False
) -> Callable[[Callable[P, T]], Fused[P, T]]:
    """Mark a tensor form as having kernels: a Numba one if `cpu`, a Triton one if `example`.

    `example(function, device)` runs either form on a tiny input. The Triton kernel is used once
    both agree on it, and until a launch fails. An `atomic` one adds floats in no fixed order, so
    it is left out of deterministic runs.
    """
    return lambda tensor_form: Fused(tensor_form, example, cpu, atomic)
