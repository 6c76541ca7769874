"""How good a ranking is. Figures are percentages."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from ble_torch.core import store
from ble_torch.core.lexicon import Lexicon, LexiconLike, fit_lexicon
from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.evaluation.significance import bootstrap_interval
from ble_torch.messages import InputError, log
from ble_torch.text.analyser import Analyser, fold, unaccented

CUT = 200  # the papers look no further down
COGNATE = 0.6  # edit similarity from which a pair is a cognate


@dataclass(frozen=True)
class Scores:
    """Per gold term: the rank of its first right translation (inf if none), and three flags."""

    ranks: np.ndarray = field(repr=False)
    answered: np.ndarray = field(repr=False)
    cognate: np.ndarray = field(repr=False)
    in_dictionary: np.ndarray = field(repr=False)  # whether the method was given its translation
    signature: str

    @property
    def reciprocal(self) -> np.ndarray:
        return np.where(self.ranks <= CUT, 100 / self.ranks, 0)

    @property
    def map(self) -> float:
        """The papers' MAP: the mean reciprocal rank."""
        return float(self.reciprocal.mean())

    @property
    def non_cognate_map(self) -> float | None:
        return self._map_of(~self.cognate)

    @property
    def held_out_map(self) -> float | None:
        """The MAP of the terms that the dictionary lacked, which is the one to report."""
        return self._map_of(~self.in_dictionary)

    @property
    def coverage(self) -> float:
        return 100 * float(self.answered.mean())

    def precision(self, n: int) -> float:
        """The terms with a right translation among their first n."""
        return 100 * float((self.ranks <= n).mean())

    def curve(self, depth: int = 20) -> list[float]:
        """Precision at 1, 2, ... `depth`."""
        return [self.precision(n) for n in range(1, depth + 1)]

    def as_dict(self) -> dict[str, Any]:
        return {
            "map": self.map,
            "interval": bootstrap_interval(self.reciprocal),
            **{f"p@{n}": self.precision(n) for n in (1, 5, 10, 20)},
            "coverage": self.coverage,
            "terms": len(self.ranks),
            "non_cognate_map": self.non_cognate_map,
            "non_cognates": int((~self.cognate).sum()),
            "in_dictionary": int(self.in_dictionary.sum()),
            "in_dictionary_map": self._map_of(self.in_dictionary),
            "held_out_map": self.held_out_map,
            "signature": self.signature,
        }

    def _map_of(self, chosen: np.ndarray) -> float | None:
        return float(self.reciprocal[chosen].mean()) if chosen.any() else None

    def __repr__(self) -> str:
        first, coverage = self.precision(1), self.coverage
        return f"Scores(MAP {self.map:.1f}, P@1 {first:.1f}, coverage {coverage:.1f})"


def evaluate(ranking: Ranking, gold: LexiconLike) -> Scores:
    """Score every source term of the gold list. A missing one scores 0, and a tie counts against
    the ranking."""
    langs = ranking.analysers[0].lang, ranking.analysers[1].lang
    gold = fit_lexicon(gold, langs, lambda source, _: source in ranking, "the ranking")
    if not gold:
        raise InputError("the gold list holds no pairs")
    source_keys, target_keys = (cache(partial(_identities, side)) for side in ranking.analysers)
    asked = {key: term for term in reversed(list(ranking)) for key in source_keys(term)}
    exact = {term.lower(): term for term in ranking}
    translations = defaultdict(list)
    for source, target in gold:
        translations[source.lower()].append(target)
    given, rows = {key for term in ranking.in_dictionary for key in source_keys(term)}, []
    for source, targets in translations.items():
        variants = (asked[key] for key in source_keys(source) if key in asked)
        term = exact.get(source) or next(variants, None)
        candidates = [] if term is None else ranking[term]
        right = {key for target in targets for key in target_keys(target)}
        hits = [not right.isdisjoint(target_keys(candidate.target)) for candidate in candidates]
        rows.append((_rank(candidates, hits), bool(candidates), _is_cognate(source, targets)))
    ranks, answered, cognate = map(np.array, zip(*rows))
    in_dictionary = np.array([not given.isdisjoint(source_keys(term)) for term in translations])
    if count := int(in_dictionary.sum()):
        log.warning(
            f"the dictionary held {count:,} of the {len(ranks):,} gold terms, which flatters the "
            "scores; to evaluate a method, extract with --hold-out"
        )
    return Scores(
        ranks, answered, cognate, in_dictionary, signature(ranking.analysers, gold, count)
    )


def signature(analysers: Iterable[Analyser], gold: Lexicon, in_dictionary: int = 0) -> str:
    """Scores with the same signature can be compared."""
    languages = "-".join(map(str, analysers))
    given = f"|in-dictionary:{in_dictionary}" * bool(in_dictionary)
    return (
        f"mrr@{CUT}|ties:worst|strict|{languages}|gold:{store.fingerprint(sorted(gold))[:8]}{given}"
    )


def _identities(analyser: Analyser, text: str) -> list[str]:
    """What a term may be. Gold lists are often in lower case, which hides some of that."""
    return [analyser.identity(fold(key)) for key in analyser.readings(text)]


def _rank(candidates: list[Candidate], hits: list[bool]) -> float:
    if not any(hits):
        return np.inf
    first = hits.index(True)
    later = zip(candidates[first:], hits[first:])
    return 1.0 + first + sum(c.score == candidates[first].score and not hit for c, hit in later)


def _is_cognate(source: str, targets: list[str]) -> bool:
    similarity = Levenshtein.normalized_similarity
    return any(similarity(unaccented(source), unaccented(t)) >= COGNATE for t in targets)
