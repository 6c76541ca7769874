"""Pairs of terms: a seed dictionary, a gold list or a glossary."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ble_torch.messages import InputError, log
from ble_torch.termbases.concepts import UNKNOWN, Langs
from ble_torch.termbases.read import read_pairs
from ble_torch.text.files import StrPath
from ble_torch.text.tags import language_code

Pair = tuple[str, str]
Translations = Mapping[str, str | Iterable[str]]
LexiconLike: TypeAlias = "StrPath | Translations | Iterable[Pair] | Iterable[LexiconLike]"
Occurs = Callable[[str, str], bool]
SAMPLE = 2000  # pairs from which the direction is told
SWAP_RATIO = 1.5  # how much better the other direction must fit


class Lexicon:
    """Many-to-many (source, target) pairs as they were written, in order and without repeats.

    `langs` has the languages that its file named, and `used` the columns that were read from it.
    """

    def __init__(
        self,
        pairs: Iterable[Pair] | Translations = (),
        name: str = "the dictionary",
        langs: Langs = (UNKNOWN, UNKNOWN),
        used: str = "",
    ) -> None:
        if isinstance(pairs, Mapping):
            pairs = _flattened(pairs)
        self.pairs: list[Pair] = list(dict.fromkeys(map(tuple, pairs)))  # type: ignore[arg-type]
        self.name, self.langs, self.used = name, langs, used

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for source, _ in self.pairs))

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self.pairs == other.pairs

    def __add__(self, other: "Lexicon") -> "Lexicon":
        langs = self.langs if self.langs == other.langs else (UNKNOWN, UNKNOWN)
        return Lexicon(self.pairs + other.pairs, self.name, langs)

    def __repr__(self) -> str:
        return f"Lexicon({len(self):,} pairs)"

    def swapped(self) -> "Lexicon":
        pairs = ((target, source) for source, target in self.pairs)
        return Lexicon(pairs, self.name, self.langs[::-1], self.used and f"{self.used}, swapped")

    def oriented(self, langs: Langs, occurs: Occurs) -> "Lexicon":
        """From source to target. The languages that its file named decide; without them, the
        direction in which far more pairs satisfy `occurs(source, target)`."""
        if self.langs != (UNKNOWN, UNKNOWN):
            forward, backward = _agree(self.langs, langs), _agree(self.langs[::-1], langs)
            if not forward and not backward:
                named = " and ".join(lang for lang in self.langs if lang != UNKNOWN)
                raise InputError(
                    f"{self.name}: has terms in {named}, but they are needed in "
                    f"{langs[0]} and {langs[1]}"
                )
            if forward != backward:
                return self if forward else self.swapped()
        sample = [(a, b) for a, b in self.pairs[:: len(self) // SAMPLE + 1] if a != b]
        if sum(occurs(b, a) for a, b in sample) > SWAP_RATIO * sum(occurs(a, b) for a, b in sample):
            log.warning(f"{self.name}: fits the other way round, so its columns were swapped")
            return self.swapped()
        return self


def read_lexicon(path: StrPath, langs: Langs | None = None) -> Lexicon:
    """Pairs from a table or a termbase. `langs` picks among its languages.

    A review sheet gives the pairs that were accepted; a ranking without marks, none.
    """
    found = read_pairs(path, langs)
    return Lexicon(found.pairs, str(path), found.langs, found.used)


def fit_lexicon(
    given: LexiconLike, langs: Langs, occurs: Occurs, where: str = "the corpora"
) -> Lexicon:
    """One lexicon from source to target, out of a path, a dict, pairs, or a list of those.

    Logs a line for each file, with how many of its pairs satisfy `occurs(source, target)`.
    """
    lexicons = [lexicon.oriented(langs, occurs) for lexicon in _lexicons(given, langs)]
    for lexicon in lexicons:
        if lexicon.used:
            found = sum(occurs(source, target) for source, target in lexicon)
            log.info(
                f"{lexicon.name}: {lexicon.used}; {len(lexicon):,} pairs, {found:,} in {where}"
            )
    if len(lexicons) == 1:
        return lexicons[0]
    names = ", ".join(dict.fromkeys(lexicon.name for lexicon in lexicons))
    return Lexicon((pair for lexicon in lexicons for pair in lexicon), names or "the dictionary")


def _lexicons(given: Any, langs: Langs) -> Iterator[Lexicon]:
    if isinstance(given, Lexicon):
        yield given
    elif isinstance(given, str | os.PathLike):
        yield read_lexicon(given, langs)
    elif isinstance(given, Mapping):
        yield Lexicon(given)
    elif isinstance(given, Iterable):
        pairs = []
        for item in given:
            if _is_collection(item) and not isinstance(item, Lexicon | Mapping):
                item = tuple(item)
            if isinstance(item, tuple) and any(isinstance(term, str) for term in item):
                pairs.append(_pair(item))
            else:
                yield from _lexicons(item, langs)
        if pairs:
            yield Lexicon(pairs)
    elif given is not None:
        raise InputError(f"a dictionary is a path, a dict or pairs of terms, not {given!r:.80}")


def _flattened(translations: Mapping[Any, Any]) -> Iterator[Pair]:
    for source, targets in translations.items():
        for target in targets if _is_collection(targets) else [targets]:
            yield _pair((source, target))


def _pair(item: tuple[Any, ...]) -> Pair:
    if len(item) != 2 or not all(isinstance(term, str) for term in item):
        raise InputError(f"{item!r:.80} is not a pair of terms")
    return item


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _agree(named: Langs, wanted: Langs) -> bool:
    codes = zip(map(language_code, named), map(language_code, wanted))
    return all(a == b for a, b in codes if a and b)
