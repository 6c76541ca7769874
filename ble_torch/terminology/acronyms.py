"""Acronyms that a text defines, as `long form (LF)` or `LF (long form)`.

After Schwartz and Hearst (2003), but the long form that fits best is taken, not the shortest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf

import numpy as np

from ble_torch.core.text import Text
from ble_torch.text.analyser import Analyser, unaccented, written
from ble_torch.text.scanner import MARKS

LONGEST = 10  # characters in an acronym
REACH = 14  # forms in a long form
LETTERS_PER_INITIAL = 3  # at least, in a word that gives several: Windenergieanlage, WEA
INNER_LETTER, SKIPPED_WORD = 1, 3  # what each costs a long form; initials are free
QUOTES = frozenset('"«»“”„')

Piece = tuple[str, bool]  # a word or a side of a hyphen, and whether it is a function word


def find_acronyms(text: Text) -> dict[str, str]:
    """From each acronym's key to the key of the long form that most of its definitions give."""
    analyser = text.corpus.analyser
    is_short = np.fromiter(map(is_acronym, text.forms), bool)
    is_short[: len(MARKS)] = False
    definitions: dict[str, Counter[str]] = defaultdict(Counter)
    for (short, forms, whole), count in Counter(_candidates(text, is_short)).items():
        if long := _long_form(short, forms, whole, analyser):
            for form in sorted({short, short.removesuffix("s")}):
                definitions[analyser.term(form)][analyser.term(written(long))] += count

    # Where "pas" is mostly a word, its key cannot stand for what PAS does.
    balance = np.bincount(text.form_lemmas + 1, np.where(is_short, 1, -1) * text.form_counts)[1:]
    found = {}
    for short, longs in definitions.items():
        best = longs.most_common(1)[0][0]
        agreeing = (n for x, n in longs.items() if analyser.identity(x) == analyser.identity(best))
        lemma = text.lemmas.index.get(short)
        if 2 * sum(agreeing) > longs.total() and lemma is not None and balance[lemma] > 0:
            found[short] = best
    return found


def is_acronym(form: str) -> bool:
    """Whether a form is short and mostly capitals: DNA, WTs, GmbH."""
    if len(form) > LONGEST or form.islower():
        return False
    return sum(map(str.isupper, form)) >= max(2, sum(map(str.islower, form)))


def _candidates(text: Text, is_short: np.ndarray) -> Iterator[tuple[str, tuple[str, ...], bool]]:
    """An acronym, the words beside it, and whether all of them must be its long form."""
    opens, closes = (
        np.fromiter(map(marks.__contains__, text.forms), bool)
        for marks in ({"(", "["}, {")", "]", ",", ";"})
    )

    def words(ids: np.ndarray) -> list[int]:
        """As far as the first punctuation mark."""
        kept = [i for i in ids.tolist() if text.forms[i] not in QUOTES]
        return kept[: next((n for n, i in enumerate(kept) if text.form_lemmas[i] < 0), None)]

    for _, ids in text.blocks():
        brackets = np.flatnonzero(opens[ids[1:-2]]) + 1
        for at in brackets[is_short[ids[brackets + 1]] & closes[ids[brackets + 2]]].tolist():
            before = words(ids[max(0, at - REACH) : at][::-1])[::-1]
            yield text.forms[ids[at + 1]], tuple(text.forms[i] for i in before), False
        for at in brackets[is_short[ids[brackets - 1]]].tolist():
            after = ids[at + 1 : at + 2 + REACH]
            if len(ends := np.flatnonzero(closes[after])):
                inside = words(after[: ends[0]])
                yield text.forms[ids[at - 1]], tuple(text.forms[i] for i in inside), True


def _long_form(short: str, forms: Sequence[str], whole: bool, analyser: Analyser) -> list[str]:
    """The last few of some forms, or with `whole` all, if the acronym is made of them."""
    letters = "".join(filter(str.isalnum, unaccented(short.removesuffix("s"))))
    least, best = float(len(letters) + 1), list[str]()
    for start in reversed(range(len(forms))):
        long = list(forms[start:])
        if long[-1] == short or long[0] == short:
            break
        if not unaccented(long[0]).startswith(letters[0]) or not analyser.key(long[0]):
            continue
        if whole and any(map(analyser.key, forms[:start])):
            continue
        pieces = tuple(
            (piece, not analyser.key(form))
            for form in long
            for piece in unaccented(form).split("-")
        )
        if (cost := _cost(letters, pieces)) < least:
            least, best = cost, long
    return best


@lru_cache(1 << 12)
def _cost(letters: str, pieces: tuple[Piece, ...], may_skip: bool = False) -> float:
    """How far some letters are from being the pieces' initials. The first and last must count."""
    if not letters or not pieces:
        return inf if letters or pieces else 0
    (piece, is_function_word), rest = pieces[0], pieces[1:]
    costs = [inf]
    if may_skip:
        costs.append(_cost(letters, rest, True) + (0 if is_function_word else SKIPPED_WORD))
    if piece.startswith(letters[0]):
        remaining = iter(piece)
        for taken, letter in enumerate(letters[: max(1, len(piece) // LETTERS_PER_INITIAL)]):
            if letter not in remaining:
                break
            costs.append(_cost(letters[taken + 1 :], rest, True) + taken * INNER_LETTER)
    return min(costs)
