"""Tells an output that is as we wrote it from one that a person has worked on.

Most formats have no room for a seal, so the digest of each output is noted in the user's state
folder. A file without a note, such as a colleague's, is judged by what it holds.
"""

import hashlib
import io
import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from ble_torch.core import store
from ble_torch.messages import InputError
from ble_torch.termbases.tables import read_rows
from ble_torch.text.files import extension, open_bytes, read_text

LARGEST_NOTED = 1 << 30  # bytes; nobody edits more, and it is not worth reading again


def note_written(path: Path) -> None:
    with suppress(OSError):  # with no home to write to, it is judged by what it holds
        _note(path).unlink(missing_ok=True)
        if path.is_file() and path.stat().st_size <= LARGEST_NOTED:
            _note(path).parent.mkdir(parents=True, exist_ok=True)
            _note(path).write_text(_digest(path))


def is_as_written(path: Path) -> bool:
    return _note(path).exists() and _note(path).read_text() == _digest(path)


def may_be_edited(path: Path) -> bool:
    if not path.stat().st_size:
        return False
    if extension(path) == ".xlsx" and _is_fresh_sheet(path):
        return False
    if _note(path).exists():
        return not is_as_written(path)
    return extension(path) == ".xlsx" or _has_marks(path)


def _is_fresh_sheet(path: Path) -> bool:
    """Whether a workbook is a review sheet that no program has saved since.

    We stream its rows, and so cannot state their extent first, as all that save it again do.
    """
    with suppress(zipfile.BadZipFile, KeyError, InputError), open_bytes(path) as file:
        book = zipfile.ZipFile(io.BytesIO(file.read()))
        properties, names, sheet = (
            book.open(name).read(4096)
            for name in ("docProps/core.xml", "xl/workbook.xml", "xl/worksheets/sheet1.xml")
        )
        return b"openpyxl" in properties and b'"review"' in names and b"<dimension" not in sheet
    return False


def _has_marks(path: Path) -> bool:
    """Whether a ranking in rows has a mark under `accept`, or was laid out anew."""
    try:
        if extension(path) == ".jsonl":
            return bool(re.search(r'(?<!\\)"accept"\s*:', read_text(path)))
        rows = [row.cells for row in read_rows(path)]
    except InputError:  # it is no table of ours, or no longer
        return extension(path) in (".csv", ".tsv")
    for number, titles in enumerate(rows):
        if "accept" in (titles := [title.lower() for title in titles]):
            marks = slice(titles.index("accept"), titles.index("accept") + 1)
            return number > 0 or any(any(cells[marks]) for cells in rows[1:])
    return any("source_lang" in titles for titles in rows[:10])  # whose `accept` was retitled


def _note(path: Path) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "ble_torch" / store.fingerprint(str(path.resolve()))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
