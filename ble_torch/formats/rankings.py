"""Rankings as rows: TSV, CSV, JSON Lines and the xlsx review sheet all have the same columns."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, Any

from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.formats.tables import accepted, as_text, read_rows
from ble_torch.messages import InputError
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import StrPath, extension, read_text

COLUMNS = (
    "source", "rank", "target", "score", "confidence", "accept", "source_example", "target_example",
    "contexts", "reason", "shares", "source_lang", "target_lang", "about",
)  # fmt: skip
REVIEWED = 10  # candidates per term in a review sheet
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def records(ranking: Ranking, most: int | None = None) -> Iterator[dict[str, Any]]:
    """A record for each candidate, or one for an unanswered term, without its empty fields."""
    langs = dict(zip(("source_lang", "target_lang"), map(str, ranking.analysers)))
    about = ranking.about
    for source, candidates in ranking.items():
        first = {"source_example": ranking.examples.get(source), "about": about}
        first, about = {name: value for name, value in first.items() if value}, {}
        if not candidates:
            yield (
                {"source": source, "target": "", "reason": ranking.reasons.get(source, "")}
                | first
                | langs
            )
        for rank, found in enumerate(candidates[:most], 1):
            record = {"source": source, "rank": rank, "target": found.target, "score": found.score}
            if found.confidence is not None:
                record["confidence"] = round(found.confidence, 4)
            if found.accepted is not None:
                record["accept"] = "yes" if found.accepted else "no"
            if any(found[3:6]):
                extras = zip(("shares", "contexts", "target_example"), found[3:6])
                record |= {name: value for name, value in extras if value}
            yield record | first | langs if rank == 1 else record | langs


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

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "B2"
    for letter, width in zip("ABCDEFGHIJKLMN", (26, 6, 26, 0, 12, 9, 70, 70, 50, 24, 0, 0, 0, 0)):
        sheet.column_dimensions[letter].width = width or 10
        sheet.column_dimensions[letter].hidden = not width
    bold, shaded = Font(bold=True), PatternFill("solid", fgColor="FFF6D5")
    rows = [COLUMNS, *_rows(ranking, REVIEWED)]
    sheet.auto_filter.ref = f"A1:N{len(rows)}"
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
    reasons, examples = {}, {}
    about: dict[str, Any] = {}
    names = langs or ("", "")
    for line, record in _read_records(path):
        try:
            source, candidates = record["source"], found[record["source"]]
            about = _nested(record.get("about")) or about
            names = record.get("source_lang") or names[0], record.get("target_lang") or names[1]
            if record.get("source_example"):
                examples[source] = record["source_example"]
            if not record.get("target"):
                reasons[source] = record.get("reason") or "no candidate"
                continue
            rank = _number(record.get("rank"), len(candidates) + 1)
            contexts = record.get("contexts") or ()
            candidate = Candidate(
                record["target"],
                _number(record.get("score"), -rank),
                _number(record.get("confidence"), None),
                _nested(record.get("shares")),
                tuple(contexts.split(", ") if isinstance(contexts, str) else contexts),
                record.get("target_example") or "",
                accepted(path, line, record.get("accept", "")),
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}, line {line}: not a row of a ranking ({error})") from None
        candidates.append((rank, candidate))
    if not found:
        raise InputError(f"{path}: holds no ranking")
    ordered = {
        term: [c for _, c in sorted(rows, key=lambda row: row[0])] for term, rows in found.items()
    }
    return Ranking(
        ordered, (Analyser.parse(names[0]), Analyser.parse(names[1])), reasons, examples, about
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


def _read_records(path: StrPath) -> Iterator[tuple[int, dict[str, Any]]]:
    if extension(path) == ".jsonl":
        for line, text in enumerate(read_text(path).split("\n"), 1):
            try:
                yield from [(line, json.loads(text))] if text.strip() else ()
            except json.JSONDecodeError as error:
                raise InputError(f"{path}, line {line}: not JSON ({error.msg})") from None
        return
    rows = iter(read_rows(path))
    for row in rows:
        titles = [cell.lower() for cell in row.cells]
        if "source" in titles and "target" in titles:
            yield from ((line, dict(zip(titles, cells))) for line, cells in rows)
            return
    raise InputError(f"{path}: not a ranking; it has no header with 'source' and 'target'")


def _number(value: Any, default: Any) -> Any:
    """Spreadsheets in many countries write a decimal comma."""
    return default if value in ("", None) else float(str(value).replace(",", "."))


def _nested(value: Any) -> Any:
    return json.loads(value) if value and isinstance(value, str) else value or None
