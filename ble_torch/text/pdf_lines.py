"""The lines on a PDF's page, with superscripts marked and loose accents put on their letters.

Asking PDFium where a character stands is slow, so that is done only for a few in each line.
"""

import ctypes
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from ble_torch.text.inline import LOWER, RAISE

_COMBINING = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
    )
)
_ACCENT = re.compile(f"[{''.join(_COMBINING)}]")
# PDFium marks a hyphen at a line's end with one of two characters, and no line break.
_LINE = re.compile(r"[^\s\x02\ufffe](?:[^\r\n\x02\ufffe]*[^\s\x02\ufffe])?[\x02\ufffe]?")
# Where a note mark may begin: a number or a last letter that touches a word.
_SUSPECT = re.compile(r"(?<=[^ \d])\d+|(?<=\w)[a-d]\b|(?<=\w)TM\b")
# TeX's bitmap fonts give the codes of their ligatures, not the letters.
_LIGATURES = str.maketrans("\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ")
_CAPITAL = re.compile("[A-Z]")
LONGEST_LINE = 150  # characters
MIN_SPACE = 0.15  # between words, in ems
MIN_RISE, MAX_RISE = 0.15, 0.7  # of a superscript above the baseline, in ems


class Line(NamedTuple):
    text: str
    y: float  # of the baseline, upwards
    width: float
    size: float


def page_lines(page: Any) -> list[Line]:
    glyphs = _Glyphs(page.get_textpage())
    glyphs.place_accents()
    return [glyphs.line(start, end) for start, end in glyphs.spans()]


def is_picture(page: Any) -> bool:
    """Whether images cover most of a page."""
    from pypdfium2 import raw

    area = 0.0
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        matrix = image.get_matrix()
        area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return bool(area > page.get_width() * page.get_height() / 2)


