"""The text of a PDF as it is read: paragraphs run on past notes and running heads."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ble_torch.messages import InputError, log, optional
from ble_torch.text.inline import RAISE, running_text
from ble_torch.text.kinds import Unread
from ble_torch.text.pdf_lines import Line, is_picture, page_lines
from ble_torch.text.wrapping import NEW_ITEM, joint, mend_words

# Lengths are in ems: multiples of the size of the type.
MARGIN_GAP = 1.6  # between a running head and the text, at least
MARGIN_ROWS = 3  # in a running head, at most
NEAR_PAGES = 4  # a running head comes back within so many pages
MIN_COLUMN = 10  # narrower lines are a list or a table
MAX_LEADING = 2.5  # between the lines of a double-spaced paragraph
LONGEST_WORD = 7  # the most that a line falls short of its column, unless it ends a paragraph
STAMP = 200  # characters that a library or a scanner prints on a scanned page

_NUMBER = re.compile(r"\d+|\b[ivxl]+\b")
_OUTER_NUMBER = re.compile(r"^\d{1,5}(?= )|(?<= )\d{1,5}$")
_PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|seite|p[aá]gina) )?#(?: ?(?:/|of|sur|von|de) ?#)?\W*")
_SENTENCE_END = re.compile(r"[.!?:。！？][\W\d]*$")


def pdf_text(data: bytes, name: str) -> str:
    """A paragraph a line."""
    pdfium = optional("pypdfium2", "documents", f"{name}: reading PDF")
    pages, scanned = [], 0
    try:
        document = pdfium.PdfDocument(data)
        for page in document:
            lines = page_lines(page)
            scanned += sum(len(line.text) for line in lines) < STAMP and is_picture(page)
            pages.append(lines)
            page.close()
        document.close()
    except pdfium.PdfiumError as error:
        raise InputError(f"{name}: {error}") from None
    body = list(_without_margins(pages))
    if not any(body):
        raise Unread(name, "scanned")
    if scanned > len(pages) / 4:  # fewer are a cover and some plates
        log.warning(f"{name}: {scanned} of {len(pages)} pages are pictures; run OCR to read them")
    return mend_words(running_text("\n".join(_paragraphs(body))))


def _without_margins(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """A running head stands apart at a page's edge, and comes back there on a page nearby."""
    sizes = Counter(line.size for lines in pages for line in lines)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    margins = [_margin(lines, 1) + _margin(lines, -1) for lines in pages]
    marks = [
        {line: _marks(line, number, body_size) for line in margin}
        for number, margin in enumerate(margins)
    ]
    for number, lines in enumerate(pages):
        nearby = defaultdict(list)
        for other in marks[max(0, number - NEAR_PAGES) : number + NEAR_PAGES + 1]:
            for line, found in other.items() if other is not marks[number] else ():
                for mark in found:
                    nearby[mark].append(line.y)
        heads = {
            line
            for line, found in marks[number].items()
            if _PAGE_NUMBER.fullmatch(_NUMBER.sub("#", line.text))
            or any(abs(y - line.y) < line.size / 2 for mark in found for y in nearby[mark])
        }
        yield [line for line in lines if line not in heads]


def _margin(lines: list[Line], side: int) -> list[Line]:
    """The outermost lines at the top (1) or the bottom (-1), as far as a gap sets them apart."""
    inward = sorted(lines, key=lambda line: -side * line.y)
    rows = end = 0
    for index, (outer, inner) in enumerate(pairwise(inward), 1):
        gap = abs(outer.y - inner.y) / min(outer.size, inner.size)
        rows += gap > 0.5
        if rows > MARGIN_ROWS:
            break
        if gap > MARGIN_GAP:
            end = index
    return inward[:end]


def _marks(line: Line, page: int, body_size: float) -> list[str | int]:
    """What a running head shares with the others: its words, or a number that counts pages."""
    marks: list[str | int] = [_NUMBER.sub("", line.text).strip()]
    heading_or_note = line.size > 1.1 * body_size or line.text[-1] == "." or RAISE in line.text
    if not heading_or_note:
        marks += [int(number) - page for number in _OUTER_NUMBER.findall(line.text)]
    return marks


def _paragraphs(pages: list[list[Line]]) -> Iterator[str]:
    """Each size of type is a flow of its own, so a footnote or a caption cuts no sentence."""
    paragraphs: list[list[Line]] = []
    flows: dict[float, list[Line]] = {}
    for lines in pages:
        widths = sorted(line.width for line in lines)
        for index, line in enumerate(lines):
            flow = flows.get(line.size, [])
            adjacent = bool(flow) and index > 0 and lines[index - 1] is flow[-1]
            if flow and _continues(flow, line, adjacent, widths[len(widths) // 2]):
                flow.append(line)
            else:
                flows[line.size] = [line]
                paragraphs.append(flows[line.size])
    for first, *rest in paragraphs:
        pieces = [first.text]
        for line in rest:
            broken = re.search(r"[^\W\d][-‐\u00ad]$", pieces[-1][-2:]) and line.text[0].isalpha()
            pieces += "\n" if broken else joint(pieces[-1], line.text), line.text
        yield "".join(pieces)


def _continues(paragraph: list[Line], line: Line, adjacent: bool, usual_width: float) -> bool:
    last = paragraph[-1]
    if NEW_ITEM.match(line.text):
        return False
    if last.text[-1] in "-‐\u00ad" and line.text[0].islower():
        return True
    column = max(other.width for other in (*paragraph[-2:], line))
    shortfall = (column - last.width) / last.size
    if last.width < MIN_COLUMN * last.size or shortfall > LONGEST_WORD:
        return False
    if adjacent and last.y > line.y:  # the next line down, unless there is extra space above it
        leading = paragraph[-2].y - last.y if len(paragraph) > 1 else 0
        if last.y - line.y < (1.15 * leading if leading > 0 else MAX_LEADING * last.size):
            return True
    # Past a gap, a figure or the end of a column, only a full line of prose runs on.
    if usual_width - last.width > LONGEST_WORD * last.size or _SENTENCE_END.search(last.text[-20:]):
        return False
    return len(paragraph) > 1 or (line.text[0].isalpha() and not line.text[0].isupper())
