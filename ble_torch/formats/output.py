"""Writes a result in the format that its file name asks for, whole or not at all."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ble_torch.core.lexicon import Lexicon
from ble_torch.core.ranking import Ranking
from ble_torch.core.store import replacing
from ble_torch.formats import glossaries, rankings
from ble_torch.messages import InputError
from ble_torch.text.files import StrPath, extension

if TYPE_CHECKING:
    from ble_torch.core.vectors import Vectors

RANKING_FORMATS = {
    **{f".{kind}": kind for kind in ("tsv", "csv", "jsonl", "xlsx", "html", "tbx")},
    **dict.fromkeys((".txt", ".utf8", ".tab"), "omegat"),
    ".deepl": "deepl",
}
VECTOR_FORMATS = {".vec": "vec", ".txt": "vec", ".bin": "bin", ".glove": "glove"}


def choose_format(path: StrPath, formats: dict[str, str], named: str | None = None) -> str:
    """The format for an output. Call it before long work, since it also checks the folder."""
    if str(path) == "-":
        return named or next(iter(formats.values()))
    if Path(path).is_dir() or not Path(path).resolve().parent.is_dir():
        raise InputError(
            f"{path}: {'is a folder' if Path(path).is_dir() else 'the folder does not exist'}"
        )
    kind = named or formats.get(".deepl" if ".deepl." in Path(path).name else extension(path))
    if kind is None or kind not in formats.values():
        raise InputError(f"{path}: the extension must be one of {', '.join(formats)}")
    return kind


@contextmanager
def open_output(path: StrPath, mode: str = "w") -> Iterator[IO[Any]]:
    """A file, compressed if its name says so, or standard output for `-`."""
    from xopen import xopen

    if str(path) == "-":
        yield sys.stdout.buffer if "b" in mode else sys.stdout
        return
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    with replacing(path) as temporary, xopen(temporary, mode, threads=0, **text) as file:  # type: ignore[call-overload]
        yield file


def write(
    result: "Ranking | Vectors | Lexicon",
    path: StrPath,
    format: str | None = None,
    *,
    curve: Sequence[float] = (),
    min_confidence: float = glossaries.MIN_CONFIDENCE,
) -> None:
    """Write a ranking, vectors or a lexicon. The extension picks the format, unless one is named.

    `curve` (precision at 1, 2, ...) is drawn in an HTML report; `min_confidence` selects the
    pairs of a glossary.
    """
    if isinstance(result, Lexicon):
        choose_format(path, {".tsv": "tsv"}, format)
        with open_output(path) as file:
            file.writelines("\t".join(map(rankings.one_line, pair)) + "\n" for pair in result)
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
            file.write(glossaries.glossary(ranking, kind, min_confidence))
        else:
            rankings.WRITERS[kind](ranking, file)
