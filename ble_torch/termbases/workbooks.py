"""The cells of Excel's and LibreOffice's workbooks, as text."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath, open_bytes

EXTENSIONS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED = 1 << 30  # bytes
MAX_RATIO, SMALL = 50, 1 << 26  # past SMALL bytes; real sheets unpack to 5 to 30 times their size
MAX_CELLS = 16_000_000  # of a sheet, counting the empty ones between its corners
Sheets = dict[str, list[tuple[int, list[str]]]]

# Of cells with content, not those that only have a style.
_XLSX_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d+)[^<>]*+(?<!/)>(?!</)"""
)
_ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d+)""")


def read_sheets(path: StrPath) -> Sheets:
    """Each visible sheet's rows that are not empty, with their numbers."""
    with open_bytes(path) as file:
        data = file.read()
    try:
        # Calamine is far the faster, but it allocates all the cells between a sheet's corners, and
        # aborts the process if it cannot.
        if data.startswith(b"PK"):
            sheets = _openpyxl(data) if _has_far_cell(path, data) else _calamine(data)
        else:
            sheets = _xlrd(data)
        return {name: list(_filled(path, rows)) for name, rows in sheets}
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # whatever the zip and XML layers raise, and Rust's panics
        kind = "an xlsx, xls or ods file"
        raise InputError(f"{path}: damaged, protected, or not {kind} ({error})") from None


def _calamine(data: bytes) -> Iterator[tuple[str, Iterable[Sequence[Any]]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.start:
                margin = [""] * sheet.start[1]
                yield about.name, map(margin.__add__, sheet.iter_rows())


def _openpyxl(data: bytes) -> Iterator[tuple[str, Iterable[Sequence[Any]]]]:
    import openpyxl

    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # so that each row ends at its own last cell
            yield sheet.title, sheet.values


def _xlrd(data: bytes) -> Iterator[tuple[str, Iterable[Sequence[Any]]]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, ragged_rows=True, logfile=io.StringIO())
    for sheet in book.sheets():
        if not sheet.visibility:
            rows = sheet.get_rows()
            yield (
                sheet.name,
                ([c.value if c.ctype != xlrd.XL_CELL_ERROR else "" for c in row] for row in rows),
            )


def _filled(path: StrPath, rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, list[str]]]:
    size = 0
    for line, values in enumerate(rows, 1):
        if any(values):
            cells = ["" if value is None else _text(value) for value in values]
            while not cells[-1].strip() and len(cells) > 1:
                cells.pop()
            yield line, cells
            size += len(values)
        if size + line > MAX_CELLS:
            raise _too_wide(path)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return str(value).removesuffix(".0")  # every number is stored as a float


def _has_far_cell(path: StrPath, data: bytes) -> bool:
    """Whether an xlsx sheet spans more than MAX_CELLS. Refuses what cannot be read in any way."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(part.file_size for part in archive.infolist())
    if size > min(MAX_UNPACKED, max(SMALL, MAX_RATIO * len(data))):
        raise InputError(
            f"{path}: unpacks to {size >> 20:,} MB; the limit is {MAX_RATIO} times a workbook's "
            f"size, and {MAX_UNPACKED >> 20:,} MB. Save it as CSV"
        )
    if "content.xml" in archive.namelist() and _ods_span(archive.read("content.xml")) > MAX_CELLS:
        raise _too_wide(path)
    return any(_xlsx_span(archive.read(part)) > MAX_CELLS for part in archive.infolist())


def _xlsx_span(xml: bytes) -> int:
    columns, height = set(), 0
    for cell in _XLSX_CELL.finditer(xml):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    return height * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(letters.upper()[::-1]))


def _ods_span(xml: bytes) -> int:
    """The cells that all sheets span, since they are loaded at once."""
    total = row = column = height = width = 0
    for tag in _ODS_TAG.finditer(xml):
        name, attributes = tag.groups()
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if name == b"table":
            total, row, height, width = total + height * width, 0, 0, 0
        elif name == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value" in attributes:
                height, width = row, max(width, column)
    return total + height * width


def _too_wide(path: StrPath) -> InputError:
    return InputError(
        f"{path}: a sheet spans over {MAX_CELLS:,} cells; delete what lies far from the table"
    )
