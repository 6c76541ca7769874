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

calls: Counter[tuple[str, str]] = Counter()  # by operation and path: torch, cpu or cuda


class Fused(Generic[P, T]):
    """An operation with kernels of the same name and arguments in `ble_kernels`.

    `example(function, device)` runs either form on a tiny input. An operation has a CUDA kernel
    if it has an example, and the kernel is used only after it has passed on it.
    """

    def __init__(self, tensor_form: Callable[P, T], example: Example | None, cpu: bool) -> None:
        update_wrapper(self, tensor_form)
        self.tensor_form, self.example, self.cpu = tensor_form, example, cpu
        self.name = tensor_form.__name__
        self._verified: dict[torch.device, bool] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        first: Any = args[0]
        path = self.path(first.device)
        calls[self.name, path] += 1
        if path == "cuda":
            with torch.cuda.device(first.device):
                return self.kernel(path)(*args, **kwargs)
        return (self.tensor_form if path == "torch" else self.kernel(path))(*args, **kwargs)

    def kernel(self, path: str) -> Callable[P, T]:
        module = self.tensor_form.__module__.rpartition(".")[2]
        return getattr(importlib.import_module(f"ble_kernels.{path}.{module}"), self.name)

    def path(self, device: torch.device) -> str:
        """Which form runs on a device: `torch`, `cpu` or `cuda`."""
        if runtime.current().backend == "torch":
            return "torch"
        if device.type == "cuda" and self.example:
            if device not in self._verified:
                with torch.cuda.device(device):
                    self._verified[device] = self.verify(device)
            return "cuda" if self._verified[device] else "torch"
        return "cpu" if device.type == "cpu" and self.cpu else "torch"

    def verify(self, device: torch.device) -> bool:
        """Whether the CUDA kernel compiles, and agrees with the tensor form."""
        assert self.example
        try:
            found = self.example(self.kernel("cuda"), device)
            expected = self.example(self.tensor_form, device)
            torch.testing.assert_close(found, expected, rtol=0.02, atol=0.02)  # TF32
        except Exception as error:  # Triton missing, a compiler fault, or a wrong result
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            log.warning(f"the CUDA kernel '{self.name}' failed ({cause}); using tensor operations")
            return False
        return True


def fused(
    example: Example | None = None, cpu: bool = True
) -> Callable[[Callable[P, T]], Fused[P, T]]:
    return lambda tensor_form: Fused(tensor_form, example, cpu)
