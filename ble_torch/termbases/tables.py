"""Tables as people save them: TSV, CSV with any separator, plain lines, and workbooks."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ble_torch.messages import InputError
from ble_torch.termbases import workbooks
from ble_torch.text.analyser import unaccented
from ble_torch.text.files import StrPath, extension, read_text

SEPARATORS = "\t;,|"
MAX_COLUMNS = 16_384  # as in a spreadsheet
SAMPLE_LINES = 1000  # from which the separator is told
# A leading apostrophe keeps a spreadsheet from running a cell as a formula.
_FORMULA = re.compile(r"'*[=+\-@]")
# TSV has no quoting, so a lone quote swallows nothing. Excel quotes whole cells, though: those
# with a quote, a tab or a line break.
_IN_QUOTES = r'(?!\s*"(?!"))((?:[^"\n]|"")++|(?:[^"\t]|"")++)'
_QUOTED = re.compile(rf'"(?<![^\t\n]"){_IN_QUOTES}"(?![^\t\n])')
# Quoted cells, and the commas of 1,2-dichloroethane and N,N-dimethylamine.
_NO_SEPARATORS = re.compile(
    rf'(?<![^{SEPARATORS}\n ])"{_IN_QUOTES}"(?![^{SEPARATORS}\n])'
    r"|\b(?:(?:\d{1,2}|[A-Z])['′]?,){1,9}(?:\d+|[A-Z])['′]?-"
)
_TOTAL = re.compile(
    r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|somme|合计|合計) ?:?"
)
_YES = {"x", "y", "yes", "true", "1", "ok", "o", "oui", "vrai", "ja", "j", "si", "sim", "✓", "✔"}
_NO = {"n", "no", "false", "0", "non", "faux", "nein", "nee", "nao", "-"}


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Table(NamedTuple):
    name: str  # for messages: the file, and the sheet if it has several
    rows: list[Row]  # those that are not blank, with cells trimmed


def as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def accepted(path: StrPath, line: int, mark: str) -> bool | None:
    """What a reviewer's mark means; None if there is none."""
    if mark and unaccented(mark) not in _YES | _NO:
        raise InputError(f"{path}, line {line}: '{mark}' under 'accept' is neither yes nor no")
    return unaccented(mark) in _YES if mark else None


def read_rows(path: StrPath) -> list[Row]:
    """The rows of a text file, or of all visible sheets."""
    return [row for table in read_tables(path) for row in table.rows]


def read_tables(path: StrPath) -> list[Table]:
    """A text file's table, or one for each visible sheet."""
    if extension(path) not in workbooks.EXTENSIONS:
        return [parse_table(path, read_text(path))]
    sheets = workbooks.read_sheets(path)
    return [
        Table(f"{path}, sheet '{name}'" if len(sheets) > 1 else str(path), _trimmed(rows))
        for name, rows in sheets.items()
    ]


def parse_table(path: StrPath, text: str, maybe_list: bool = False) -> Table:
    """A line without a separator is one cell. What may be a list of terms is cut at commas and
    the like only if every line has them."""
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    if hint := re.match(r"sep=(.)\n", text):  # Excel's
        text = text[hint.end() - 1 :]
    separator = hint[1] if hint else _separator(text, maybe_list and extension(path) != ".csv")
    rows = _tabbed(text) if separator == "\t" else _delimited(path, text, separator)
    table = Table(str(path), _trimmed(rows))
    for line, cells in table.rows[:SAMPLE_LINES]:
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{path}, line {line}: has over {MAX_COLUMNS:,} columns")
    return table


def without_total(rows: list[Row]) -> list[Row]:
    """Without a last row that holds nothing but a word such as `Total` and figures."""
    label, *figures = [cell for row in rows[-1:] for cell in row.cells if cell] or [""]
    has_words = any(char.isalpha() for cell in figures if cell[0] != "=" for char in cell)
    is_total = _TOTAL.fullmatch(label) and not label.islower() and not has_words
    return rows[:-1] if is_total else rows


def _trimmed(rows: Iterable[tuple[int, list[str]]]) -> list[Row]:
    kept = []
    for line, cells in rows:
        if not "".join(cells).isalpha():  # most rows have no white space
            cells = [" ".join(cell.split()) for cell in cells]
        if any(cells):
            kept.append(Row(line, cells))
    return kept


def _separator(text: str, on_every_line: bool) -> str:
    sample = _NO_SEPARATORS.sub("x", "\n".join(text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]))
    lines = [line for line in sample.split("\n") if line.strip() and not line.startswith("# ")]

    def fit(mark: str) -> tuple[int, int]:
        """The lines that have the mark, and those that have it equally often."""
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return counts.total(), max(counts.values(), default=0)

    best = max(SEPARATORS, key=fit)
    if fit("\t")[0] > 0.3 * len(lines) or fit(best)[0] < max(1, 0.5 * len(lines)):
        return "\t"
    first = next(i for i, line in enumerate(lines) if best in line)  # above it is a title
    is_even = fit(best)[0] == len(lines) - first > first
    return best if is_even or not on_every_line else "\t"


def _tabbed(text: str) -> Iterator[tuple[int, list[str]]]:
    def unquoted(cell: re.Match[str]) -> str:
        return cell[1].replace('""', '"').replace("\t", " ").replace("\n", "\r")

    number = 1
    for line in _QUOTED.sub(unquoted, text).split("\n"):
        yield number, line.split("\t")
        number += 1 + line.count("\r")


def _delimited(path: StrPath, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a quote is not closed properly ({error})"
        ) from None
