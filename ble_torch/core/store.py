"""Stored things: a folder whose `meta.json` names a format, a version and checked data files."""

import errno
import hashlib
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath

if TYPE_CHECKING:
    from torch import Tensor

VERSIONS = {"corpus": 2, "shard": 1, "checkpoint": 1, "model": 2, "cache": 1}
META = "meta.json"
NAMES = "names.json"  # of the files that a corpus came from, which are no part of its content
MARK = ".ble-torch"  # in a data folder from its start, so that no user's folder is taken for one
TENSORS = "tensors.safetensors"


def fingerprint(*parts: object) -> str:
    """A short digest of inputs and settings, from their `repr`."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]


def exists(path: StrPath) -> bool:
    """Whether a folder is, or was on its way to be, one of ours."""
    return bool(_data_folders(Path(path)))


def published(path: StrPath) -> bool:
    return (Path(path) / META).exists()


def header(path: StrPath) -> dict[str, Any]:
    """What a folder's `meta.json` says, unchecked; nothing if it is missing or unreadable."""
    try:
        found = json.loads((Path(path) / META).read_text())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) and str(found.get("format")) in VERSIONS else {}


@contextmanager
def writing(path: StrPath, kind: str, meta: dict[str, Any]) -> Iterator[Path]:
    """Yield a folder for data files, then publish them and `meta` in one atomic step.

    What `path` held stays whole until then, whatever interrupts the work. If the user chose the
    path, `outputs.check_output` must have allowed it.
    """
    path = Path(path)
    new, replaced = not path.exists(), _data_folders(path)
    data = path / f"ble-data-{secrets.token_hex(4)}"
    try:
        with _naming(path):
            data.mkdir(parents=True)
            (data / MARK).touch()
            yield data
            names = sorted(file.name for file in data.iterdir() if file.name != MARK)
            files = {name: _checksum(data / name, sync=True) for name in names}
            head = {"format": kind, "version": VERSIONS[kind], "data": data.name, "files": files}
            meta["content"] = fingerprint({name: x for name, x in files.items() if name != NAMES})
            with replacing(path / META) as temporary:
                text = json.dumps(head | meta | {"check": fingerprint(json.dumps(meta))}, indent=1)
                temporary.write_text(text + "\n")
    except BaseException:
        shutil.rmtree(path if new else data, ignore_errors=True)
        raise
    for old in replaced:
        shutil.rmtree(old, ignore_errors=True)


def read(path: StrPath, kind: str) -> tuple[Path, dict[str, Any]]:
    """The data folder and the metadata of a stored thing, once both are known to be whole."""
    path = Path(path)
    try:
        meta = json.loads((path / META).read_text())
        found, version = meta.pop("format"), meta.pop("version")
        if found != kind:
            raise InputError(f"{path}: holds a {found}, not a {kind}")
        if version > VERSIONS[kind]:
            raise InputError(f"{path}: format version {version} is newer; upgrade ble-torch")
        data, files = path / meta.pop("data"), meta.pop("files")
        if meta.pop("check") != fingerprint(json.dumps(meta)):
            raise InputError(f"{path}: damaged ({META} was changed); make it again")
        for name, checksum in files.items():
            if _checksum(data / name) != checksum:
                raise InputError(f"{path}: damaged ({name} was changed); make it again")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        cause = "half-written or damaged" if exists(path) else f"not a stored {kind}"
        raise InputError(f"{path}: {cause}") from None
    return data, meta


def read_if_fresh(path: StrPath, kind: str, expected: str) -> tuple[Path, dict[str, Any]] | None:
    """Like `read`, for things that can be made again: None if missing, damaged or stale."""
    try:
        data, meta = read(path, kind)
    except InputError:
        return None
    return (data, meta) if meta["fingerprint"] == expected else None


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary name for a file, which takes the place of `path` only once it is whole."""
    path = Path(path)
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    path = path.resolve()
    temporary = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        with _naming(path):
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def memory_map(file: Path, dtype: str) -> np.ndarray:
    """A raw array; copy-on-write, because torch does not take read-only memory."""
    if not file.stat().st_size:
        return np.empty(0, dtype)
    return np.asarray(np.memmap(file, dtype, mode="c"))


def save_tensors(folder: Path, tensors: "dict[str, Tensor]") -> None:
    from safetensors import SafetensorError
    from safetensors.torch import save_file

    try:
        save_file({name: x.contiguous().cpu() for name, x in tensors.items()}, folder / TENSORS)
    except SafetensorError as error:
        raise OSError(errno.EIO, str(error)) from None


def load_tensors(folder: Path) -> "dict[str, Tensor]":
    from safetensors.torch import load_file

    return load_file(folder / TENSORS)


def write_lines(file: Path, lines: list[str]) -> None:
    file.write_bytes("\n".join([*lines, ""]).encode())


def read_lines(file: Path) -> list[str]:
    return file.read_bytes().decode().split("\n")[:-1]


def _data_folders(path: Path) -> list[Path]:
    """The one that `meta.json` names, and any that a killed run left."""
    found = [folder for folder in path.glob("ble-data-*") if folder.is_dir()]
    named = header(path).get("data") if found else None
    return [folder for folder in found if folder.name == named or (folder / MARK).exists()]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A full disk is reported without a name, and other faults with that of a temporary file."""
    try:
        yield
    except OSError as error:
        if error.strerror and not isinstance(error, BrokenPipeError):
            error.filename, error.filename2 = str(path), None
        raise


def _checksum(file: Path, sync: bool = False) -> str:
    checksum = 0
    with file.open("rb+" if sync else "rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        if sync:
            os.fsync(stream.fileno())
        return f"{stream.tell()}:{checksum:08x}"
