"""Where and how operations run: the device, the backend, the memory budget and torch's modes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import torch

from ble_torch.limits import free_memory, size
from ble_torch.messages import InputError

DETERMINISTIC_BUDGET = 1 << 31  # from which blocks are then sized, unless a budget is set


class Settings(NamedTuple):
    backend: str = "auto"  # `torch` uses no fused kernel
    memory: int | None = None  # bytes; by default, most of what the device has free
    deterministic: bool = False  # run slower, to get the same bytes from the same seed
    distributed: bool = False  # share the work among the ranks of `torch.distributed`


_settings = ContextVar("settings", default=Settings())  # noqa: B039  # immutable
current = _settings.get


@contextmanager
def settings(
    *,
    backend: str | None = None,
    memory: float | str | None = None,
    deterministic: bool | None = None,
    distributed: bool | None = None,
) -> Iterator[None]:
    """Within the block, run with other `Settings`. `memory` is bytes, or a size such as "2G"."""
    given = Settings._fields, (backend, memory and size(memory), deterministic, distributed)
    new = current()._replace(**{name: x for name, x in zip(*given) if x is not None})  # type: ignore[arg-type]
    if new.backend not in ("auto", "torch"):
        raise InputError(f"the backend is auto or torch, not '{new.backend}'")
    token = _settings.set(new)
    try:
        yield
    finally:
        _settings.reset(token)


@contextmanager
def plain_torch() -> Iterator[None]:
    """Within the block, the caller's gradient, inference and autocast modes are off.

    Parts of the work need gradients, and all of it needs its own precision.
    """
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
    ):
        yield


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device; by default the current GPU, if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", torch.cuda.current_device())
        probe = torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"device '{name}' is not available here; try --device cpu") from None
    try:
        probe.new_zeros(1, dtype=torch.float64).cpu()
    except (RuntimeError, TypeError):  # Apple's GPUs, for one
        raise InputError(
            f"device '{name}' cannot compute in float64, which counts and mappings need; "
            "use --device cpu"
        ) from None
    return device


def budget(device: torch.device) -> int:
    """The bytes that work on a device may take: as set, or else most of what is free."""
    if memory := current().memory:
        return memory
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return int(0.8 * (torch.cuda.mem_get_info(device)[0] + cached))
    return int(0.8 * free_memory())


def block_size(device: torch.device, bytes_each: int, cpu_bytes: int = 1 << 26) -> int:
    """How many items to handle at once. On a CPU, blocks that fit its cache are the fastest."""
    # Blocks decide the order of sums, so what happens to be free must not decide the blocks.
    fixed = current().deterministic and not current().memory
    room = DETERMINISTIC_BUDGET if fixed else budget(device)
    limit = min(room // 4, cpu_bytes if device.type == "cpu" else 1 << 32)
    return max(1, limit // max(1, bytes_each))


def require(needed: int, device: torch.device, what: str, remedy: str) -> None:
    """Refuse work that cannot fit."""
    if needed > (free := budget(device)):
        raise InputError(
            f"{what} needs {needed / 1e9:.3g} GB on {device}, but the budget is "
            f"{free / 1e9:.3g} GB; {remedy}, or raise --memory"
        )


def current_gpu(device: torch.device) -> torch.cuda.device:
    """Within the block, Triton launches on this device. Any other kind changes nothing."""
    return torch.cuda.device(device if device.type == "cuda" else -1)
