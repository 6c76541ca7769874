"""Reads each kind of corpus file as pieces of text: a paragraph a line, a blank line after a
document."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ble_torch.messages import InputError, optional
from ble_torch.text import crawl
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import NotText, extension, open_bytes, open_text, read_text
from ble_torch.text.html import html_text
from ble_torch.text.wrapping import unwrap

BLOCK = 1 << 22  # characters read at a time
_BLANK_LINES = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Reader:
    """Reading options, and a tally of the files and records that were kept or dropped."""

    analyser: Analyser
    text_field: str = "text"
    pos: tuple[str, ...] = ()
    skip_damaged: bool = False
    format: str | None = None
    tally: Counter[str] = field(default_factory=Counter, compare=False, repr=False)

    def kind(self, path: Path) -> str:
        return f".{self.format}" if self.format else extension(path)

    def read(self, path: Path, in_folder: bool) -> Iterator[str]:
        """The text of one file. A file in a folder is one document, unless it holds records."""
        outcome = "empty"
        try:
            if in_folder and path.name.startswith((".", "~$")):
                outcome = "hidden"
            else:
                for text in self._texts(path, in_folder):
                    outcome = outcome if text.isspace() or not text else "kept"
                    yield text
        except InputError as error:
            binary = isinstance(error, NotText)
            if not (self.skip_damaged or (binary and in_folder)):
                raise
            outcome = "not text" if binary else "damaged"
        self.tally[f"files:{outcome}"] += 1
        yield "\n"

    def _texts(self, path: Path, in_folder: bool) -> Iterator[str]:
        kind = self.kind(path)
        if kind in crawl.READERS:
            for text, lang in crawl.READERS[kind](path, self.text_field):
                outcome = crawl.outcome(text, lang, self.analyser.lang)
                self.tally[f"records:{outcome}"] += 1
                if outcome == "kept":
                    yield _one_document(text or "") + "\n"
        elif kind in _DOCUMENTS:
            yield _one_document(_DOCUMENTS[kind](path))
        elif kind == ".conllu":
            yield from _conllu(path, self.pos)
        else:
            for text in _blocks(path):
                text = text if self.analyser.pretokenized else unwrap(text)
                yield _one_document(text) if in_folder else text


def _one_document(text: str) -> str:
    return _BLANK_LINES.sub("\n", text).strip() + "\n"


def _blocks(path: Path) -> Iterator[str]:
    """Whole lines; only a line longer than a block is cut, at a space."""
    with open_text(path) as file:
        rest = ""
        while len(text := rest + file.read(BLOCK)) >= BLOCK:
            # Not after a line that may hold the first half of a broken word.
            cut = text.rfind(".\n") + 1 or (text.rfind("\n") + 1 and text.rfind("\n"))
            cut = (cut if cut > BLOCK // 2 else text.rfind(" ", BLOCK // 2)) + 1 or len(text)
            text, rest = text[:cut], text[cut:]
            yield text if text.endswith("\n") else text + "\n"
        yield text if text.endswith("\n") else text + "\n"


def _conllu(path: Path, pos: tuple[str, ...]) -> Iterator[str]:
    """The tagger's lemmas, a sentence a line; only those tagged `pos`, if that is given."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            cells = line.rstrip("\n").split("\t")
            if not line.strip() or line.startswith("# newdoc"):
                yield ".\n" if line.isspace() else "\n"
            elif not line.startswith("#"):
                if len(cells) != 10:
                    raise InputError(f"{path}, line {number}: {len(cells)} columns, not 10")
                if cells[0].isdigit() and (not pos or cells[3] in pos):
                    yield (cells[1] if cells[2] == "_" else cells[2]) + " "
    yield "\n"


def _html(path: Path) -> str:
    return html_text(read_text(path), str(path))


def _pdf(path: Path) -> str:
    pdfium = optional("pypdfium2", "documents", f"{path}: reading PDF")
    try:
        with open_bytes(path) as file:
            pages = [
                page.get_textpage().get_text_range() for page in pdfium.PdfDocument(file.read())
            ]
    except pdfium.PdfiumError as error:
        raise InputError(f"{path}: {error}") from None
    # PDFium marks a hyphen at a line end with one of two control characters.
    return unwrap(re.sub("[\x02\ufffe]\n?", "-\n", "\n".join(pages).replace("\r\n", "\n")))


def _docx(path: Path) -> str:
    docx = optional("docx", "documents", f"{path}: reading DOCX")
    try:
        body = docx.Document(str(path)).element.body
    except Exception as error:  # whatever the zip, XML and package layers raise
        raise InputError(f"{path}: damaged, or not a DOCX file ({error})") from None
    return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))


_DOCUMENTS: dict[str, Callable[[Path], str]] = {
    ".html": _html,
    ".htm": _html,
    ".xhtml": _html,
    ".pdf": _pdf,
    ".docx": _docx,
}
