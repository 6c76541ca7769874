"""Turns any table or termbase into the pairs, or the terms, of the languages asked for."""

import gc
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from operator import methodcaller
from typing import NamedTuple

from ble_torch.messages import InputError, log
from ble_torch.termbases import dictd, layouts, markup, workbooks
from ble_torch.termbases.concepts import UNKNOWN, UNNAMED, Concept, Langs, Termbase
from ble_torch.termbases.tables import Row, Table, parse_table, read_tables, without_total
from ble_torch.termbases.wordlists import parse_word_list
from ble_torch.text.files import StrPath, extension, read_text
from ble_torch.text.tags import language_code


class Pairs(NamedTuple):
    pairs: list[tuple[str, str]]
    langs: Langs  # as far as the file names them
    used: str  # the columns or languages, in words


class Terms(NamedTuple):
    name: str  # of the file
    terms: list[str]
    used: str


class _Choice(NamedTuple):
    termbase: Termbase
    keys: Sequence[list[str]]  # for each side that was wanted


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows form no cycles, and searching them for some takes as long as reading them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_pairs(path: StrPath, langs: Langs | None = None) -> Pairs:
    """A pair for each source synonym with each target synonym."""
    choices = _choose(path, langs, sides=2)
    pairs = []
    untranslated: list[str] = []
    for termbase, keys in choices:
        sources_of, targets_of = map(_terms_under, keys)
        for concept in termbase.concepts:
            sources, targets = sources_of(concept), targets_of(concept)
            for source in sources:
                for target in targets:
                    pairs.append((source, target))
            if not (sources and targets) and not termbase.ranking:
                in_one_language = sum(map(bool, concept.values())) == 1
                untranslated += (sources or targets)[:in_one_language]
    if not pairs and any(termbase.ranking for termbase, _ in choices):
        raise InputError(f"{path}: is a ranking, and no row is marked under 'accept'")
    if not pairs:
        raise InputError(f"{path}: holds no pairs of terms")
    if untranslated:
        log.warning(
            f"{path}: skipped {len(untranslated):,} entries with no translation, "
            f"such as '{untranslated[0]}'"
        )
    return Pairs(pairs, _named_langs(choices), _used(choices))


def read_term_list(path: StrPath, langs: Langs | None = None) -> Terms:
    """The source terms, whether or not they have a translation."""
    choices = _choose(path, langs, sides=1)
    terms = dict.fromkeys(
        term
        for termbase, (keys,) in choices
        for synonyms in map(_terms_under(keys), termbase.concepts)
        for term in synonyms
    )
    if not terms:
        raise InputError(f"{path}: holds no terms")
    return Terms(str(path), list(terms), _used(choices))


def read_terms(path: StrPath, langs: Langs | None = None) -> list[str]:
    """One term a line, or the source terms of a table or termbase."""
    return read_term_list(path, langs).terms


def _terms_under(keys: list[str]) -> Callable[[Concept], Sequence[str]]:
    if len(keys) == 1:
        return methodcaller("get", keys[0], ())
    return lambda concept: [term for key in keys for term in concept.get(key, ())]


def _choose(path: StrPath, langs: Langs | None, sides: int) -> list[_Choice]:
    """The parts of a file that have the languages, with the keys of the first `sides` of them."""
    asked = [code for lang in langs or () if (code := language_code(lang))]
    langs = langs if len(asked) == 2 else None
    termbases = _termbases(path, asked, maybe_list=sides == 1)
    named = [termbase for termbase in termbases if termbase.tags]
    present = ", ".join(dict.fromkeys(_label(base, tag) for base in named for tag in base.tags))
    if named and not langs:  # the first sheet decides for all
        if len(named[0].sides()) > 2:
            advice = f"{path}: has terms in {present}; name two with --langs"
            if not named[0].ordered:
                raise InputError(advice)
            log.warning(f"{advice}, or the first two are used")
        first = named[0].keys_for(None)
        langs = _named_langs([_Choice(named[0], first)]) if len(named) > 1 and all(first) else None
    choices = [_Choice(termbase, termbase.keys_for(langs)[:sides]) for termbase in termbases]
    choices = [choice for choice in choices if all(choice.keys)]
    if named and not any(choice.termbase.tags for choice in choices):
        wanted = " and ".join(langs[:sides]) if langs else "two languages"
        raise InputError(f"{path}: has terms in {present}, but they are needed in {wanted}")
    return choices


