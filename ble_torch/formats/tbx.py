"""Writes TermBase eXchange, as TBX-Basic in its 2008 form."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def document(entries: list[tuple[str, str, str]], langs: tuple[str, str]) -> str:
    """A termbase from (source, target, note) entries."""
    root = Element("martif", {"type": "TBX-Basic", _LANG: langs[0]})
    header = SubElement(root, "martifHeader")
    origin = SubElement(SubElement(header, "fileDesc"), "sourceDesc")
    SubElement(origin, "p").text = "Extracted from comparable corpora by ble-torch"
    SubElement(SubElement(header, "encodingDesc"), "p", type="XCSURI").text = "TBXBasicXCSV02.xcs"
    body = SubElement(SubElement(root, "text"), "body")
    for number, (*terms, note) in enumerate(entries, 1):
        entry = SubElement(body, "termEntry", id=f"c{number}")
        SubElement(entry, "note").text = note
        for lang, term in zip(langs, terms):
            section = SubElement(entry, "langSet", {_LANG: lang})
            SubElement(SubElement(section, "tig"), "term").text = term
    ElementTree.indent(root)
    prologue = '<?xml version="1.0" encoding="UTF-8"?>\n'
    prologue += '<!DOCTYPE martif SYSTEM "TBXBasiccoreStructV02.dtd">\n'
    return prologue + ElementTree.tostring(root, "unicode") + "\n"
