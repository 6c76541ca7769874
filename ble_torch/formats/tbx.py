"""TermBase eXchange: reads the 2008 and the 2019 form, and writes TBX-Basic in the first."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath, open_bytes

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_pairs(path: StrPath, langs: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    try:
        with open_bytes(path) as file:
            root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not well-formed XML ({error})") from None
    concepts = []
    for entry in root.findall(".//{*}termEntry") + root.findall(".//{*}conceptEntry"):
        terms: dict[str, list[str]] = defaultdict(list)
        for section in entry.findall("{*}langSet") + entry.findall("{*}langSec"):
            found = (
                " ".join("".join(term.itertext()).split()) for term in section.findall(".//{*}term")
            )
            terms[section.get(_LANG, "").lower().partition("-")[0]] += filter(None, found)
        concepts.append(terms)
    present = list(dict.fromkeys(lang for terms in concepts for lang in terms))
    source, target, *others = langs if langs and set(langs) <= set(present) else (*present, "", "")
    if any(others):
        raise InputError(f"{path}: has terms in {', '.join(present)}; name two with --langs")
    for terms in concepts:
        yield from product(terms[source], terms[target])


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
