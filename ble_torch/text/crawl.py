"""Reads web crawls record by record: WARC, WET, JSON Lines and Parquet."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ble_torch.messages import InputError, optional
from ble_torch.text.files import encoding_of, open_bytes, open_text
from ble_torch.text.html import html_text
from ble_torch.text.identify import identify, same_language

# A record's text, if it has any, and its language label: empty where the crawler gave none, and
# None in a format that has no labels.
Record = tuple[str | None, str | None]

LARGEST_PAGE = 1 << 24  # bytes of HTML; Common Crawl cuts pages at a third of this


def outcome(text: str | None, label: str | None, lang: str) -> str:
    """Whether a record is kept for a corpus in `lang`, or why not. Its first language decides."""
    if not text or text.isspace():
        return "without text"
    if label is None or lang == "und":
        return "kept"
    first = label.split(",")[0].strip() or identify(text, lang, guess=True).language
    if not first:
        return "language unknown"
    return "kept" if same_language(first, lang) else "other language"


def _warc(path: Path, _field: str) -> Iterator[Record]:
    """The text records of a WET file, and the web pages of a WARC file."""
    warc = optional("fastwarc.warc", "crawl", f"{path}: reading WARC and WET")
    # Decompressed here, because fastwarc is silent about a stream that is cut short.
    with open_bytes(path) as file:
        if not file.peek(5).startswith(b"WARC/"):
            raise InputError(f"{path}: not a WARC or WET file")
        for record in warc.ArchiveIterator(_Forward(file), parse_http=False):
            body = record.reader.read()
            if "Content-Length" not in record.headers or len(body) != record.content_length:
                raise InputError(f"{path}: cut short inside a record")
            label = record.headers.get("WARC-Identified-Content-Language", "")
            if record.headers.get("WARC-Type") == "conversion":
                yield body.decode(errors="replace"), label
            elif record.headers.get("WARC-Type") == "response":
                record.set_bytes_content(body)
                yield _page_text(record, str(path)), label


def _page_text(response: Any, name: str) -> str | None:
    """None for a redirection, an error page, an image, or a page that cannot be read."""
    try:
        response.parse_http(auto_decode="all")
        if not response.is_http or response.http_headers.status_code != 200:
            return None
        if "html" not in (response.http_content_type or "").lower():
            return None
        page = response.reader.read(LARGEST_PAGE)
        try:
            markup = page.decode(response.http_charset or "unstated", errors="replace")
        except LookupError:  # the server named no charset, or one that does not exist
            markup = page.decode(encoding_of(page, name), errors="replace")
        return html_text(markup, name)
    except (InputError, OSError):  # every crawl has some, and they are counted
        return None


class _Forward:
    """A stream that only reads forward, so that a pipe will do."""

    def __init__(self, file: Any) -> None:
        self.read = file.read

    def tell(self) -> int:
        return 0


def _json_lines(path: Path, field: str) -> Iterator[Record]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                text = json.loads(line, strict=False, parse_int=float)[field]
            except RecursionError:
                limit = f"{sys.getrecursionlimit():,} levels"
                raise InputError(f"{path}, line {number}: JSON nested beyond {limit}") from None
            except json.JSONDecodeError as error:
                raise InputError(f"{path}, line {number}: not JSON Lines ({error.msg})") from None
            except (KeyError, TypeError):
                text = False
            if not isinstance(text, str | None):
                raise InputError(f"{path}, line {number}: no text in '{field}'; set --text-field")
            yield text, None


def _parquet(path: Path, field: str) -> Iterator[Record]:
    parquet = optional("pyarrow.parquet", "crawl", f"{path}: reading Parquet")
    try:
        file = parquet.ParquetFile(path)
        texts = [column.name for column in file.schema_arrow if "string" in str(column.type)]
        for batch in file.iter_batches(1024, columns=[field]) if field in texts else ():
            yield from ((text, None) for text in batch.column(0).to_pylist())
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: {error}") from None
    if field not in texts:
        raise InputError(f"{path}: no text in '{field}'; set --text-field to one of {texts}")


READERS = {
    ".wet": _warc,
    ".warc": _warc,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_lines,
    ".parquet": _parquet,
}