class _Glyphs:
    """A page's characters: `text` to search in, and `shown`, what is to be read for each."""

    def __init__(self, textpage: Any) -> None:
        from pypdfium2 import raw

        self.api, self.textpage, self.handle = raw, textpage, textpage.raw
        self.x, self.y, self.matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        count = textpage.count_chars()
        text = textpage.get_text_range(0, count)
        if len(text) != count:  # it left out characters that have no Unicode value
            codes = (raw.FPDFText_GetUnicode(self.handle, index) for index in range(count))
            text = "".join(
                chr(c) if 0 < c < 0xD800 or 0xDFFF < c < 0x110000 else " " for c in codes
            )
        self.text: str = re.sub("[\x1b-\x1f]", lambda code: code[0].translate(_LIGATURES), text)
        self.shown = list(self.text)
        self.numbers: Sequence[int] = range(count)  # PDFium's own, of each character

    def origin(self, index: int) -> tuple[float, float]:
        self.api.FPDFText_GetCharOrigin(self.handle, self.numbers[index], self.x, self.y)
        return self.x.value, self.y.value

    def size(self, index: int) -> float:
        self.api.FPDFText_GetMatrix(self.handle, self.numbers[index], self.matrix)
        scale = math.hypot(self.matrix.c, self.matrix.d)
        return float(self.api.FPDFText_GetFontSize(self.handle, self.numbers[index]) * scale) or 1.0

    def spans(self) -> list[tuple[int, int]]:
        """Where each line starts and ends. PDFium also breaks lines around raised or low text."""
        spans: list[tuple[int, int]] = []
        for match in _LINE.finditer(self.text):
            start, end = match.span()
            if spans and self._side_by_side(last := spans[-1][1] - 1, start):
                self.shown[last + 1 : start] = [""] * (start - last - 1)
                if " " in self.text[last:start] or self._apart(last, start):
                    self.shown[last] += " "
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def line(self, start: int, end: int) -> Line:
        middle = (start + end) // 2
        middle += self.text[middle].isspace()
        (left, first_y), (right, _) = self.origin(start), self.origin(end - 1)
        y = self.origin(middle)[1]
        sizes = sorted(map(self.size, (start, middle, end - 1)))
        marked = start
        if self.text[start].isdigit() and MIN_RISE < (first_y - y) / sizes[2] < MAX_RISE:
            marked = self._mark_raised(start, end)
        for suspect in _SUSPECT.finditer(self.text, start + 1, end):
            for index in range(max(marked, suspect.start()), suspect.end()):
                if index > marked and self._rises(index):
                    marked = self._mark_raised(index, end)
        text = re.sub("[\x02\ufffe]", "-", "".join(self.shown[start:end])).strip() or " "
        return Line(text, y, abs(right - left), max(1, round(sizes[1])))

    def place_accents(self) -> None:
        """TeX prints é as an e and an accent, in either order; their overlap tells them apart."""
        gone: set[int] = set()
        for accent in _ACCENT.finditer(self.text):
            at = accent.start()
            if (index := self._letter_under(at)) is None:
                continue
            base = self.shown[index].replace("ı", "i")
            self.shown[index] = unicodedata.normalize("NFC", base + _COMBINING[accent[0]])
            gone.add(at)
            if abs(index - at) > 1:  # PDFium makes up spaces around an accent that it misplaces
                last = len(self.text[:at].rstrip(" " + "".join(_COMBINING))) - 1
                first = len(self.text) - len(self.text[at + 1 :].lstrip(" "))
                gone.update(i for i in range(last + 1, first) if self.text[i] == " ")
                if last >= 0 and first < len(self.text) and self._apart(last, first):
                    gone.remove(at)
                    self.shown[at] = " "
        if gone or self.shown != list(self.text):
            self.numbers = [number for number in self.numbers if number not in gone]
            self.shown = [self.shown[number] for number in self.numbers]
            self.text = "".join(character[0] for character in self.shown)

    def _letter_under(self, accent: int) -> int | None:
        left, bottom, right, _ = self.textpage.get_charbox(accent)
        # The accent of a capital is set higher, and PDFium gives it after the rest of the line.
        capitals = _CAPITAL.finditer(self.text, max(0, accent - LONGEST_LINE), accent)
        neighbours = (accent + step for step in (1, -1, 2, -2, -3, -4))
        for index in (*neighbours, *(capital.start() for capital in capitals)):
            letter = self.text[index : index + 1] if index >= 0 else ""
            if letter.isalpha() and letter not in _COMBINING:
                box = self.textpage.get_charbox(index)
                near = abs(bottom - box[1]) < 2 * (box[3] - box[1])
                if near and box[0] < (left + right) / 2 < box[2]:
                    return index
        return None

    def _side_by_side(self, last: int, first: int) -> bool:
        (x, y), (next_x, next_y) = self.origin(last), self.origin(first)
        if not -20 < next_x - x < 60:  # points; most lines start far to the left
            return False
        size = max(self.size(last), self.size(first))
        return abs(next_y - y) < MAX_RISE * size and -size < next_x - x < 2 * size

    def _apart(self, last: int, first: int) -> bool:
        left, right = (
            self.textpage.get_charbox(self.numbers[i], loose=True) for i in (last, first)
        )
        return bool(right[0] - left[2] > MIN_SPACE * self.size(first))

    def _rises(self, index: int) -> bool:
        before = index - 1
        while before and self.text[before] in "\r\n":
            before -= 1
        (x, y), (next_x, next_y) = self.origin(before), self.origin(index)
        if next_y <= y or next_x <= x:
            return False
        size = self.size(before)
        return MIN_RISE < (next_y - y) / size < MAX_RISE and self.size(index) < 0.9 * size

    def _mark_raised(self, start: int, end: int) -> int:
        """Marks the run of characters at one height, and gives its last index."""
        y, last = self.origin(start)[1], start
        for index in range(start + 1, end):
            if not self.text[index].isspace():
                if abs(self.origin(index)[1] - y) > 0.5:
                    break
                last = index
        self.shown[start] = RAISE + self.shown[start]
        self.shown[last] += LOWER
        return last
