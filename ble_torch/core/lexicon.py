"""Pairs of terms: a seed dictionary, a gold list or a glossary."""

from collections.abc import Iterable, Iterator


class Lexicon:
    """Many-to-many (source, target) pairs as they were written, in order and without repeats."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = (), name: str = "the dictionary") -> None:
        self.pairs = list(dict.fromkeys((source, target) for source, target in pairs))
        self.name = name

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for source, _ in self.pairs))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self.pairs == other.pairs

    def __add__(self, other: "Lexicon") -> "Lexicon":
        return Lexicon(self.pairs + other.pairs, self.name)

    def __repr__(self) -> str:
        return f"Lexicon({len(self):,} pairs)"

    def swapped(self) -> "Lexicon":
        return Lexicon(((target, source) for source, target in self.pairs), self.name)
