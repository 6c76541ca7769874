"""What each script needs before its words can be compared: normal forms, case, marks and spaces."""

import re
import unicodedata

import regex

# Follows a word that a tagger calls a content word, though it is spelled like a function word.
CONTENT_MARK = "\u2063"

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_KATAKANA = r"[\p{Katakana}ー]"
_LETTERS = r"[\p{L}\p{M}\p{N}\u200c]"
_WORD = rf"[{_LETTERS}--{_UNSPACED}--{_KATAKANA}]+"
_JOINT = r"""
    ['·&-]
    | (?<=\d) [.,] (?=\d)                                  # 802.11, 1,2-dichloroethane
    | (?<=(?<![\w/])\p{L}{1,3}) / (?=\p{L}{1,3}(?![\w/]))  # km/h, TCP/IP
    | (?<=\p{Hebrew}) " (?=\p{Hebrew})                     # in its acronyms
"""
_SIGN = r"""
    (?<=\p{L}\d+|\b\p{L}{1,3}|\p{Lu}) (?:\+\+\d*|[+\#]) (?![a-zA-Z\d])  # C++, C#, HER2+
    | (?<=\p{L}\d+) - (?!\w)                                            # HER2-
"""
_FORM = regex.compile(
    rf"(?<!\S)\w++{CONTENT_MARK}|{_WORD}(?:(?:{_JOINT}){_WORD})*(?:{_SIGN})?"
    rf"|[{_LETTERS}&&{_UNSPACED}]+|{_KATAKANA}+|\S",
    regex.V1 | regex.VERBOSE,
)
_RUN = regex.compile(_UNSPACED)
_GAP = regex.compile(rf"(?V1)(?<=[{_UNSPACED}{_KATAKANA}]) | (?=[{_UNSPACED}{_KATAKANA}])")
_HIRAGANA = regex.compile(r"[\p{Hiragana}ー]+")
# A raised number is a note's after a word, but an exponent after a unit or a symbol: km², R².
_NOTES = regex.compile(
    r"[™℠®©]|(?<=\p{L}{4}|\p{L}[.,;:]|\p{Han})[⁰¹²³⁴-⁹]+(?:[,–-][⁰¹²³⁴-⁹]+)*(?![⁺⁻])"
)
_TYPOGRAPHY = str.maketrans("’ʼ׳״‐‑−\u200b", "'''\"--- ", "\u00ad\ufeff\u2060\u200d\u200e\u200f")
_ACCENTS = re.compile("[\u0300-\u036f]")
_OPTIONAL_MARKS = [
    0x0307,  # left of a Turkish İ in lower case
    *range(0x0591, 0x05BE),  # Hebrew points
    *(0x05BF, 0x05C1, 0x05C2, 0x05C7),
    *range(0x064B, 0x0653),  # Arabic vowels
    *(0x0640, 0x0670),
    ord(CONTENT_MARK),
]
_FOLDED = {ord("œ"): "oe", ord("æ"): "ae"} | dict.fromkeys(_OPTIONAL_MARKS, "")
_STRESS = re.compile("(?<=[а-яєії])[\u0300\u0301]")


def fold(text: str) -> str:
    """Lower case, without the ligatures and marks that writers use at will."""
    if text.isascii():
        return text.lower()
    text = text.lower().translate(_FOLDED)
    return text if text.isalpha() else _STRESS.sub("", text)


def unaccented(text: str) -> str:
    """Lower case, without accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))


def written(forms: list[str]) -> str:
    """Forms joined as they are in running text."""
    text = " ".join(forms).replace("' ", "'").replace(" '", "'")
    if text.isascii():
        return text
    return _GAP.sub("", text.replace(CONTENT_MARK, ""), concurrent=False)


def is_hiragana(word: str) -> bool:
    """Japanese keeps this script for particles and endings."""
    return "ぁ" <= word < "ァ" and bool(_HIRAGANA.fullmatch(word, concurrent=False))


def split(text: str, lang: str) -> list[str]:
    """The words and punctuation marks of a text, in Unicode's compatibility form."""
    if not text.isascii():
        text = _normalised(text)
    if not text.isascii() and max(text) >= "\u0e00":  # where the scripts without spaces start
        runs = _FORM.findall(text, concurrent=False)
        return [word for run in runs for word in _segment(run, lang)]
    if text.isalpha():
        return [text]
    if text[:-1].isalpha() and text[-1] in ",.;:?!)":  # the next most usual
        return [text[:-1], text[-1]]
    return _FORM.findall(text, concurrent=False)


def _normalised(text: str) -> str:
    if not text.isalpha():
        text = _NOTES.sub("", text, concurrent=False).replace("´", "'")
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    # NFKC takes apart a Thai and a Lao vowel that dictionaries have whole.
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _segment(run: str, lang: str) -> list[str]:
    """The words of a run without spaces, by a dictionary. Katakana never comes here, since
    ICU cuts the loan words that it lacks into syllables."""
    if len(run) == 1 or not _RUN.match(run, concurrent=False):
        return [run]
    # jieba knows many more words of simplified Chinese, and ICU more of traditional.
    if lang == "zh" and b"?" not in run.encode("gb2312", "replace"):
        import rjieba

        return rjieba.cut(run, hmm=False)  # its guesses at unknown words vary with their context
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))
