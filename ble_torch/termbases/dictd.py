"""FreeDict's dictionaries in dictd form: an index, and the entries that it points into."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path

from ble_torch.messages import InputError
from ble_torch.termbases.concepts import UNNAMED, Termbase
from ble_torch.text.files import StrPath, open_bytes, read_text
from ble_torch.text.tags import language_code

EXTENSIONS = (".index", ".dict", ".dz")
_NAME = re.compile(r"(?:freedict|fd)-([a-z]{3})-([a-z]{3})")
# Grammar, notes (which may hold one more), pronunciations, and the number of the next definition.
_ASIDE = re.compile(
    r"<[^<>]*>|\((?:[^()]|\([^()]*\))*\)|\([^)]*\)|\[[^]]*\]|\{[^{}]*\}|\s/[^/]+/|\s\d+\.$"
)
_SEPARATOR = re.compile(r";|,(?<!\d,(?=\d))")
# "2. ", or "II. <N>" with or without a first "1. "
_SENSE = re.compile(
    r"[IVX]+\.\s+<[^<>]*>(?:\s*\d+\.\s)?|[IVX]+\.\s+\d+\.\s|[IVX]+\. (?= )|\s*\d+\.\s"
)
# A compound or plural with a sense of its own: " 2. headlines  najważniejsze wydarzenia"
_SUBENTRY = re.compile(r"([^\s<\[(,][^<\[(,]*?)  +(\S.*)")
_REMARK = re.compile(r'\s+(?:see:|Synonyms?:|Note:|")')
_GLUED_NOTE = "Note: word usually written using kana alone"  # jpn-eng's sense follows at once
Entry = tuple[list[str], list[str]]


def read_termbase(path: StrPath) -> Termbase:
    """Either file of the dictionary may be named. FreeDict's names give the languages."""
    stem = re.sub(r"\.(index|dict|dict\.dz)$", "", str(path))
    named = _NAME.fullmatch(Path(stem).name)
    tags = [code for tag in named.groups() if (code := language_code(tag))] if named else []
    labels = dict(zip(tags, tags) if len(set(tags)) == 2 else zip(UNNAMED, ("headwords", "senses")))
    entries = (entry for text in _articles(stem) for entry in _entries(text))
    return Termbase(labels, (dict(zip(labels, entry)) for entry in entries if all(entry)))


def _articles(stem: str) -> Iterator[str]:
    plain = Path(f"{stem}.dict")
    with open_bytes(plain if plain.exists() else f"{stem}.dict.dz") as file:
        data = file.read()
    seen = set()  # an article is listed under each of its headwords
    for number, line in enumerate(read_text(f"{stem}.index").splitlines(), 1):
        try:
            word, *place = line.split("\t")
            start, size = map(_number, place[:2])
        except ValueError:
            raise InputError(f"{stem}.index, line {number}: not a dictd index") from None
        if not re.match("00-?database", word) and start not in seen:
            seen.add(start)
            yield data[start : start + size].decode(errors="replace")


def _entries(article: str) -> Iterator[Entry]:
    """Translations are on the numbered lines, or else the first; the rest explains them."""
    head, *lines = article.replace(_GLUED_NOTE, "").strip().split("\n")
    headwords = _terms(head)
    numbered = [(i, found) for i, line in enumerate(lines) if (found := _SENSE.match(line))]
    if not numbered:
        yield _sense(headwords, lines)
    for (i, found), end in zip(numbered, [i for i, _ in numbered[1:]] + [len(lines)]):
        text = lines[i][found.end() :]
        if found[0][0] in " IVX" and (own := _SUBENTRY.fullmatch(text)):
            yield _sense(_terms(own[1]), [_SENSE.sub("", own[2], count=1), *lines[i + 1 : end]])
        else:
            yield _sense(headwords, [text, *lines[i + 1 : end]])


def _sense(headwords: list[str], lines: list[str]) -> Entry:
    if len(lines) > 1 and lines[1].startswith(" - "):  # an idiom, then its translation
        return _terms(lines[0]), _terms(lines[1].removeprefix(" - "))
    found = (_terms(line) for line in lines if not _REMARK.match(line))
    return headwords, next(filter(None, found), [])


def _terms(text: str) -> list[str]:
    parts = _SEPARATOR.split(_ASIDE.sub("", text))
    return [term for part in parts if (term := " ".join(part.split()))]


def _number(digits: str) -> int:
    return int.from_bytes(base64.b64decode(digits.rjust(12, "A"), validate=True))
