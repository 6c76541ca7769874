"""The text of zipped documents: Word, PowerPoint, OpenDocument and EPUB.

Tracked changes count as accepted. Notes and text boxes are read, once; comments, hidden text,
headers and footers are not.
"""

import io
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ble_torch.messages import InputError
from ble_torch.text.html import html_text
from ble_torch.text.inline import aside, raised, running_text
from ble_torch.text.kinds import MAX_UNPACKED, Unread, too_large
from ble_torch.text.xml import attribute, fold

# What an element stands for, whatever it holds.
_OOXML_FIXED = {
    **dict.fromkeys("del moveFrom rt pPr comments hdr ftr styles".split(), ""),
    **dict.fromkeys(("tab", "ptab", "oMath"), " "),
    "cr": "\n",
    "noBreakHyphen": "-",
}
_OOXML_PARTS = ("footnotes", "endnotes", "diagramData", "slide", "notesSlide")
_SLIDE_FURNITURE = ("sldNum", "ftr", "hdr", "dt")
_ODF_FIXED = {
    **dict.fromkeys(
        "tracked-changes annotation note-citation ruby-text title desc binary-data meta settings "
        "master-styles page-number scripts hidden-text".split(),
        "",
    ),
    **dict.fromkeys(("s", "tab"), " "),
    "line-break": "\n",
}


def package_text(data: bytes, name: str) -> str:
    """A paragraph a line. What the zip holds decides its format, not its name."""
    try:
        return running_text("\n".join(_Package(data, name).texts()))
    except (BadZipFile, KeyError, EOFError, RuntimeError, UnicodeError, zlib.error) as error:
        raise InputError(f"{name}: damaged, or locked with a password ({error})") from None


def flat_text(source: IO[str], name: str, opendocument: bool) -> str:
    """The same for a document that was saved as one XML file."""
    styles = _Styles()
    return running_text(fold(source, name, styles.odf if opendocument else styles.ooxml))


class _Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.zip, self.name, self.unpacked = ZipFile(io.BytesIO(data)), name, 0
        self.parts = set(self.zip.namelist())
        self.styles = _Styles()

    def texts(self) -> Iterator[str]:
        if "META-INF/container.xml" in self.parts:
            yield from self._book()
        elif "content.xml" in self.parts:
            if b"spreadsheet" in self._open("mimetype").read():
                raise Unread(self.name, "spreadsheet")
            self._fold("styles.xml", self.styles.odf)
            yield self._fold("content.xml", self.styles.odf)
        elif main := self._related("", "officeDocument"):
            if main[0].startswith("xl/"):
                raise Unread(self.name, "spreadsheet")
            if self._related(main[0], "aFChunk"):
                raise Unread(self.name, "unconverted")
            for part in self._related(main[0], "styles"):
                self._fold(part, self.styles.ooxml)
            parts = main[:1]
            for part in parts:
                yield self._fold(part, self.styles.ooxml)
                parts += [new for new in self._related(part, *_OOXML_PARTS) if new not in parts]
        else:
            raise Unread(self.name, "archive")

    def _book(self) -> Iterator[str]:
        for root in self._find("META-INF/container.xml", "rootfile")[:1]:
            index = root["full-path"]
            items = {item["id"]: item["href"] for item in self._find(index, "item")}
            for page in dict.fromkeys(items[ref["idref"]] for ref in self._find(index, "itemref")):
                if not page.endswith((".svg", ".jpg", ".png")):
                    markup = self._open(_resolve(index, page)).read().decode("utf-8-sig")
                    # A page's title is not shown, and often only repeats the book's.
                    yield html_text(re.sub("<title>[^<]*</title>", "", markup), self.name)

    def _related(self, part: str, *kinds: str) -> list[str]:
        """The parts of some kinds that a part refers to, with slide2 before slide10."""
        folder, file = posixpath.split(part)
        links = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {
            _resolve(part, link["Target"])
            for link in (self._find(links, "Relationship") if links in self.parts else ())
            if posixpath.basename(link["Type"]) in kinds
        }
        return sorted(found, key=lambda target: (len(target), target))

    def _find(self, part: str, tag: str) -> list[dict[str, str]]:
        """The attributes of each `tag` element."""
        found = []

        def collect(element: Element) -> str:
            if element.tag == tag:
                found.append(element.attrib)
            return ""

        self._fold(part, collect)
        return found

    def _fold(self, part: str, text_of: Callable[[Element], str]) -> str:
        if part == "styles.xml" and part not in self.parts:  # OpenDocument may do without it
            return ""
        return fold(self._open(part), self.name, text_of)

    def _open(self, part: str) -> IO[Any]:
        """`zipfile` inflates no more than the size that a part declares."""
        info = self.zip.getinfo(part)
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile("a compression that the format forbids")
        self.unpacked += info.file_size
        if self.unpacked > MAX_UNPACKED:
            raise too_large(self.name)
        return self.zip.open(info)


