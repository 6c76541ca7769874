"""A folder of results that are costly to compute, named by the fingerprint of their inputs."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from ble_torch.core import store
from ble_torch.core.corpus import Corpus
from ble_torch.core.keys import code_key
from ble_torch.core.shards import describe
from ble_torch.messages import log
from ble_torch.ops import ranks
from ble_torch.text.files import StrPath
from ble_torch.text.folders import Search

if TYPE_CHECKING:
    from torch import Tensor

LIMIT = 5 << 30  # bytes; beyond it, what was used longest ago goes


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ble_torch"


def entry(folder: StrPath, fingerprint: str) -> Path:
    """Where a result belongs. Other code gives other results, so the name covers the code too."""
    path = Path(folder) / f"entry-{store.fingerprint(fingerprint, code_key())}"
    with suppress(OSError):  # it is new, or the folder is read-only
        os.utime(path)
    return path


def cached_corpus(
    folder: StrPath | None, path: StrPath, lang: str | None, workers: int | None, **reading: Any
) -> Corpus:
    """Prepare text once; it is prepared again when its files change."""
    if folder is None or store.exists(path):
        return Corpus.build(path, lang, workers=workers, **reading)
    home = entry(folder, store.fingerprint(describe(list(Search().files([path]))), lang, reading))
    try:
        with FileLock(Path(folder) / "preparing.lock"):  # other runs and ranks may want the same
            return Corpus.build(path, lang, path=home, workers=workers, **reading)
    except OSError as error:
        _go_on_without(folder, error)
    return Corpus.build(path, lang, workers=workers, **reading)


def cached_tensors(
    folder: StrPath | None, fingerprint: str, compute: "Callable[[], dict[str, Tensor]]"
) -> "dict[str, Tensor]":
    if folder is None:
        return compute()
    path = entry(folder, fingerprint)
    found = store.read_if_fresh(path, "cache", fingerprint)
    if all(ranks.gather(bool(found))) and found:  # ranks compute together, or not at all
        return store.load_tensors(found[0])
    tensors = compute()
    if ranks.share()[0] == 0:
        try:
            with store.writing(path, "cache", {"fingerprint": fingerprint}) as data:
                store.save_tensors(data, tensors)
            _trim(Path(folder))
        except OSError as error:
            _go_on_without(folder, error)
    return tensors


def _go_on_without(folder: StrPath, error: OSError) -> None:
    log.warning(f"{folder}: the cache cannot be written ({error.strerror}); going on without it")


def _trim(folder: Path) -> None:
    size = 0
    for path in sorted(folder.glob("entry-*"), key=os.path.getmtime, reverse=True):
        size += sum(file.stat().st_size for file in path.rglob("*"))
        if size > LIMIT and time.time() - path.stat().st_mtime > 86_400:  # else it may be in use
            shutil.rmtree(path, ignore_errors=True)
