"""The terms in a glossary's cell, which may hold synonyms and notes too."""

import re

import regex

_MARKED = re.compile(r"[,;|/(\[{.，；、（【]").search
_BRACKETED = r"(?<group>\((?:[^()]++|(?&group))*+\))|\[[^\[\]]*+\]"
# Brackets that touch a word belong to it, as in poly(vinyl chloride) and (S)-ibuprofen.
_NOTE = regex.compile(
    rf"""(?x)
    (?<![^\s,;|\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Hangul}}])
      (?!\([IVX]+\))  # but iron (III) chloride
      (?:{_BRACKETED})(?![^\s,;|，；、])
    | (?<!\S)\{{[^{{}}]*+\}} | （[^（）]*+） | 【[^【】]*+】
    | \((?:\p{{Ll}}{{1,4}}\.\ ?)+\)  # moyeu(n.m.)
    | (?<=\p{{Ll}}{{3}})\((?:e?s|[nl]?e)\)(?!\w)  # an optional ending
    | (?<![^\s/])(?:etw|jd[mns]?|sth|sb|qc|qn|qch|qqn|qqch)\.(?:'s)?/?  # a verb's object
    """
)
_NOT_IN_BRACKETS = rf"(?:{_BRACKETED}|&#?\w+;)(*SKIP)(*FAIL)|"
_SEPARATOR = regex.compile(
    _NOT_IN_BRACKETS + r"[;|；]|(?<!\b[A-Za-z]{1,3}(?= / [A-Za-z]{1,2}\b)) / "  # but km / h
)
# Not the commas of 1,2-dichloroethane, N,N-dimethylamine, cis,cis-muconate or 1,5 MW.
_COMMA = regex.compile(
    _NOT_IN_BRACKETS + r"[，、]|(?<!\d(?=, \d)|\b\w(?=, \w-)), |(?<=\p{L}{3}),(?=\p{L}{3,}+(?!-))"
)
# What follows a comma in "health, safety and environment" or "diabetes, type 2" is no synonym.
_CONTINUES = re.compile(
    r"(?i)^(?:with|without|which|avec|sans|qui|mit|ohne|type|typ|tipo) |^(?:inc|ltd)\b"
    r"| (?:and|or|&|et|ou|und|oder|y|e|i|и) "
)
MAX_SYNONYM_WORDS = 6  # between commas; more make a clause
MIN_REPEATS, RARE_COMMAS = 0.05, 0.01  # shares of the cells
MAX_CELL = 1000  # characters; a longer cell is running text


def terms_in(cell: str, at_commas: bool = True) -> list[str]:
    """`blade, vane (of a fan)` holds two terms; `km/h` and `1,2-dichloroethane` hold one."""
    if not _MARKED(cell) or len(cell) > MAX_CELL:
        return [cell] if cell else []
    parts = _split(_SEPARATOR, " ".join(_NOTE.sub("", cell).split()))
    if at_commas:
        parts = [term for part in parts for term in _between_commas(part)]
    return parts or [cell]


def lists_with_commas(columns: list[list[str]]) -> bool:
    """Whether commas part synonyms in these cells. Where synonyms have rows of their own, a rare
    comma is a proverb's."""
    repeats = max(1 - len(set(cells)) / max(1, len(cells)) for cells in columns)
    with_comma = [bool(_COMMA.search(cell[:MAX_CELL])) for cells in columns for cell in cells]
    return repeats < MIN_REPEATS or sum(with_comma) > RARE_COMMAS * len(with_comma)


def _between_commas(text: str) -> list[str]:
    parts = _split(_COMMA, text)
    is_phrase = any(map(_CONTINUES.search, parts[1:])) or any(
        len(part.split()) > MAX_SYNONYM_WORDS for part in parts
    )
    return [text] if is_phrase else parts


def _split(separator: regex.Pattern[str], text: str) -> list[str]:
    # `split` also returns what the pattern's one group matched, at every odd place.
    return [term for part in separator.split(text)[::2] if (term := part.strip(" ,"))]
