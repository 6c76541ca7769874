"""Tells what a corpus file holds, from its name and its first bytes."""

import re
from pathlib import Path

from ble_torch.messages import InputError
from ble_torch.text.files import COMPRESSED, NotText, extension, open_bytes

HEAD = 1 << 12  # bytes from which a file is recognised
MAX_UNPACKED = 100_000_000  # bytes that a compressed document may unpack to

_EXTENSIONS = {
    "html": "html htm xhtml xht shtml",
    "pdf": "pdf",
    "package": "docx docm dotx pptx pptm ppsx odt ott odp epub",
    "rtf": "rtf",
    "xml": "xml tei nxml dita fb2 rss atom",
    "markdown": "md markdown",
    "subtitles": "srt vtt",
    "mail": "eml mht mhtml",
    "tagged": "sgm sgml",
    "old Office": "doc dot ppt pps wpd wps msg",
    "spreadsheet": "xls xlsx xlsm xlsb ods fods",
    "bilingual": "tmx tbx xlf xliff sdlxliff mqxliff po pot",
    "markup": "tex ltx bib rst adoc asciidoc org wiki mediawiki texi ass ssa ps mbox ipynb vrt",
    "code": "css js mjs map svg eps sty cls bst aux toc dtd xsd xsl ini cfg toml yaml yml py sh "
    "bat php url webloc",
}
_BY_EXTENSION = {f".{end}": kind for kind, ends in _EXTENSIONS.items() for end in ends.split()}

# The kinds that are not read, and what to do about each.
UNREAD = {
    "old Office": "is in an old Office format; save it as DOCX or PPTX",
    "unconverted": "embeds a file that Word has yet to convert; open it in Word and save it",
    "spreadsheet": "is a spreadsheet; save its text as .txt",
    "bilingual": "holds translations, not text in one language",
    "markup": "is in a markup that is not read; convert it to HTML or PDF, or use --format txt",
    "code": "holds code or settings, not text",
    "archive": "is an archive; unpack it",
    "scanned": "has no text, only pictures of it; run OCR on it",
}

_PROLOGUE = rb"(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?!\s+html)[^>\[]*(?:\[.*?\])?\s*>)*+"
# These hold under any name: Word saves RTF and web pages as .doc, and downloads lose their names.
_SIGNATURES = {
    "pdf": rb"%PDF-\d",
    "package": rb"PK\x03\x04",
    "rtf": rb"\s*\{\\rtf",
    "bilingual": _PROLOGUE + rb"<(?:tmx|martif|tbx|xliff|mtf)[\s>]",
    "flat Word": _PROLOGUE + rb"<(?:w:wordDocument|w:document|pkg:package)\s",
    "flat OpenDocument": _PROLOGUE + rb"<office:document\s",
    "markup": _PROLOGUE + rb"<mediawiki\s",
    "html": _PROLOGUE + rb"<(?:!doctype\s+html|html[\s>])",
}
# These hold where the name says nothing.
_HINTS = {
    "html": _PROLOGUE + rb"<(?:head|body|meta|div|p|h[1-6]|table|section|article)[\s>]",
    "xml": rb"<\?xml\s|<TEI[\s>]",
    "tagged": rb"\s*<(?:doc|text|corpus)(?:>|\s+\w+=)",
    "subtitles": rb"WEBVTT|\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ --> ",
    "mail": rb"(?=[\w-]+: )(?:[^\r\n]++\r?\n)*?MIME-Version: ",
    "markup": rb"(?:\s|%[^\n]*+)*+\\documentclass|%!PS",
}


class Unread(NotText):
    """A file of a kind that is recognised, but not read."""

    def __init__(self, name: str, kind: str) -> None:
        super().__init__(f"{name}: {UNREAD[kind]}")
        self.name, self.kind = name, kind

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Unread, (self.name, self.kind)  # to come back from a worker


def named_kind(suffix: str) -> str:
    """The kind that an extension stands for; `text` if it says nothing."""
    return _BY_EXTENSION.get(suffix, "text")


def document_kind(path: Path) -> str:
    kind = named_kind(extension(path))
    if kind == "code" or not path.is_file():  # a pipe can be read only once
        return kind
    start = head(path)
    if not start and kind != "pdf":  # an empty PDF is a download that failed
        return "text"
    for rules in (_SIGNATURES, _HINTS) if kind in ("text", "old Office") else (_SIGNATURES,):
        for found, signature in rules.items():
            if re.match(signature, start, re.DOTALL | re.IGNORECASE):
                return found
    return kind


def head(path: Path) -> bytes:
    """A file's first bytes, in which ASCII reads the same whatever the encoding."""
    with open_bytes(path) as file:
        start: bytes = file.read(HEAD)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start[2:].replace(b"\0", b"")
    return start.removeprefix(b"\xef\xbb\xbf")


def check_unpacked_size(path: Path) -> None:
    """For documents that are held whole in memory."""
    if path.suffix.lower() in COMPRESSED and path.is_file():
        with open_bytes(path) as file:
            if len(file.read(MAX_UNPACKED + 1)) > MAX_UNPACKED:
                raise too_large(str(path))


def too_large(name: str) -> InputError:
    return InputError(f"{name}: unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB")
