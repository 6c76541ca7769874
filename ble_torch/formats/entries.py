"""A list of terms as rows: TSV, CSV, JSON Lines and xlsx all have the same columns."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, fields
from string import ascii_uppercase
from typing import IO, Any

from ble_torch.core.entry import Entry
from ble_torch.formats.rankings import SHEET_ROWS, one_line
from ble_torch.messages import InputError
from ble_torch.termbases.tables import as_text

COLUMNS = [field.name for field in fields(Entry)]
WIDTHS = 36, 9, 9, 40, 11, 90, 24  # in a sheet


def write_entries(entries: Sequence[Entry], file: IO[Any], kind: str) -> None:
    if kind == "jsonl":
        file.writelines(json.dumps(asdict(x), ensure_ascii=False) + "\n" for x in entries)
    elif kind == "tsv":
        file.writelines("\t".join(map(str, row)) + "\n" for row in _rows(entries))
    elif kind == "csv":
        file.write("\ufeff")  # without it, Excel reads UTF-8 as Windows-1252
        csv.writer(file).writerows(
            [as_text(x) if isinstance(x, str) else x for x in row] for row in _rows(entries)
        )
    else:
        file.write(_workbook(entries))


def _rows(entries: Sequence[Entry]) -> Iterator[list[Any]]:
    yield COLUMNS
    for entry in entries:
        cells = ("; ".join(x) if isinstance(x, tuple) else x for x in astuple(entry))
        yield [one_line(x) if isinstance(x, str) else x for x in cells]


def _workbook(entries: Sequence[Entry]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font

    if len(entries) >= SHEET_ROWS:
        raise InputError(f"a sheet holds {SHEET_ROWS:,} rows; write .csv or .tsv")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("terms")
    sheet.freeze_panes = "B2"
    for letter, width in zip(ascii_uppercase, WIDTHS):
        sheet.column_dimensions[letter].width = width
    for row in _rows(entries):
        cells = [WriteOnlyCell(sheet, None if value == "" else value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # never a formula
            if row is COLUMNS:
                cell.font = Font(bold=True)
        sheet.append(cells)
    book.save(archive := io.BytesIO())
    return archive.getvalue()
