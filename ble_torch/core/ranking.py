"""Ranked translations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ble_torch.text.analyser import Analyser


class Candidate(NamedTuple):
    """A translation. Only the first few of a term have shares, contexts and an example."""

    target: str
    score: float
    confidence: float | None = None  # the chance that it is right, if the method knows it
    shares: dict[str, float] | None = None  # each signal's part in the score
    contexts: tuple[str, ...] = ()  # context words that both terms have, as `source=target`
    example: str = ""  # a sentence of the target corpus
    accepted: bool | None = None  # a reviewer's mark
    document: str = ""  # the name of the example's file

    def __repr__(self) -> str:
        return f"Candidate({self.target!r}, {self.score:.3g})"


@dataclass(frozen=True, repr=False)
class Ranking(Mapping[str, list[Candidate]]):
    """Candidates for each term as it was asked for. An unanswered term has none, and a reason."""

    candidates: dict[str, list[Candidate]]
    analysers: tuple[Analyser, Analyser] = (Analyser(), Analyser())
    reasons: dict[str, str] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)  # a source sentence for each term
    about: dict[str, Any] = field(default_factory=dict)  # method, coverage, estimated accuracy
    in_dictionary: frozenset[str] = frozenset()  # the terms that the method had translations of
    documents: dict[str, str] = field(default_factory=dict)  # the name of each example's file

    def __getitem__(self, term: str) -> list[Candidate]:
        """Any form of a term finds it."""
        found = self.candidates.get(term)
        return self._by_key[self.analysers[0].term(term)] if found is None else found

    def __iter__(self) -> Iterator[str]:
        return iter(self.candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"Ranking({len(self):,} terms, {len(self.reasons):,} unanswered)"

    @cached_property
    def _by_key(self) -> dict[str, list[Candidate]]:
        key = self.analysers[0].term
        return {key(term): found for term, found in reversed(self.candidates.items())}
