"""Superscripts and notes inside a sentence: readers mark them, and `running_text` resolves them."""

import re

# Unicode's noncharacters, which are set aside for a program's own use.
RAISE, LOWER, OPEN_ASIDE, CLOSE_ASIDE = "\ufdd0\ufdd1\ufdd2\ufdd3"
_RAISED = re.compile(f"{RAISE}([^{RAISE}{LOWER}\n]*){LOWER}")
_ASIDE = re.compile(f"{OPEN_ASIDE}([^{OPEN_ASIDE}{CLOSE_ASIDE}]*){CLOSE_ASIDE}")
_MARKERS = re.compile(f"[{RAISE}-{CLOSE_ASIDE}]")

_NOTE_MARK = re.compile(r"\[.*\]|(?:[\W\d]|\b(?:[a-z]|[ivx]+|TM|SM|MC|MD)\b)*+")
_CONTEXT = 12  # characters on each side that tell what a superscript is
# Each is searched for in `before^superscript^after`.
_PART_OF_WORD = re.compile(
    r"""
      (?<![^\W\d]) (?:[kcdmµμn]?m|ft|yd|[a-zA-Zα-ω]) \^[234]\^       # m2, km3, R2
    | (?<![^\W\d]) [^\W\d]{1,3} \^[-−–]\d\^                          # min-1
    | \w \^\d?[-−–+](?:/[-−–+])?\^                                   # Ca2+, CD4+
    | (?:\b\d+|\b[IVXLC]+|\b[A-Za-z]) \^[a-z]\^                      # 2e, XIXe, no
    | [^\n\w] \^(?:\d{2,3}m?\^[A-Z][a-z]?|[123]\^He?)\b              # 18F, 99mTc
    """,
    re.VERBOSE,
)
_SPACED_LETTER = re.compile(r"(?=[\0-\u0dff])\w")  # scripts from Thai on may do without spaces


def raised(text: str) -> str:
    return f"{RAISE}{text}{LOWER}" if text else ""


def aside(text: str) -> str:
    """A footnote or a text box, which must not cut the sentence that it is anchored in."""
    return f"{OPEN_ASIDE}{text}{CLOSE_ASIDE}"


def running_text(text: str) -> str:
    """The text without note marks, and with its asides after it."""
    asides = []
    while len(pieces := _ASIDE.split(text)) > 1:
        text = "".join(pieces[::2])
        asides += pieces[1::2]
    text = "\n".join([text, *asides]).replace(LOWER + RAISE, "")
    return _MARKERS.sub("", _RAISED.sub(_superscript, text))


def _superscript(match: re.Match[str]) -> str:
    mark = match[1].strip()
    before = match.string[max(0, match.start() - _CONTEXT) : match.start()]
    after = match.string[match.end() : match.end() + _CONTEXT]
    if re.search(r"(?<![\w.])10$", before) and re.fullmatch(r"[-−–]?\d+", mark):
        return "^" + match[1]
    context = "^".join(text.replace("^", " ") for text in (before, mark, after))
    if not _NOTE_MARK.fullmatch(mark) or _PART_OF_WORD.search(context):
        return match[1]
    return " " if mark != match[1] or _SPACED_LETTER.match(after) else ""
