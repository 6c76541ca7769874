"""Finds a corpus's files under paths, folders and globs."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath


def find_files(inputs: Iterable[StrPath]) -> Iterator[tuple[Path, bool]]:
    """Each file under some paths, folders or globs, and whether it was found in a folder."""
    for name in (os.fspath(given) for given in inputs):
        found = [name] if name == "-" or os.path.exists(name) else glob.glob(name, recursive=True)
        if not found:
            raise InputError(f"{name}: no such file or folder")
        for path in map(Path, sorted(found)):
            if path.is_dir():
                yield from ((file, True) for file in sorted(path.rglob("*")) if file.is_file())
            else:
                yield path, False
