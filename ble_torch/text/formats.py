"""The reader of each format that is read whole, as one document."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from ble_torch.text.files import open_bytes, open_text, read_text
from ble_torch.text.html import html_text
from ble_torch.text.kinds import check_unpacked_size
from ble_torch.text.markup import mail_text, markdown_text, subtitle_text
from ble_torch.text.office import flat_text, package_text
from ble_torch.text.pdf import pdf_text
from ble_torch.text.rtf import rtf_text
from ble_torch.text.xml import xml_text


def document_text(path: Path, kind: str) -> str:
    """A paragraph a line."""
    name = str(path)
    check_unpacked_size(path)
    if kind in _FROM_BYTES:
        with open_bytes(path) as file:
            data = file.read()
        return _FROM_BYTES[kind](data, name)
    if kind in _FROM_TEXT:
        return _FROM_TEXT[kind](read_text(path), name)
    with open_text(path) as file:
        return _FROM_STREAM[kind](file, name)


_FROM_BYTES = {"pdf": pdf_text, "package": package_text, "rtf": rtf_text, "mail": mail_text}
_FROM_TEXT: dict[str, Callable[[str, str], str]] = {
    "html": html_text,
    "markdown": markdown_text,
    "subtitles": subtitle_text,
}
_FROM_STREAM: dict[str, Callable[[IO[str], str], str]] = {
    "xml": xml_text,
    "flat Word": partial(flat_text, opendocument=False),
    "flat OpenDocument": partial(flat_text, opendocument=True),
}
