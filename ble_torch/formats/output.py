"""Writes a result in the format that its file name asks for, whole or not at all."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ble_torch.core import edits
from ble_torch.core.entry import Entry
from ble_torch.core.lexicon import Lexicon
from ble_torch.core.outputs import check_output
from ble_torch.core.ranking import Ranking
from ble_torch.core.store import replacing
from ble_torch.formats import glossaries, rankings
from ble_torch.formats.entries import write_entries
from ble_torch.messages import InputError
from ble_torch.text.files import COMPRESSED, StrPath, extension

if TYPE_CHECKING:
    from ble_torch.core.vectors import Vectors

ENTRY_FORMATS = {f".{kind}": kind for kind in ("tsv", "csv", "jsonl", "xlsx")}
RANKING_FORMATS = {
    **{f".{kind}": kind for kind in ("tsv", "csv", "jsonl", "xlsx", "html", "tbx")},
    **dict.fromkeys((".txt", ".utf8", ".tab"), "omegat"),
    **dict.fromkeys((".deepl.tsv", ".deepl.csv", ".deepl.txt", ".deepl"), "deepl"),
}
VECTOR_FORMATS = {".vec": "vec", ".txt": "vec", ".bin": "bin", ".glove": "glove"}
# Programs open a file by these extensions, so one must never hold another format.
BINDING = (".csv", ".jsonl", ".xlsx", ".html", ".tbx", ".xls", ".ods", ".docx", ".pdf", ".zip")


def choose_format(path: StrPath, formats: dict[str, str], named: str | None = None) -> str:
    """The format for an output: the named one, or else that of its extension."""
    if str(path) == "-":
        return named or next(iter(formats.values()))
    ending = extension(path)
    for_deepl = Path(path).name.lower().rpartition(ending or ".")[0].endswith(".deepl")
    own = formats.get(".deepl" * for_deepl + ending)
    if (named or own) not in formats.values():
        raise InputError(f"{path}: the extension must be one of {', '.join(formats)}")
    if named and ending in BINDING and named not in (own, formats.get(f".deepl{ending}")):
        raise InputError(f"{path}: the name says {ending[1:]}, but the format is {named}")
    return named or own or ""


@contextmanager
def open_output(path: StrPath, mode: str = "w") -> Iterator[IO[Any]]:
    """A file, compressed if its name says so, or standard output for `-`."""
    from xopen import xopen

    if str(path) == "-":
        yield sys.stdout.buffer if "b" in mode else sys.stdout
        return
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if (ending := Path(path).suffix.lower()) in COMPRESSED:
        options["format"] = ending[1:]
    with replacing(path) as temporary, xopen(temporary, mode, threads=0, **options) as file:  # type: ignore[call-overload]
        yield file
    edits.note_written(Path(path))


def write(
    result: "Ranking | Vectors | Lexicon | list[Entry]",
    path: StrPath,
    format: str | None = None,
    *,
    curve: Sequence[float] = (),
    min_confidence: float = glossaries.MIN_CONFIDENCE,
) -> None:
    """Write a ranking, vectors, a lexicon or a list of terms.

    The extension picks the format, unless one is named.
    `curve` (precision at 1, 2, ...) is drawn in an HTML report; `min_confidence` selects the
    pairs of a glossary. A ranking is not written over a file that someone has edited.
    """
    # Someone may have edited the file during the work, so this is asked again.
    check_output(path, "ranking" if isinstance(result, Ranking | list) else "file")
    if isinstance(result, Lexicon):
        choose_format(path, {".tsv": "tsv"}, format)
        with open_output(path) as file:
            file.writelines("\t".join(map(rankings.one_line, pair)) + "\n" for pair in result)
    elif isinstance(result, list):
        kind = choose_format(path, ENTRY_FORMATS, format)
        with open_output(path, "wb" if kind == "xlsx" else "w") as file:
            write_entries(result, file, kind)
    elif isinstance(result, Ranking):
        _write_ranking(
            result, path, choose_format(path, RANKING_FORMATS, format), curve, min_confidence
        )
    else:
        from ble_torch.formats.vectors import write_vectors

        kind = choose_format(path, VECTOR_FORMATS, format)
        with open_output(path, "wb") as file:
            write_vectors(result, file, kind)


def _write_ranking(
    ranking: Ranking, path: StrPath, kind: str, curve: Sequence[float], min_confidence: float
) -> None:
    with open_output(path, "wb" if kind == "xlsx" else "w") as file:
        if kind == "html":
            from ble_torch.formats.report import report

            file.write(report(ranking, curve))
        elif kind in glossaries.FORMATS:
            comma = extension(path) == ".csv"
            file.write(glossaries.glossary(ranking, kind, min_confidence, comma))
        elif kind == "xlsx":  # a zip archive is written out of order, which compression forbids
            rankings.WRITERS[kind](ranking, archive := io.BytesIO())
            file.write(archive.getvalue())
        else:
            rankings.WRITERS[kind](ranking, file)
