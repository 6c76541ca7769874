"""Termbases in XML: TBX in its 2008 and 2019 forms, MultiTerm's export, and TMX."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ble_torch.messages import InputError
from ble_torch.termbases.concepts import Concept, Termbase
from ble_torch.termbases.titles import REJECTED, language_tag
from ble_torch.text.files import StrPath, open_bytes
from ble_torch.text.tags import language_code

EXTENSIONS = (".tbx", ".tbxm", ".xml", ".tmx")
MAX_ENTITY = 100  # characters
_ENTRIES = {"termEntry", "conceptEntry", "conceptGrp", "tu"}
_SECTIONS = {"langSet", "langSec", "languageGrp", "tuv"}
_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # codes of the document that a segment came from
_STATUS = re.compile(r"(?i)status|statut|normativeAuthorization|usage$")
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w.:-]+)""")
_LARGE_ENTITY = re.compile(
    rf"""<!ENTITY\s[^"'<>]*(["'])(?:(?!\1).){{0,{MAX_ENTITY}}}?&\w"""
    rf"""|<!ENTITY\s[^"'<>]*(["'])(?:(?!\2).){{{MAX_ENTITY + 1}}}""",
    re.DOTALL,
)


def read_termbase(path: StrPath) -> Termbase:
    text = _decoded(path)
    if _LARGE_ENTITY.search(text):
        raise InputError(f"{path}: an XML entity holds others, or over {MAX_ENTITY} characters")
    tag = cache(lambda name: name.lower() if language_code(name) else language_tag(name))
    concepts = []
    try:
        for _, element in ElementTree.iterparse(io.StringIO(text)):
            element.tag = element.tag.rpartition("}")[2]
            if element.tag in _ENTRIES:
                concepts.append(_concept(element, tag))
                element.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not well-formed XML ({error})") from None
    if not concepts:
        raise InputError(f"{path}: has no entries of TBX, MultiTerm or TMX")
    return Termbase.of(concepts, ordered=False)


def _decoded(path: StrPath) -> str:
    """XML says how it is encoded, but its parser knows no East Asian encoding."""
    with open_bytes(path) as file:
        data = file.read()
    declared = _DECLARED.match(data)
    encoding = declared[1].decode() if declared else json.detect_encoding(data)  # UTF-8, 16 or 32
    try:
        return data.decode(encoding).lstrip()
    except LookupError:
        raise InputError(f"{path}: the encoding {encoding} is unknown; save it as UTF-8") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not in {encoding}, as it claims to be") from None


def _concept(entry: Element, tag: Callable[[str], str]) -> Concept:
    concept: dict[str, list[str]] = defaultdict(list)
    for section in entry:
        if section.tag in _SECTIONS:
            about = next(section.iterfind("language"), section)  # MultiTerm's
            names = (about.get(attribute, "") for attribute in (_LANG, "lang", "type"))
            if key := next(filter(None, map(tag, names)), None):
                concept[key] += filter(None, _terms(section))
    return concept


def _terms(section: Element) -> Iterator[str]:
    for group in section:
        term = group if group.tag == "seg" else next(group.iter("term"), None)
        if term is not None and not any(map(_rules_out, group.iter())):
            for inner in term.iter():
                if inner.tag in _FORMATTING:
                    inner.text = None
            yield " ".join("".join(term.itertext()).split())


def _rules_out(field: Element) -> bool:
    return bool(_STATUS.search(field.get("type", field.tag)) and REJECTED.search(field.text or ""))
