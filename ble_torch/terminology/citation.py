"""The form in which a glossary lists a term."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, cached_property

import numpy as np

from ble_torch.core.text import Text
from ble_torch.terminology.inflection import Grammar, grammar_of
from ble_torch.terminology.occurrences import Uses
from ble_torch.text.analyser import fold, written

ATTESTED = 8  # how many times more a proposal counts if the text has it

Wordings = Mapping[tuple[str, ...], int]  # the forms of a term's uses, and how often each occurs


def wordings(text: Text, uses: Uses) -> list[Counter[tuple[str, ...]]]:
    """For each run, the wordings of its sampled uses."""
    owners, starts, stops = (x.cpu().numpy() for x in (uses.owners, uses.starts, uses.stops))
    lengths = stops - starts
    places = np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
    forms = np.array(text.forms, object)[text.stream[places]].tolist()
    found: list[Counter[tuple[str, ...]]] = [Counter() for _ in range(len(uses.counts))]
    for owner, end, length in zip(owners.tolist(), lengths.cumsum().tolist(), lengths.tolist()):
        found[owner][tuple(forms[end - length : end])] += 1
    return found


class Citations:
    """Gives the citation form of a term of one text, from its wordings there.

    Each wording proposes itself without its inflection. Of the proposals that keep the term's
    identity, the commonest wins, and one that the text attests comes before one that was built.
    """

    def __init__(self, text: Text) -> None:
        self.text, self.analyser = text, text.corpus.analyser

    def __call__(self, wordings: Wordings) -> str:
        if self.analyser.pretokenized:
            return written(list(max(wordings, key=wordings.__getitem__)))
        grammar, proposals = self._grammar, Counter[tuple[str, ...]]()
        is_name = all(map(grammar.usage.is_name, wordings))
        attested = Counter(wordings) if is_name else self._in_usual_case(wordings)
        for forms, count in sorted(attested.items()):
            is_fixed = is_name and not grammar.usage.capitalises_nouns  # Nations Unies
            proposals[forms if is_fixed else tuple(grammar.uninflected(forms))] += count

        def merit(forms: tuple[str, ...]) -> tuple[float, int]:
            return proposals[forms] * (ATTESTED if forms in attested else 1), attested[forms]

        def closeness(forms: tuple[str, ...]) -> tuple[int, int]:
            words = filter(self.analyser.key, forms)
            return -sum(fold(x) != self.analyser.key(x) for x in words), attested[forms]

        commonest = max(wordings, key=wordings.__getitem__)
        identity = self._identity(commonest)
        choices = sorted(proposals, key=merit, reverse=True) if grammar.rules else []
        choices += sorted(attested, key=closeness, reverse=True)
        return written(list(next((x for x in choices if self._identity(x) == identity), commonest)))

    def _in_usual_case(self, wordings: Wordings) -> Counter[tuple[str, ...]]:
        """A capital stays if it is always there, and after a word without: mer du Nord."""
        words = [list(filter(self.analyser.key, forms)) for forms in wordings]
        later = {x for forms in words if forms and forms[0].islower() for x in forms if x.istitle()}
        kept = later - {x.title() for forms in words for x in forms if x.islower()}
        found = Counter[tuple[str, ...]]()
        for forms, count in sorted(wordings.items()):
            calm = self._grammar.usage.unshouted(forms)
            found[tuple(x if x in kept else self._usual_case(x) for x in calm)] += count
        return found

    @cached_property
    def _grammar(self) -> Grammar:
        return grammar_of(self.text)

    @cached_property
    def _usual_case(self) -> Callable[[str], str]:
        return cache(self._grammar.usage.usual_case)

    def _identity(self, forms: tuple[str, ...]) -> str:
        return self.analyser.identity(self.analyser.term(written(list(forms))))
