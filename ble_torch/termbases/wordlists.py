"""The downloads of dict.cc and CC-CEDICT, which are known by their first lines."""

import html
import re
from collections.abc import Iterator

import regex

from ble_torch.messages import InputError
from ble_torch.termbases.cells import terms_in
from ble_torch.termbases.concepts import TARGET, Concept, Termbase
from ble_torch.text.files import StrPath

_DICT_CC = re.compile(r"\s*# ([A-Z]{2})-([A-Z]{2}) vocabulary database")
_CEDICT_ENTRY = r"(\S+) (\S+) \[\[?[^]\n]*\]\]? (?:\{[^}\n]*\} )?/(.*)/"
_CEDICT = re.compile(rf"(?:#.*\n|\s)*+{_CEDICT_ENTRY}")
# Measure words, cross-references and pronunciations.
_NOT_A_SENSE = regex.compile(r"\p{Han}|\[|^(?:CL:|surname )")


def parse_word_list(path: StrPath, text: str) -> Termbase | None:
    """None if the text is neither."""
    text = text.removeprefix("\ufeff")
    if header := _DICT_CC.match(text):
        tags = [code.lower() for code in header.groups()]
        return Termbase(dict(zip(tags, tags)), _dict_cc(text, tags))
    if first := _CEDICT.match(text):
        # CFDICT and HanDeDict have the same form, in other languages.
        about = f"{path} {first[0]}".lower()
        key = "en" if "cedict" in about and not re.search("cfdict|handedict", about) else TARGET
        labels = {
            "zh-Hans": "zh-Hans",
            "zh-Hant": "zh-Hant",
            key: "en" if key == "en" else "senses",
        }
        return Termbase(labels, _cedict(path, text, key))
    return None


def _dict_cc(text: str, tags: list[str]) -> Iterator[Concept]:
    for _, line in _entries(text):
        cells = re.sub(r"<[^<>\t]*>", "", html.unescape(line)).split("\t")
        prefix = "to " if "verb" in "".join(cells[2:3]).split() else ""
        yield {
            tag: [term.removeprefix(prefix) for term in terms_in(" ".join(cell.split()))]
            for tag, cell in zip(tags, cells)
        }


def _cedict(path: StrPath, text: str, key: str) -> Iterator[Concept]:
    for number, line in _entries(text):
        if not (entry := re.match(_CEDICT_ENTRY, line)):
            raise InputError(f"{path}, line {number}: not an entry of CEDICT")
        traditional, simplified, senses = entry.groups()
        terms = [
            term.removeprefix("to ")
            for sense in senses.split("/")
            if not _NOT_A_SENSE.search(re.sub(r"\([^()]*\)", "", sense))
            for term in terms_in(sense.strip())
            if not term.startswith("(")  # a note alone
        ]
        yield {"zh-Hans": [simplified], "zh-Hant": [traditional], key: terms}


def _entries(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.strip(" ")
