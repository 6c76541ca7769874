"""Finds a table's header and its columns of terms, and reads its rows as concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import compress

from ble_torch.messages import InputError
from ble_torch.termbases.cells import lists_with_commas, terms_in
from ble_torch.termbases.concepts import SOURCE, TARGET, UNKNOWN, UNNAMED, Concept, Termbase
from ble_torch.termbases.tables import Row, Table, accepted
from ble_torch.termbases.titles import ID, REJECTED, STATUS, Title, language_tag, parse_title
from ble_torch.text.tags import language_code

HEADER_ROWS = 20  # a header is looked for this far down
SAMPLE_RUNS, SAMPLE_RUN = 20, 100  # a column's content is judged from some runs of rows
MAX_LANGUAGES = 200  # a column with more distinct values is not one of languages
# "source" and "terme" may well be terms, so a lone title must stand out or be English.
_LONE_TITLE = re.compile(r"[Tt]erms?|TERMS?|Termes?|TERMES?|#.*|.*:")


def find_header(rows: list[Row], asked: Collection[str]) -> int | None:
    """The index of the row of column titles. `terme, term` is a pair, `terme, traduction` is a
    header, and below a pair even that is a pair."""
    above: list[Row] = []  # what may be pairs
    for index, row in enumerate(rows[:HEADER_ROWS]):
        filled = [cell for cell in row.cells if cell]
        if len(filled) < 2 or filled[0].endswith(":"):
            continue
        titles = _titles(row.cells, asked)
        for i in (i for i, title in enumerate(titles) if title.tag and len(filled) > 2):
            column = [
                cell for other in rows[index : index + HEADER_ROWS] if (cell := other.cell(i))
            ]
            if _holds_languages(column, asked):  # DeepL's rows end in FR, EN
                titles[i] = Title()
        languages = {title.tag for title in titles if title.tag and not title.loose}
        if _is_header(row.cells, titles, asked):
            set_apart = row.line - rows[index - 1].line > 1 and any(
                below.line == row.line + 1 for below in rows[index + 1 : index + 2]
            )
            as_wide = [other for other in above if sum(map(bool, other.cells)) >= len(filled)]
            if set_apart or not as_wide or len(languages) > 1:
                return index
        if filled[0].islower() and filled[1].islower():  # plainly a pair, not "Client, ACME"
            return None
        above.append(row)
    return None


def read_list(table: Table, asked: Collection[str]) -> Termbase:
    """A table with a term in each row and nothing else, maybe under a title."""
    first, *terms = ("".join(row.cells) for row in table.rows)
    title = parse_title(first, asked)
    names_language = title.tag and not title.loose and not first.islower()
    if names_language and (title.role or language_code(title.tag) in asked):
        return Termbase({title.tag: f"'{first}'"}, [{title.tag: [term]} for term in terms])
    if not _LONE_TITLE.fullmatch(first):
        terms.insert(0, first)
    return Termbase({SOURCE: "one column"}, [{SOURCE: [term]} for term in terms])


def read_table(table: Table, header: list[str], asked: Collection[str]) -> Termbase:
    """The rows below a header, which is empty if there is none."""
    starts = range(0, len(table.rows), max(SAMPLE_RUN, len(table.rows) // SAMPLE_RUNS))
    sample = [row for start in starts for row in table.rows[start : start + SAMPLE_RUN]]
    width = max([len(header), *(len(row.cells) for row in sample)])
    values: list[list[str]] = [[] for _ in range(width)]  # of each column, without the empty
    for row in sample:
        for i in compress(range(width), row.cells):
            values[i].append(row.cells[i])
    titles = _titles(header, asked) + [Title()] * (width - len(header))
    lettered = [sum(any(map(str.isalpha, cell)) for cell in column) for column in values]
    enough = 0.2 * max(lettered, default=0)
    worded = [i for i, count in enumerate(lettered) if count > enough]

    columns = {i: title.tag for i, title in enumerate(titles) if title.tag}
    tagged = []  # columns that give each row's languages
    if len(set(columns.values())) < 2:
        tagged = [i for i in worded if width > 2 and _holds_languages(values[i], asked)]
        untitled = [i for i in worded if i not in tagged and not titles[i].role]
        columns = _unnamed_columns(titles, untitled, values)
    language = cache(lambda cell: language_tag(cell, asked))
    if len(tagged) == 1 and len(set(values[tagged[0]])) > 1:
        has_target = any(title.role == TARGET for title in titles)
        if columns and not has_target and (header or len(columns) == 1):
            return _term_per_row(table, titles, next(iter(columns)), tagged[0], language)

    names = [cell.lower() for cell in header]
    is_ranking = {"source", "target"} <= set(names) and bool({"rank", "accept"} & set(names))
    split = _whole if is_ranking else _splitter(names, [values[i] for i in columns])
    concepts = _concepts(table, columns, titles, split)
    if is_ranking:
        concepts = _reviewed(table, concepts, names)
    if len(tagged) == 2 and list(columns.values()) == list(UNNAMED):
        usual = [Counter(values[i]).most_common(1)[0][0] for i in tagged]
        if language(usual[0]) != language(usual[1]):
            named = [
                {
                    language(row.cell(i) or default) or UNKNOWN: concept.get(key, [])
                    for i, default, key in zip(tagged, usual, UNNAMED)
                }
                for row, concept in zip(table.rows, concepts)
            ]
            return Termbase.of(named)._replace(ranking=is_ranking)
    labels: dict[str, str] = {}
    for i, key in columns.items():
        labels.setdefault(key, f"'{header[i]}'" if any(header[i : i + 1]) else f"column {i + 1}")
    return Termbase(labels, concepts, ranking=is_ranking)


def _titles(cells: list[str], asked: Collection[str]) -> list[Title]:
    titles = [parse_title(cell, asked) for cell in cells]
    # Beside "French", "French gender" holds no terms.
    exact = {language_code(title.tag) for title in titles if title.tag and not title.loose}
    for i, title in enumerate(titles):
        if title.loose and language_code(title.tag) in exact:
            titles[i] = Title()
        elif title.role == ID and cells[i].lower() in set(asked) - exact:  # Indonesian, Norwegian
            titles[i] = Title("", cells[i].lower())
    return titles


def _is_header(cells: list[str], titles: list[Title], asked: Collection[str]) -> bool:
    """Whether the cells name a column of terms and something else. A pair says one thing twice."""
    filled = [(cell, title) for cell, title in zip(cells, titles) if cell]
    tags = {title.tag.lower() for _, title in filled if title.tag}
    roles = {title.role for _, title in filled if title.role and not title.tag}
    languages = set(map(language_code, tags))
    if len(filled) == 2 and not languages <= set(asked):
        (first, a), (second, b) = filled
        is_phrase = a.loose or b.loose or any(" " in c and c.islower() for c in (first, second))
        unlike_codes = {len(first), len(second)} == {2, 3}  # "est, is"
        if is_phrase or unlike_codes:
            return False
    meanings = len(tags if all("-" in tag for tag in tags) else languages) + len(roles)
    return meanings > 1 and bool(tags or roles & set(UNNAMED))


def _unnamed_columns(
    titles: list[Title], untitled: list[int], values: list[list[str]]
) -> dict[int, str]:
    """The key of each column of terms, in a table that does not name two languages."""
    roles = [title.role if not title.tag else "" for title in titles]
    by_role = {roles.index(role): role for role in UNNAMED if role in roles}
    by_tag = {i: title.tag for i, title in enumerate(titles) if title.tag}
    if len(by_role) == 2:
        return by_role
    if by_tag:
        return dict(sorted((by_role | by_tag).items()))
    varied = [i for i in untitled if not _is_category(values[i], 4)]
    spare = iter(varied if len(varied) + len(by_role) > 1 else untitled)
    found = {role: roles.index(role) if role in roles else next(spare, None) for role in UNNAMED}
    return {i: role for role, i in found.items() if i is not None}


def _is_category(values: list[str], repeats: int) -> bool:
    """Whether a column repeats a few values, as one of domains or word classes does."""
    return len(values) >= repeats * len(set(values))


def _holds_languages(values: list[str], asked: Collection[str]) -> bool:
    counts = Counter(values)
    if len(counts) > MAX_LANGUAGES:
        return False
    return sum(n for value, n in counts.items() if language_tag(value, asked)) > 0.6 * len(values)


def _splitter(names: list[str], columns: list[list[str]]) -> Callable[[str], list[str]]:
    """How to get a cell's terms, from the column titles and a sample of the columns of terms."""
    if "term_info" in names:
        return _memoq_term
    if sum(not _is_category(cells, 20) for cells in columns) < 2:
        return _whole  # a list of terms with their classes, which is no glossary
    return terms_in if lists_with_commas(columns) else lambda cell: terms_in(cell, False)


