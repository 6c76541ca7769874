"""The key under which the result of a call is kept: a digest of all that could change it."""

import hashlib
import importlib.metadata
import importlib.util
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ble_torch.core import store
from ble_torch.ops import ranks, runtime

PACKAGES = "ble_torch", "ble_kernels"
_PLAIN = str, bytes, int, float, type(None), torch.device, Path


def call_key(function: Callable[..., Any], *arguments: object) -> str:
    """A digest of a function, its arguments and the settings. It may have no other inputs."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} has inputs that are not arguments")
    # The budget sizes blocks, which changes no more than the rounding.
    settings = runtime.current()._replace(memory=None), ranks.share()[1]
    name = function.__module__, function.__qualname__
    return digest(name, getattr(function, "__self__", None), arguments, settings)


def digest(*values: object) -> str:
    """A digest of what some values hold, which is the same in every process."""
    return store.fingerprint(*map(_content, values))


@cache
def code_key() -> str:
    """A digest of this product's code, its kernels included, and of its libraries' versions."""
    specs = filter(None, map(importlib.util.find_spec, PACKAGES))
    folders = [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    files = [file for folder in folders for file in sorted(folder.rglob("*.*"))]
    code = hashlib.sha256()
    for file in files:
        if file.is_file() and file.parent.name != "__pycache__":
            code.update(file.read_bytes())
    return store.fingerprint(code.hexdigest(), _library_versions())


def _library_versions() -> dict[str, str]:
    versions = {}
    with suppress(importlib.metadata.PackageNotFoundError):  # if it runs from a bare checkout
        for requirement in importlib.metadata.requires("ble-torch") or ():
            with suppress(importlib.metadata.PackageNotFoundError):  # an extra's
                name = re.split(r"[^\w.-]", requirement)[0]
                versions[name] = importlib.metadata.version(name)
    return versions


def _only_words(items: Sequence[Any]) -> bool:
    """Long lists of words or of pairs are common, and need no visit to each."""
    kinds = set(map(type, items))
    return kinds == {str} or (kinds == {tuple} and set(map(type, chain(*items))) == {str})


def _content(value: Any) -> object:
    """Something whose `repr` shows all that a value holds."""
    if isinstance(value, _PLAIN):
        return value
    if hasattr(value, "fingerprint"):
        return value.fingerprint
    if isinstance(value, torch.Tensor | np.ndarray):
        array = value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value
        return array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()
    if is_dataclass(value):
        return type(value).__name__, [_content(getattr(value, x.name)) for x in fields(value)]
    if isinstance(value, dict):
        return _content(sorted(value.items()))
    if isinstance(value, list | tuple):
        return value if _only_words(value) else list(map(_content, value))
    raise TypeError(f"a {type(value).__name__} cannot be part of a cache key")
