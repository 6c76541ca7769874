"""Finds a corpus's files under paths, folders and globs."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ble_torch.messages import InputError, log
from ble_torch.text.files import StrPath
from ble_torch.text.outputs import is_result, is_stored

NAMED = 5  # paths that a warning spells out
_RESULTS = "results of ble-torch or glossaries"


def find_files(inputs: Iterable[StrPath]) -> Iterator[tuple[Path, bool]]:
    """Each file under some paths, folders or globs, and whether it was found in a folder.

    Warns of what it leaves out.
    """
    search = Search()
    yield from search.files(inputs)
    for reason, paths in search.skipped.items():
        more = f" and {len(paths) - NAMED:,} more" if len(paths) > NAMED else ""
        log.warning(f"skipped as {reason}: {', '.join(map(str, paths[:NAMED]))}{more}")


class Search:
    """A silent walk that follows links, and comes to each file once."""

    def __init__(self) -> None:
        self.skipped: dict[str, list[Path]] = defaultdict(list)
        self._seen: set[Path] = set()

    def files(self, inputs: Iterable[StrPath]) -> Iterator[tuple[Path, bool]]:
        for name in (os.fspath(given) for given in inputs):
            if os.path.isdir(name):
                yield from self._visit(Path(name), Path(name).resolve(), False)
            elif name == "-" or os.path.exists(name):
                yield Path(name), False
            elif found := sorted(glob.glob(name, recursive=True)):
                for path in map(Path, found):
                    stored = next(filter(is_stored, reversed(path.parents)), None)
                    yield from self._visit(stored or path, _real(stored or path), False)
            else:
                raise InputError(f"{name}: no such file or folder")

    def _visit(self, path: Path, real: Path, in_folder: bool) -> Iterator[tuple[Path, bool]]:
        if real in self._seen:
            return
        self._seen.add(real)
        if path.is_file():
            if is_result(path):
                self.skipped[_RESULTS].append(path)
            else:
                yield path, in_folder
        elif not path.is_dir():
            if not path.name.startswith("."):  # an editor's lock is a link to nothing
                self.skipped["broken links or special files"].append(path)
        elif in_folder and path.name.startswith("."):
            self.skipped["hidden folders"].append(path)
        elif is_stored(path):
            self.skipped[_RESULTS].append(path)
        else:
            yield from self._walk(path, real)

    def _walk(self, folder: Path, real: Path) -> Iterator[tuple[Path, bool]]:
        try:
            children = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}") from None
        for path in children:
            target = _real(path) if path.is_symlink() else real / path.name
            # A link back up would bring in all that lies beside the corpus.
            if not real.is_relative_to(target):
                yield from self._visit(path, target, True)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, it bears a link to itself