def _named_langs(choices: list[_Choice]) -> Langs:
    keys = next((keys for termbase, keys in choices if termbase.tags), choices[0].keys)
    source, target = (UNKNOWN if side[0] in UNNAMED else side[0] for side in keys)
    return source, target


def _label(termbase: Termbase, tag: str) -> str:
    label = termbase.labels[tag]
    return tag if label.strip("'").lower() == tag.lower() else f"{label} ({language_code(tag)})"


def _used(choices: list[_Choice]) -> str:
    each = (
        " to ".join(" and ".join(termbase.labels[key] for key in side) for side in keys)
        for termbase, keys in choices
    )
    sheets = f" on {len(choices)} sheets" if len(choices) > 1 else ""
    return ", ".join(dict.fromkeys(each)) + sheets


def _termbases(path: StrPath, asked: Collection[str], maybe_list: bool) -> list[Termbase]:
    kind = extension(path)
    if kind in markup.EXTENSIONS:
        return [markup.read_termbase(path)]
    if kind in dictd.EXTENSIONS:
        return [dictd.read_termbase(path)]
    if kind in workbooks.EXTENSIONS:
        tables = list(map(_without_comments, read_tables(path)))
    else:
        text = read_text(path)
        if word_list := parse_word_list(path, text):
            return [word_list]
        table = _without_comments(parse_table(path, text, maybe_list))
        tables = [table if maybe_list else _split_at_spaces(table, asked)]
    wide = [table for table in tables if any(map(_is_wide, table.rows))]
    if wide or not maybe_list:  # then a sheet of one column is a cover
        termbases = list(_from_tables(wide, asked))
        # Beside a review sheet, others hold the reviewer's notes.
        return [termbase for termbase in termbases if termbase.ranking] or termbases
    return [layouts.read_list(table, asked) for table in tables if table.rows]


def _from_tables(tables: list[Table], asked: Collection[str]) -> Iterator[Termbase]:
    header: list[str] = []
    for name, rows in tables:
        index = layouts.find_header(rows, asked)
        if index is None:
            rows = _without_titles(rows)
            if all(len(row.cells) != len(header) for row in rows):  # else it continues a sheet
                header = []
        else:
            header = rows[index].cells
            rows = [row for row in rows[index + 1 :] if row.cells != header]
        yield layouts.read_table(Table(name, without_total(rows)), header, asked)


def _is_wide(row: Row) -> bool:
    return sum(map(bool, row.cells)) > 1


def _without_comments(table: Table) -> Table:
    return Table(table.name, [row for row in table.rows if row.cells[0][:2] != "# "])


def _without_titles(rows: list[Row]) -> list[Row]:
    """Lines above the first full row are a title, unless they are plainly terms."""
    is_full = (_is_wide(row) and not row.cells[0].endswith(":") for row in rows)
    start = next((i for i, full in enumerate(is_full) if full), len(rows))
    return [row for row in rows[:start] if row.cells[0].islower()] + rows[start:]


def _split_at_spaces(table: Table, asked: Collection[str]) -> Table:
    """A line without a separator is a pair with a space between, as in MUSE's files."""
    rows = table.rows
    if any(len(row.cells) > 1 for row in rows):
        header = layouts.find_header(rows, asked)
        rows = _without_titles(rows) if header is None else rows[header:]
    rows = [row if len(row.cells) > 1 else _two_words(table.name, row) for row in rows]
    return Table(table.name, rows)


def _two_words(name: str, row: Row) -> Row:
    words = row.cells[0].split()
    if len(words) > 2:
        raise InputError(
            f"{name}, line {row.line}: cannot tell the two terms apart; put a tab between them"
        )
    return Row(row.line, words)
