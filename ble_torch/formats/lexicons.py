"""Reads dictionaries, gold lists and term lists."""

import re
from collections.abc import Iterator

from ble_torch.core.lexicon import Lexicon
from ble_torch.formats import dictd, tbx
from ble_torch.formats.tables import Row, accepted, read_rows
from ble_torch.messages import InputError, log
from ble_torch.text.analyser import unaccented
from ble_torch.text.files import StrPath, extension

# Column titles, a line for each meaning. "terme, term" is a pair; "terme, traduction" is a header.
_TITLES = """
source src term terms terme termes word words mot mots headword begriff wort termino termine termo
target tgt trg cible translation translations traduction ubersetzung traduccion traduzione vertaling
fr fra fre french francais franzosisch frances francese frans
en eng english anglais englisch ingles inglese engels
de deu ger german allemand deutsch aleman tedesco duits
es spa spanish espagnol spanisch espanol spagnolo spaans
it ita italian italien italienisch italiano
pt por portuguese portugais portugiesisch portugues
nl nld dutch neerlandais niederlandisch nederlands
ru rus russian russe russisch
"""
_MEANINGS = {word: i for i, line in enumerate(_TITLES.strip().split("\n")) for word in line.split()}


def read_lexicon(path: StrPath, langs: tuple[str, str] | None = None) -> Lexicon:
    """Pairs from a table, TBX or dictd. `langs` picks among several languages' columns.

    A review sheet gives the pairs that were accepted; a ranking without marks, none.
    """
    kind = extension(path)
    if kind in (".tbx", ".xml"):
        pairs = tbx.read_pairs(path, langs)
    elif kind in dictd.EXTENSIONS:
        pairs = dictd.read_pairs(path)
    else:
        pairs = _table_pairs(path, langs)
    lexicon = Lexicon(pairs, str(path))
    if not lexicon:
        raise InputError(f"{path}: holds no pairs of terms")
    return lexicon


def read_terms(path: StrPath, langs: tuple[str, str] | None = None) -> list[str]:
    """One term a line, or the source column of a table."""
    if extension(path) in (".tbx", ".xml", *dictd.EXTENSIONS):
        return read_lexicon(path, langs).sources
    rows = read_rows(path)
    if any(sum(map(bool, row.cells)) > 1 for row in rows):
        _, (column, *_), rows = _layout(rows, langs)
    else:
        # "source" and "terme" may well be terms, so a lone title must stand out or be English.
        titled = rows and re.fullmatch(
            r"[Tt]erms?|TERMS?|Termes?|TERMES?|#.*|.*:", "".join(rows[0].cells)
        )
        column, rows = 0, [Row(line, ["".join(cells)]) for line, cells in rows[bool(titled) :]]
    terms = list(dict.fromkeys(filter(None, (_cell(row, column) for row in rows))))
    if not terms:
        raise InputError(f"{path}: holds no terms")
    return terms


def _table_pairs(path: StrPath, langs: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    rows = [row for row in read_rows(path) if not row.cells[0].startswith("# ")]
    spaced = all(len(row.cells) == 1 for row in rows)
    if spaced:
        rows = [_split(path, row) for row in rows]
    titles, (source, target, *_), rows = _layout(rows, langs)
    if "rank" in titles:
        marks = titles.index("accept") if "accept" in titles else len(titles)
        rows = [row for row in rows if accepted(path, row.line, _cell(row, marks))]
        if not rows:
            raise InputError(f"{path}: is a ranking, and no row is marked under 'accept'")
    incomplete = []
    for row in rows:
        pair = _cell(row, source), _cell(row, target)
        if len(row.cells) == 1:
            pair = _cell(words := _split(path, row), 0), _cell(words, 1)
        if all(pair):
            yield pair
        else:
            incomplete.append(row.line)
    if incomplete and len(incomplete) < len(rows):
        log.warning(
            f"{path}: skipped {len(incomplete)} rows with one term, from line {incomplete[0]} on"
        )


def _split(path: StrPath, row: Row) -> Row:
    words = row.cells[0].split()
    if len(words) > 2:
        raise InputError(
            f"{path}, line {row.line}: cannot tell the two terms apart; put a tab between them"
        )
    return Row(row.line, words)


def _layout(
    rows: list[Row], langs: tuple[str, str] | None
) -> tuple[list[str], list[int], list[Row]]:
    """The column titles if there are any, the columns of terms, and the rows below the titles."""
    for index, row in enumerate(rows[: min(10, len(rows) // 2 + 2)]):
        titles = [unaccented(cell) for cell in row.cells]
        columns = {
            meaning: i
            for i, title in reversed(list(enumerate(titles)))
            for meaning in _meaning(title)
        }
        if len(columns) > 1:
            languages = [_MEANINGS.get(x, -1) for x in langs or ()]
            wanted = [0, 1] if 0 in columns and 1 in columns else languages
            named = [columns[meaning] for meaning in wanted if meaning in columns]
            return titles, named if len(named) == 2 else sorted(columns.values()), rows[index + 1 :]
    start = next((i for i, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    # Lines above the first full row are a title, unless they are plainly pairs.
    rows = [row for row in rows[:start] if row.cells[0].islower()] + rows[start:]
    width = max((len(row.cells) for row in rows[:1000]), default=0)
    lettered = [
        sum(any(map(str.isalpha, _cell(row, i))) for row in rows[:1000]) for i in range(width)
    ]
    columns = dict(enumerate(i for i, count in enumerate(lettered) if count > 0.2 * max(lettered)))
    return [], [*columns.values(), width, width], rows


def _meaning(title: str) -> list[int]:
    """What a title such as `Terme (FR)` or `target_term` names, if all of it is about that."""
    words = [word for word in re.split(r"[\W_]+", title) if word not in ("", "us", "gb")]
    known = words and all(word in _MEANINGS for word in words)
    return [max(_MEANINGS[word] for word in words)] if known else []


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""
