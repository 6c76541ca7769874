"""Undoes the line breaks of text that was laid out for a page."""

import re
from itertools import pairwise

import numpy as np

# It starts at the line feed and looks back, which is far quicker to search for.
_BREAK = re.compile(r"\n(?:(?<=[^\W\d][-‐\u00ad]\n)|(?<=[^\W\d][-‐\u00ad] \n))[ \t]*([^\W\d]\w*)")
_LAST_WORD = re.compile(r"\w+$")
_COMPOUND = re.compile(r"\b\w++-\w+")
_NEW_ITEM = re.compile(r"\s*([-•*–]\s|$)")


def unwrap(text: str) -> str:
    """Join words that a line end broke, and, if the text is wrapped, its lines."""
    width = _wrap_width(text[:20_000])
    text = _mend_words(text)
    if not width:
        return text
    lines = text.split("\n")
    ends = [
        " " if len(line) >= 0.7 * width and not _NEW_ITEM.match(following) else "\n"
        for line, following in pairwise(lines)
    ]
    return "".join(map(str.__add__, lines, [*ends, ""]))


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


def _mend_words(text: str) -> str:
    """`trai-/tement` becomes one word; `sous-/routine` keeps a hyphen that it has elsewhere."""
    *pieces, rest = _BREAK.split(text)
    compounds = set(_COMPOUND.findall(text.lower())) if pieces else set()
    mended: list[str] = []
    for before, tail in zip(pieces[::2], pieces[1::2]):
        before = before.rstrip()[:-1]
        head = "".join(_LAST_WORD.findall(before[-50:])) or mended[-1]
        keep = f"{head}-{tail}".lower() in compounds or tail[0].isupper() > head[-1].isupper()
        mended.append(before + "-" * keep + tail)
    return "".join(mended) + rest
