"""Reads web crawls record by record: WET, JSON Lines and Parquet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ble_torch.messages import InputError, optional
from ble_torch.text.files import open_bytes, open_text

# A record's text, and its language label: None in a format that has no labels.
Record = tuple[str | None, str | None]

# Common Crawl labels pages with ISO 639-3 codes.
_CODE_PAIRS = """
afr:af ara:ar aze:az bel:be ben:bn bos:bs bul:bg cat:ca ces:cs cym:cy dan:da deu:de ell:el eng:en
epo:eo est:et eus:eu fas:fa fin:fi fra:fr gla:gd gle:ga glg:gl guj:gu heb:he hin:hi hrv:hr hun:hu
hye:hy ind:id isl:is ita:it jpn:ja kan:kn kat:ka kaz:kk kor:ko lat:la lav:lv lit:lt ltz:lb mal:ml
mar:mr mkd:mk mlt:mt mon:mn msa:ms nep:ne nld:nl nno:nn nor:nb pan:pa pol:pl por:pt ron:ro rus:ru
slk:sk slv:sl spa:es sqi:sq srp:sr swa:sw swe:sv tam:ta tel:te tgl:tl tha:th tur:tr ukr:uk urd:ur
uzb:uz vie:vi zho:zh
"""
_CODES = dict(pair.split(":") for pair in _CODE_PAIRS.split())


def outcome(text: str | None, label: str | None, lang: str) -> str:
    """Whether a record is kept for a corpus in `lang`, or why not. Its first language decides."""
    if label is not None and lang != "und":
        first = label.split(",")[0].strip()
        if lang not in (first, _CODES.get(first)):
            return "other language" if first else "no language label"
    return "kept" if text and not text.isspace() else "empty"


def _wet(path: Path, _field: str) -> Iterator[Record]:
    warc = optional("fastwarc.warc", "crawl", f"{path}: reading WET")
    # Decompressed here, because fastwarc is silent about a stream that is cut short.
    with open_bytes(path) as file:
        if not file.peek(5).startswith(b"WARC/"):
            raise InputError(f"{path}: not a WET file")
        for record in warc.ArchiveIterator(_Forward(file), parse_http=False):
            body = record.reader.read()
            if "Content-Length" not in record.headers or len(body) != record.content_length:
                raise InputError(f"{path}: cut short inside a record")
            if record.headers.get("WARC-Type") == "conversion":
                label = record.headers.get("WARC-Identified-Content-Language", "")
                yield body.decode(errors="replace"), label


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
                text = json.loads(line, strict=False)[field]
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
    ".wet": _wet,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_lines,
    ".parquet": _parquet,
}