def _whole(cell: str) -> list[str]:
    return [cell] if cell else []


def _memoq_term(cell: str) -> list[str]:
    """Without the marks for where its stem ends."""
    return _whole(re.sub(r"[|*]", "", cell))


def _concepts(
    table: Table, columns: dict[int, str], titles: list[Title], split: Callable[[str], list[str]]
) -> Iterator[Concept]:
    """One for each row. A status speaks of the nearest term to its left, or else of the row."""
    statuses = [i for i, title in enumerate(titles) if title.role == STATUS]
    judged = {i: max((c for c in columns if c < i), default=None) for i in statuses}
    width, keys = max([*columns, *statuses], default=0) + 1, list(columns.items())
    for _, cells in table.rows:
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        kept = keys
        if judged and (rejected := {judged[i] for i in judged if REJECTED.search(cells[i])}):
            kept = [(i, key) for i, key in keys if not rejected & {i, None}]
        concept: dict[str, list[str]] = {}
        for i, key in kept:
            terms = [cells[i]] if cells[i].isalpha() else split(cells[i])  # most are one word
            concept[key] = concept[key] + terms if key in concept else terms
        yield concept


def _reviewed(table: Table, concepts: Iterator[Concept], names: list[str]) -> Iterator[Concept]:
    for row, concept in zip(table.rows, concepts):
        mark = row.cell(names.index("accept")) if "accept" in names else ""
        yield concept if accepted(table.name, row.line, mark) else {**concept, TARGET: []}


def _term_per_row(
    table: Table, titles: list[Title], term: int, tag: int, language: Callable[[str], str]
) -> Termbase:
    """A table such as IATE's, where the rows of one concept share a number."""
    others = [i for i in range(len(titles)) if i not in (term, tag)]
    number = next((i for i in others if titles[i].role == ID), others[0])
    concepts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, found in zip(table.rows, _concepts(table, {term: SOURCE}, titles, terms_in)):
        if not row.cell(number):
            raise InputError(f"{table.name}, line {row.line}: the entry has no number")
        if key := language(row.cell(tag)):
            concepts[row.cell(number)][key] += found.get(SOURCE, [])
    return Termbase.of(list(concepts.values()), ordered=False)
