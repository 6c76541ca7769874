"""Undoes the line breaks of text that was laid out for a page."""

import re
from itertools import pairwise

import numpy as np

# It starts at the line feed and looks back, which is far quicker to search for.
_BREAK = re.compile(r"\n(?:(?<=[^\W\d][-‐\u00ad]\n)|(?<=[^\W\d][-‐\u00ad] \n))[ \t]*([^\W\d]\w*)")
_LAST_WORD = re.compile(r"\w+$")
_PUNCTUATION = ".,;:!?()[]«»“”„\"'*"
MIN_EVIDENCE = 1  # one compound among the broken words may be chance
NEW_ITEM = re.compile(r"\s*([-•*–—]\s|$)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]{2}")  # Thai to Han


def unwrap(text: str) -> str:
    """Join words that a line end broke, and, if the text is wrapped, its lines."""
    width = _wrap_width(text[:20_000])
    text = mend_words(text)
    if not width:
        return text
    lines = text.split("\n")
    ends = [
        joint(line, following)
        if len(line) >= 0.7 * width and not NEW_ITEM.match(following)
        else "\n"
        for line, following in pairwise(lines)
    ]
    return "".join(map(str.__add__, lines, [*ends, ""]))


def joint(line: str, following: str) -> str:
    """What a line break stood for: a space, or nothing in a script that has no spaces."""
    return "" if line[-1:] >= "\u0e00" and _UNSPACED.match(line[-1] + following[:1]) else " "


def _wrap_width(sample: str) -> float:
    """The width at which a text is wrapped, or 0 if its lines are sentences or paragraphs."""
    lines = [line.rstrip() for line in sample.split("\n")]
    lengths = np.array([len(line) for line in lines])
    if not lengths.any() or not re.search(r"[.!?]\s", sample + "\n"):
        return 0
    width = np.percentile(lengths[lengths > 0], 90, method="higher")
    full = [line for line in lines if len(line) >= 0.8 * width]
    open_ended = sum(line[-1] not in '.!?:"”»)' for line in full)
    wrapped = len(full) >= 0.35 * np.count_nonzero(lengths) and open_ended >= 0.4 * len(full)
    return float(width) if wrapped and (30 if len(full) > 2 else 60) <= width <= 160 else 0


def mend_words(text: str) -> str:
    """`trai-/tement` becomes one word; `sous-/routine` keeps a hyphen that it has elsewhere.

    A word that stands nowhere else goes as most of the others went, since many programs break
    a line only at a hyphen that was there already.
    """
    *pieces, rest = _BREAK.split(text)
    if not pieces:
        return text
    befores, tails = [before.rstrip()[:-1] for before in pieces[::2]], pieces[1::2]
    heads = [
        "".join(_LAST_WORD.findall(before[-50:])) or previous
        for before, previous in zip(befores, ["", *tails])
    ]
    words = {word.strip(_PUNCTUATION).rpartition("'")[2] for word in set(_plain(text).split())}
    links = {link for word in words if "-" in word for link in pairwise(word.split("-"))}
    hyphenated = [(head.lower(), tail.lower()) in links for head, tail in zip(heads, tails)]
    solid = [(head + tail).lower() in words for head, tail in zip(heads, tails)]
    usually_hyphenated = sum(hyphenated) > sum(solid) + MIN_EVIDENCE
    mended = []
    for before, head, tail, has_hyphen, has_none in zip(befores, heads, tails, hyphenated, solid):
        name = tail[0].isupper() > head[-1:].isupper()
        keep = has_hyphen or name or (usually_hyphenated and not has_none)
        mended.append(before + "-" * keep + tail)
    return "".join(mended) + rest


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
