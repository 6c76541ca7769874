"""Rankings as rows: TSV, CSV, JSON Lines and the xlsx review sheet all have the same columns."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate
from string import ascii_uppercase
from typing import IO, Any

from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.messages import InputError
from ble_torch.termbases.tables import Row, accepted, as_text, read_tables, without_total
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import StrPath, extension, read_text

COLUMNS = (
    "source", "rank", "target", "score", "confidence", "accept", "source_example", "target_example",
    "contexts", "reason", "shares", "source_lang", "target_lang", "about", "in_dictionary",
    "source_document", "target_document",
)  # fmt: skip
WIDTHS = 26, 6, 26, 0, 12, 9, 70, 70, 50, 24, 0, 0, 0, 0, 0, 24, 24  # in a sheet; 0 hides a column
REVIEWED = 10  # candidates per term in a review sheet
SHEET_ROWS = 1_048_576  # the most that Excel and LibreOffice open
MAX_DEPTH = 100  # of JSON
_MISSING = re.compile(r"(?i)#?n/?a|n\.[ad]\.|[-+]?nan|null|none|[-–—?]*")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def records(ranking: Ranking, most: int | None = None) -> Iterator[dict[str, Any]]:
    """A record for each candidate, or one for an unanswered term, without its empty fields."""
    langs = dict(zip(("source_lang", "target_lang"), map(str, ranking.analysers)))
    about = ranking.about
    for source, candidates in ranking.items():
        first = {
            "source_example": ranking.examples.get(source),
            "source_document": ranking.documents.get(source),
            "about": about,
        }
        first, about = {name: value for name, value in first.items() if value}, {}
        always = langs | ({"in_dictionary": "yes"} if source in ranking.in_dictionary else {})
        if not candidates:
            reason = ranking.reasons.get(source, "")
            yield {"source": source, "target": "", "reason": reason} | first | always
        for rank, found in enumerate(candidates[:most], 1):
            record = {"source": source, "rank": rank, "target": found.target, "score": found.score}
            if found.confidence is not None:
                record["confidence"] = round(found.confidence, 4)
            if found.accepted is not None:
                record["accept"] = "yes" if found.accepted else "no"
            if found.shares or found.contexts or found.example:
                extras = {
                    "shares": found.shares,
                    "contexts": found.contexts,
                    "target_example": found.example,
                    "target_document": found.document,
                }
                record |= {name: value for name, value in extras.items() if value}
            yield record | first | always if rank == 1 else record | always


def write_json_lines(ranking: Ranking, file: IO[str]) -> None:
    file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records(ranking))


def write_tsv(ranking: Ranking, file: IO[str]) -> None:
    file.write("\t".join(COLUMNS) + "\n")
    file.writelines("\t".join(map(str, row)) + "\n" for row in _rows(ranking))


def write_csv(ranking: Ranking, file: IO[str]) -> None:
    file.write("\ufeff")  # without it, Excel reads UTF-8 as Windows-1252
    rows = ([as_text(x) if isinstance(x, str) else x for x in row] for row in _rows(ranking))
    csv.writer(file).writerows([COLUMNS, *rows])


def write_sheet(ranking: Ranking, file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font, PatternFill

    height = 1 + sum(min(len(found), REVIEWED) or 1 for found in ranking.values())
    if height > SHEET_ROWS:
        raise InputError(
            f"the review sheet would have {height:,} rows, and a sheet holds {SHEET_ROWS:,}; "
            "write .csv or .tsv, or lower --top"
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "B2"
    for letter, width in zip(ascii_uppercase, WIDTHS):
        sheet.column_dimensions[letter].width = width or 10
        sheet.column_dimensions[letter].hidden = not width
    bold, shaded = Font(bold=True), PatternFill("solid", fgColor="FFF6D5")
    rows = [COLUMNS, *_rows(ranking, REVIEWED)]
    sheet.auto_filter.ref = f"A1:{ascii_uppercase[len(COLUMNS) - 1]}{len(rows)}"
    for row in rows:
        cells: list[Any] = [None if value == "" else WriteOnlyCell(sheet, value) for value in row]
        for cell, value in zip(cells, row):
            if cell and isinstance(value, str):
                cell.data_type = "s"  # never a formula
        for cell in cells if row is COLUMNS else cells[:3] if row[1] == 1 else ():
            cell.font = bold
        cells[5] = cells[5] or WriteOnlyCell(sheet)
        cells[5].fill = shaded
        sheet.append(cells)
    book.save(file)


WRITERS: dict[str, Callable[[Ranking, IO[Any]], None]] = {
    "tsv": write_tsv,
    "csv": write_csv,
    "jsonl": write_json_lines,
    "xlsx": write_sheet,
}


def read_ranking(path: StrPath, langs: tuple[str, str] | None = None) -> Ranking:
    """A ranking in any of the row formats. Only `source` and `target` are required."""
    found: dict[str, list[tuple[float, Candidate]]] = defaultdict(list)
    reasons, examples, documents, in_dictionary = {}, {}, {}, set()
    about: dict[str, Any] = {}
    names = langs or ("", "")
    source = ""
    for name, line, record in _read_records(path):
        try:
            target = _text(record, "target")
            # A spreadsheet may show a term only beside its first candidate.
            continues = source and _number(record, "rank") == len(found[source]) + 1 > 1
            if not _text(record, "source") and not target:
                continue
            source = _text(record, "source") or (source if continues else "")
            if not source:
                raise ValueError("the cell under 'source' is empty")
            candidates = found[source]
            about = _nested(record, "about") or about
            names = (
                _text(record, "source_lang") or names[0],
                _text(record, "target_lang") or names[1],
            )
            if example := _text(record, "source_example"):
                examples[source] = example
            if document := _text(record, "source_document"):
                documents[source] = document
            if _text(record, "in_dictionary"):
                in_dictionary.add(source)
            if not target:
                reasons[source] = _text(record, "reason") or "no candidate"
                continue
            rank = _number(record, "rank", len(candidates) + 1)
            contexts = record.get("contexts") or ()
            candidate = Candidate(
                target,
                _number(record, "score", -rank),
                _number(record, "confidence"),
                _nested(record, "shares"),
                tuple(contexts.split(", ") if isinstance(contexts, str) else map(str, contexts)),
                _text(record, "target_example"),
                accepted(name, line, _text(record, "accept")),
                _text(record, "target_document"),
            )
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}, line {line}: {error}") from None
        candidates.append((rank, candidate))
    if not found:
        raise InputError(f"{path}: holds no ranking")
    ordered = {
        term: [c for _, c in sorted(rows, key=lambda row: row[0])] for term, rows in found.items()
    }
    analysers = Analyser.parse(names[0]), Analyser.parse(names[1])
    return Ranking(
        ordered, analysers, reasons, examples, about, frozenset(in_dictionary), documents
    )


def _rows(ranking: Ranking, most: int | None = None) -> Iterator[list[Any]]:
    blank = dict.fromkeys(COLUMNS, "")
    for record in records(ranking, most):
        for name, value in record.items():
            if isinstance(value, dict):
                record[name] = json.dumps(value)
            elif not isinstance(value, int | float):
                text = value if isinstance(value, str) else ", ".join(value)
                record[name] = text if text.isprintable() else one_line(text)
        yield list((blank | record).values())


def _read_records(path: StrPath) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """Each row by column, after the name of its file or sheet and its line."""
    if extension(path) == ".jsonl":
        for line, text in enumerate(read_text(path).split("\n"), 1):
            try:
                yield from [(str(path), line, _json_object(text))] if text.strip() else ()
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
        return
    sheets = [(name, found) for name, rows in read_tables(path) if (found := _below_header(rows))]
    if not sheets:
        raise InputError(f"{path}: not a ranking; it has no rows under 'source' and 'target'")
    # A reviewer may keep a copy of the sheet, so the one with the most marks speaks for a term.
    sheets.sort(key=lambda sheet: -sum(bool(record.get("accept")) for _, record in sheet[1]))
    earlier: set[str] = set()
    for name, found in sheets:
        yield from ((name, line, row) for line, row in found if row.get("source") not in earlier)
        earlier.update(row.get("source", "") for _, row in found)


def _below_header(rows: list[Row]) -> list[tuple[int, dict[str, str]]]:
    for index, header in enumerate(rows):
        titles = [cell.lower() for cell in header.cells]
        if "source" in titles and "target" in titles:
            below = without_total([row for row in rows[index + 1 :] if row.cells != header.cells])
            return [(line, dict(zip(titles, cells))) for line, cells in below]
    return []


def _text(record: dict[str, Any], column: str) -> str:
    value = record.get(column)
    if isinstance(value, list | dict):
        raise ValueError(f"what stands under '{column}' is not text")
    return "" if value is None else str(value)


def _number(record: dict[str, Any], column: str, default: Any = None) -> Any:
    """Spreadsheets write a decimal comma in many countries, and may show a percentage."""
    text = _text(record, column)
    if _MISSING.fullmatch(text):
        return default
    try:
        value = float(text.replace(",", ".").replace("−", "-").removesuffix("%"))
    except ValueError:
        raise ValueError(f"'{text:.80}' under '{column}' is not a number") from None
    return value / 100 if text.endswith("%") else value


def _nested(record: dict[str, Any], column: str) -> dict[str, Any] | None:
    value = record.get(column)
    if not value or isinstance(value, dict):
        return value or None
    try:
        return _json_object(str(value))
    except ValueError as error:
        raise ValueError(f"the cell under '{column}' is {error}") from None


def _json_object(text: str) -> dict[str, Any]:
    if text.count("[") + text.count("{") > MAX_DEPTH:
        steps = ((char in "[{") - (char in "]}") for char in _JSON_STRING.sub("", text))
        if any(depth > MAX_DEPTH for depth in accumulate(steps)):
            raise ValueError(f"JSON nested over {MAX_DEPTH} deep")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg})") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value
