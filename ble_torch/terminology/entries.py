"""Gathers a term's variants and its acronym, and shows them as one entry."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import torch

from ble_torch.core.entry import Entry
from ble_torch.core.text import Text
from ble_torch.terminology.acronyms import is_acronym
from ble_torch.terminology.citation import Citations, Wordings, wordings
from ble_torch.terminology.occurrences import encode, find
from ble_torch.text.analyser import fold, written


@dataclass
class Group:
    """The keys that stand for one term."""

    score: float = 0
    variants: list[str] = field(default_factory=list)
    acronyms: list[str] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        return self.variants + self.acronyms


def grouped(
    text: Text, scored: Iterable[tuple[list[str], float]], long_forms: Mapping[str, str]
) -> list[Group]:
    """Variants with their scores, each acronym with its long form under the better score."""
    identity, groups = text.corpus.analyser.identity, dict[str, Group]()
    for keys, score in scored:
        long = next((long_forms[key] for key in keys if key in long_forms), None)
        group = groups.setdefault(identity(long or keys[0]), Group())
        group.score = max(group.score, score)
        group.variants += [long] if long else keys
    for short, long in long_forms.items():
        if identity(long) in groups:
            groups[identity(long)].acronyms.append(short)
    return list(groups.values())


def make_entries(text: Text, groups: Sequence[Group], device: torch.device) -> dict[str, Entry]:
    """The entries of groups, in their order, each under the key of its commonest variant."""
    analyser, cite = text.corpus.analyser, Citations(text)

    def with_words_apart(keys: list[str]) -> list[str]:
        """Such a variant may be too rare to have been a candidate."""
        apart = (analyser.apart(key) for key in keys if "-" in key)
        return keys + [x for x in apart if analyser.identity(x) == analyser.identity(keys[0])]

    groups = [Group(x.score, with_words_apart(x.variants), x.acronyms) for x in groups]
    keys = list(dict.fromkeys(key for group in groups for key in group.keys))
    uses = find(text, encode(text, keys, device))
    counts, worded = dict(zip(keys, uses.counts.tolist())), dict(zip(keys, wordings(text, uses)))

    def occurring(keys: list[str]) -> list[str]:
        return sorted(filter(counts.__getitem__, dict.fromkeys(keys)), key=lambda x: -counts[x])

    # Keys that the lemmatiser left apart are one entry if they are cited alike.
    cited: dict[str, Group] = {}
    for group in groups:
        if found := occurring(group.variants) or occurring(group.acronyms):
            same = cited.setdefault(cite(worded[found[0]]), Group(group.score))
            same.variants += found
            same.acronyms += group.acronyms
    entries = {}
    for term, group in cited.items():
        variants, acronyms = occurring(group.variants), occurring(group.acronyms)
        entries[variants[0]] = Entry(
            term,
            round(group.score, 4),
            sum(counts[key] for key in set(group.keys)),
            _other_wordings(term, [worded[key] for key in variants]),
            _acronym(worded[acronyms[0]]) if acronyms else "",
        )
    return entries


def _acronym(counts: Wordings) -> str:
    """In its capitals, and in the singular if the text has that."""
    forms = (written(list(wording)) for wording, _ in Counter(counts).most_common())
    return min(forms, key=lambda form: (not is_acronym(form), len(form)))


def _other_wordings(term: str, of_keys: list[Wordings]) -> tuple[str, ...]:
    """The ways of writing a term that differ from it in more than case."""
    found = {fold(term): term}
    for counts in of_keys:
        for wording, _ in Counter(counts).most_common():
            variant = written(list(wording))
            if variant.islower() or fold(variant) not in found:
                found[fold(variant)] = variant
    return tuple(found.values())[1:]
