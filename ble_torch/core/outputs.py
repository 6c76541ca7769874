"""Decides, before any work, whether an output may be written."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ble_torch.core import edits, store
from ble_torch.messages import InputError
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import STDIN, StrPath
from ble_torch.text.folders import Search
from ble_torch.text.tags import language_code

ELSEWHERE = "choose another name"


def check_output(
    path: StrPath, kind: str, inputs: Iterable[StrPath] = (), lang: str | None = None
) -> None:
    """Refuse an output that cannot be written, or that would take the place of someone's work.

    `kind` is `file`, `ranking` (a file that people edit), `folder`, or a stored kind such as
    `corpus`, which is then in `lang`. `inputs` are the files, folders and globs to be read.
    """
    path, is_file = Path(path), kind in ("file", "ranking")
    if is_file and (path == STDIN or path.is_char_device() or path.is_fifo()):
        return
    if path.exists():
        _check_no_input(path, inputs)
        if path.is_dir() == is_file:
            cause = "is a folder" if is_file else "is a file, and a folder is needed"
            raise InputError(f"{path}: {cause}; {ELSEWHERE}")
        if not os.access(path, os.W_OK):
            raise InputError(f"{path}: is read-only; {ELSEWHERE}")
        if kind == "ranking" and edits.may_be_edited(path):
            raise InputError(
                f"{path}: holds someone's edits, which would be lost; {ELSEWHERE}, or delete it"
            )
        if kind in store.VERSIONS:
            _check_stored(path, kind, lang)
    _check_writable(path, is_file)


def _check_no_input(path: Path, inputs: Iterable[StrPath]) -> None:
    """Files are compared by identity, so a link or another spelling of the name hides nothing."""
    for given in inputs:
        named = os.path.exists(given) and path.samefile(given)
        if named or (path.is_file() and _holds(given, path)):
            through = f" ({given})" * (Path(given) != path)
            raise InputError(f"{path}: is an input too{through}; {ELSEWHERE}")


def _holds(given: StrPath, file: Path) -> bool:
    """Whether a file is read as part of a folder or a glob. An earlier run's output is not."""
    if os.path.isfile(given) or Path(given) == STDIN:
        return False
    if store.exists(given):
        return Path(given).resolve() in file.resolve().parents[1:] or file.name == store.META
    found = any(other.is_file() and file.samefile(other) for other, _ in Search().files([given]))
    return found and not edits.is_as_written(file)


def _check_stored(path: Path, kind: str, lang: str | None) -> None:
    header = store.header(path)
    if not store.exists(path) and any(path.iterdir()):
        raise InputError(f"{path}: exists and was not written by ble-torch; {ELSEWHERE}")
    if header.get("format", kind) != kind:
        raise InputError(f"{path}: holds a {header['format']}, not a {kind}; {ELSEWHERE}")
    held = Analyser.parse(header.get("analyser", "")).lang
    if len({language_code(held), language_code(lang or "und")} - {None}) > 1:
        raise InputError(f"{path}: holds a corpus in '{held}', not '{lang}'; {ELSEWHERE}")


def _check_writable(path: Path, is_file: bool) -> None:
    """Only trying tells, given access lists and read-only mounts. Folders are made as needed."""
    place = path.resolve().parent if is_file else path.resolve()
    nearest = next(folder for folder in (place, *place.parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{path}: {nearest} is a file, and a folder is needed")
    if is_file and nearest != place:
        raise InputError(f"{path}: the folder does not exist")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
