"""The text of an XML document, such as TEI, JATS or DocBook."""

import re
from collections.abc import Callable
from functools import cache
from html.entities import entitydefs
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from ble_torch.messages import InputError
from ble_torch.text.html import MAX_DEPTH, html_text, too_deep
from ble_torch.text.inline import aside, raised, running_text

_HIDDEN = frozenset(
    "teiHeader journal-meta ref-list listBibl tex-math math formula binary script style "
    "indexterm fw del sic rdg rt rp guid".split()
)
_NOTES = frozenset("note fn footnote".split())
_BLOCKS = frozenset("p para head title item list-item li td th cell entry l div sec".split())
_WORDS = frozenset("w pc tok token s seg lb br cb pb".split())
_INLINE = frozenset(
    "a b i u c g em strong span hi emph emphasis italic bold sc sub subscript sup superscript "
    "term name ref xref choice corr".split()
)
_ESCAPED_HTML = re.compile(r"</(?:p|a|b|i|em|strong|div|span|li)>|<br ?/?>")


def fold(source: IO[Any], name: str, text_of: Callable[[Element], str]) -> str:
    """Reduces a document to text from its leaves up, without ever holding its whole tree.

    `text_of` gets each element under its local name, with each child's result as that child's
    text. Only Office's properties (`rPr`, `pPr`, ...) keep their own children for it to look at.
    """
    parser = XMLParser()
    parser.entity.update(entitydefs)  # for a DTD that is named but, as always, not fetched
    depth = 0
    try:
        for event, element in iterparse(source, ("start", "end"), parser):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise too_deep(name)
            if event == "end":
                element.tag = local(element.tag)
                element.text = text_of(element)
                if not element.tag.endswith("Pr"):
                    del element[:]
    except ParseError as error:
        raise InputError(f"{name}: not well-formed XML ({error})") from None
    return element.text or ""


@cache
def local(name: str) -> str:
    """A name without its namespace, which differs between versions of a format."""
    return name.rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if local(key) == name), "")


def xml_text(source: IO[str], name: str) -> str:
    """A paragraph a line."""

    def text_of(element: Element) -> str:
        if element.tag in _HIDDEN or element.get("ref-type") in ("bibr", "fn", "aff", "table-fn"):
            return ""
        own = element.text or ""
        if _ESCAPED_HTML.search(own):  # as in a news feed
            return html_text(own, name)
        # Whatever its name, an element that stands among words is a part of their sentence.
        mixed = bool(own.strip()) or any((child.tail or "").strip() for child in element)
        text = _spaced(own) + "".join(_set(child, mixed) + _spaced(child.tail) for child in element)
        if element.tag in ("sup", "superscript") or element.get("rend", "").startswith("sup"):
            return raised(text)
        return aside(text) if element.tag in _NOTES else text

    return running_text(fold(source, name, text_of))


def _set(child: Element, mixed: bool) -> str:
    """A child's text, set apart from its neighbours as its kind needs."""
    if child.tag in _WORDS and child.get("break") != "no":
        return f" {child.text} "
    if child.tag in _BLOCKS or not (mixed or child.tag in _INLINE or child.tag in _WORDS):
        return f"\n{child.text}\n"
    return child.text or ""


def _spaced(text: str | None) -> str:
    return re.sub(r"\s*\n\s*", " ", text) if text and "\n" in text else text or ""
