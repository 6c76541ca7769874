"""Tells the language of a piece of text, with Compact Language Detector 2."""

import re
from functools import cache
from typing import NamedTuple

import pycld2

from ble_torch.text.tags import language_code

# What the detector often takes a paragraph of each language for. That then counts as the language.
_MISTAKEN_FOR = {
    "bg": "sr",
    "bs": "hr sr",
    "dz": "bo",
    "hr": "bs sr",
    "ia": "en",
    "id": "ms",
    "mk": "sr",
    "ms": "id",
    "nn": "no",
    "no": "nn",
    "sr": "bs hr",
    "xh": "zu",
    "zu": "xh",
}
_NOT_LANGUAGES = ("un", "xx", "xxx", "zzp")  # unknown, a bare script, and Pig Latin
# The detector refuses text with control characters, surrogates or non-characters.
_REFUSED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]"
)


class Identified(NamedTuple):
    language: str | None  # the main one; None if the detector is unsure
    declared_share: float  # of the text that is in the declared language
    letters: int  # in bytes
    score: float  # how typical of its language the text is: about 1,000 for prose


def identify(text: str | bytes, declared: str, guess: bool = False) -> Identified:
    """The language of a text, and how much of it is in the `declared` one. With `guess`, even a
    few words get a language."""
    try:
        found = pycld2.detect(text, isPlainText=True, bestEffort=guess)
    except (pycld2.error, ValueError):
        clean = _REFUSED.sub(" ", text.decode() if isinstance(text, bytes) else text)
        found = pycld2.detect(clean, isPlainText=True, bestEffort=guess)
    reliable, letters, languages = found
    _, main, _, score = languages[0]
    percent = sum(percent for _, code, percent, _ in languages if _may_be(code, declared))
    known = reliable and main.partition("-")[0] not in _NOT_LANGUAGES
    return Identified(main if known else None, percent / 100, letters, score)


def is_identifiable(lang: str) -> bool:
    """Whether the detector knows a language."""
    codes = [code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES]
    return lang != "und" and (lang in codes or any(same_language(code, lang) for code in codes))


@cache
def same_language(a: str, b: str) -> bool:
    """Whether two tags name one language."""
    if a == b or "un" in (a, b):  # the usual cases need no tables of tags
        return a == b
    return (language_code(a) or a) == (language_code(b) or b)


@cache
def _may_be(found: str, declared: str) -> bool:
    return same_language(found, declared) or any(
        found in others.split() and same_language(lang, declared)
        for lang, others in _MISTAKEN_FOR.items()
    )
