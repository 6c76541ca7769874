"""A term as a list of one language's terms shows it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    term: str  # in its citation form
    score: float  # from 0 to 1
    count: int  # of all its variants, and of its acronym
    variants: tuple[str, ...] = ()  # the other ways in which the text writes it
    acronym: str = ""
    example: str = ""
    document: str = ""  # the example's
