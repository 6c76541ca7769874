"""Reads each kind of corpus file as pieces of text: a paragraph a line, a blank line after a
document."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path

from ble_torch.messages import InputError, log
from ble_torch.text import crawl
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import NotText, extension, open_text
from ble_torch.text.kinds import UNREAD, Unread, document_kind, named_kind
from ble_torch.text.scripts import CONTENT_MARK
from ble_torch.text.wrapping import unwrap

BLOCK = 1 << 22  # characters read at a time
_BLANK_LINES = re.compile(r"\n\s*\n")
_TAG = re.compile(r"<[/!?]?([A-Za-z][\w:.-]*+)[^<>\n]*>")
# Hidden files, and the locks, backups and settings that editors and Windows leave.
_DEBRIS = re.compile(r"\.|~\$|.*~$|desktop\.ini$|thumbs\.db$", re.IGNORECASE)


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
            if in_folder and _DEBRIS.match(path.name):
                outcome = "hidden"
            else:
                for text in self._texts(path, in_folder):
                    outcome = outcome if text.isspace() or not text else "kept"
                    yield text
        except Unread as error:
            if not (self.skip_damaged or in_folder or error.kind == "scanned"):
                raise
            outcome = error.kind
            if outcome != "code":  # a saved web page comes with dozens; their count will do
                log.warning(f"skipped {error}")
        except InputError as error:
            binary = isinstance(error, NotText)
            if not (self.skip_damaged or (binary and in_folder)):
                raise
            outcome = "not text" if binary else "damaged"
        self.tally[f"files:{outcome}"] += 1
        if outcome in ("kept", "damaged"):
            yield "\n"

    def _texts(self, path: Path, in_folder: bool) -> Iterator[str]:
        suffix = self.kind(path)
        if suffix in crawl.READERS:
            for text, lang in crawl.READERS[suffix](path, self.text_field):
                outcome = crawl.outcome(text, lang, self.analyser.lang)
                self.tally[f"records:{outcome}"] += 1
                if outcome == "kept":
                    yield _one_document(text or "") + "\n"
            return
        if suffix == ".conllu":
            yield from _conllu(path, self.pos, self.analyser)
            return
        as_named = self.format or self.analyser.pretokenized  # whose tokens may look like tags
        kind = named_kind(suffix) if as_named else document_kind(path)
        if kind in UNREAD:
            raise Unread(str(path), kind)
        if kind not in ("text", "tagged"):
            from ble_torch.text.formats import document_text  # plain text need not load them

            yield _one_document(document_text(path, kind))
            return
        for text in _blocks(path):
            text = _untagged(text) if kind == "tagged" else text
            text = text if self.analyser.pretokenized else unwrap(text)
            yield _one_document(text) if in_folder else text


def _one_document(text: str) -> str:
    return _BLANK_LINES.sub("\n", text).strip() + "\n"


def _untagged(lines: str) -> str:
    """Lines without their tags, for corpora that put `<doc>` around each plain text."""
    return unescape(_TAG.sub(lambda tag: "\n" if tag[1].lower() == "doc" else " ", lines))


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


def _conllu(path: Path, pos: tuple[str, ...], analyser: Analyser) -> Iterator[str]:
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
                    lemma = cells[1] if cells[2] == "_" else cells[2]
                    is_noun = cells[3] in ("NOUN", "PROPN") and len(lemma) > 1 and lemma.isalpha()
                    yield lemma + CONTENT_MARK * (is_noun and not analyser.key(lemma)) + " "
    yield "\n"