def _resolve(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(target))).lstrip("/")


class _Styles:
    """Gives `fold` each element's text, and remembers the styles that raise or hide text."""

    def __init__(self) -> None:
        self.raising: set[str] = set()
        self.hiding: set[str] = set()

    def ooxml(self, element: Element) -> str:
        tag = element.tag
        if tag == "t":
            return (element.text or "").replace("\n", " ")
        if tag in _OOXML_FIXED:
            return _OOXML_FIXED[tag]
        if tag == "br":
            return " " if attribute(element, "type") in ("page", "column") else "\n"
        if tag == "AlternateContent":  # the same thing, for newer and for older programs
            return next((child.text for child in element if child.text), "")
        text = "".join([child.text or "" for child in element])
        if tag == "r":
            hidden, superscript = self._run_format(element)
            return "" if hidden else raised(text) if superscript else text
        if tag == "p":  # a paragraph whose end was deleted runs on into the next
            return text if element.find("pPr/rPr/del") is not None else text + "\n"
        if tag == "style":
            self._remember(attribute(element, "styleId"), *self._run_format(element))
        if tag == "sp" and any(ph.get("type") in _SLIDE_FURNITURE for ph in element.iter("ph")):
            return ""
        return aside(text) if tag in ("drawing", "pict", "object") else text

    def odf(self, element: Element) -> str:
        tag = element.tag
        if tag in _ODF_FIXED:
            return _ODF_FIXED[tag]
        if tag == "style":
            for properties in element.findall("text-properties"):
                self._remember(
                    attribute(element, "name"),
                    attribute(properties, "display") == "none",
                    bool(re.match("super|[1-9]", attribute(properties, "text-position"))),
                )
        text = (element.text or "").replace("\n", " ") + "".join(
            (child.text or "") + (child.tail or "").replace("\n", " ") for child in element
        )
        style = attribute(element, "style-name")
        if style in self.hiding:
            return ""
        if tag in ("p", "h"):
            return text + "\n"
        if tag in ("note", "frame", "custom-shape"):
            return aside(text)
        return raised(text) if style in self.raising else text

    def _run_format(self, run: Element) -> tuple[bool, bool]:
        """Whether a run's text is hidden, and whether it is a superscript."""
        properties = run.find("rPr")
        if properties is None:
            return False, False
        hidden, superscript = False, bool(re.match("[1-9]", properties.get("baseline", "")))
        for setting in properties:
            if setting.tag == "rStyle":
                style = attribute(setting, "val")
                hidden, superscript = style in self.hiding, style in self.raising
            elif setting.tag == "vanish":
                hidden = attribute(setting, "val") not in ("0", "false", "off")
            elif setting.tag == "vertAlign":
                superscript = attribute(setting, "val") == "superscript"
        return hidden, superscript

    def _remember(self, style: str, hidden: bool, superscript: bool) -> None:
        if hidden:
            self.hiding.add(style)
        if superscript:
            self.raising.add(style)
