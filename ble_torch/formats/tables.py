"""Tables as people save them: TSV, CSV with any separator, plain lines, and xlsx."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ble_torch.messages import InputError
from ble_torch.text.analyser import unaccented
from ble_torch.text.files import StrPath, extension, open_bytes, read_text

# A leading apostrophe keeps a spreadsheet from running a cell as a formula.
_FORMULA = re.compile(r"'*[=+\-@]")
_QUOTED = re.compile(r'(?<![^\t])"((?!\t")(?:[^"]|"")+)"(?![^\t])')
_YES = {"x", "y", "yes", "true", "1", "ok", "o", "oui", "vrai", "ja", "j", "si", "sim", "✓", "✔"}
_NO = {"n", "no", "false", "0", "non", "faux", "nein", "nee", "nao", "-"}


class Row(NamedTuple):
    line: int
    cells: list[str]


def as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def accepted(path: StrPath, line: int, mark: str) -> bool | None:
    """What a reviewer's mark means; None if there is none."""
    if mark and unaccented(mark) not in _YES | _NO:
        raise InputError(f"{path}, line {line}: '{mark}' under 'accept' is neither yes nor no")
    return unaccented(mark) in _YES if mark else None


def read_rows(path: StrPath, separators: str = "\t;,|") -> list[Row]:
    """The rows that are not blank, with cells trimmed. A line without a separator is one cell."""
    rows = _sheet(path) if extension(path) in (".xlsx", ".xlsm") else _delimited(path, separators)
    trimmed = (Row(line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows)
    return [row for row in trimmed if any(row.cells)]


def _sheet(path: StrPath) -> Iterator[Row]:
    """The sheet with the most rows, since the first is often a cover."""
    import openpyxl

    with open_bytes(path) as file:
        data = io.BytesIO(file.read())
    try:
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        sheets = [list(sheet.values) for sheet in book.worksheets]
    except Exception as error:  # whatever the zip and XML layers raise
        raise InputError(f"{path}: damaged, or not an xlsx file ({error})") from None
    rows = max(sheets, key=lambda rows: sum(map(any, rows)))
    for line, values in enumerate(rows, 1):
        yield Row(line, ["" if value is None else str(value) for value in (*values, None)])


def _delimited(path: StrPath, separators: str) -> Iterator[Row]:
    text = unicodedata.normalize("NFC", read_text(path)).replace("\ufeff", "").rstrip("\x1a")
    text = re.sub(r"\Asep=.\n", "\n", text)  # Excel's hint
    lines = text.split("\n")
    sample = [line for line in lines[:1000] if line.strip()]
    shares = {
        mark: sum(mark in line for line in sample) / max(1, len(sample)) for mark in separators
    }
    separator = "\t" if shares["\t"] > 0.3 else max(shares, key=shares.__getitem__)
    if separator == "\t" or shares[separator] < 0.5:
        # TSV has no quoting, so a lone quote swallows nothing; Excel quotes whole cells, though.
        for number, line in enumerate(lines, 1):
            yield Row(number, (_QUOTED.sub(_unquoted, line) if '"' in line else line).split("\t"))
        return
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            cells = [
                cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells
            ]
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a quote is not closed properly ({error})"
        ) from None


def _unquoted(cell: re.Match[str]) -> str:
    return cell[1].replace('""', '"').replace("\t", " ")
