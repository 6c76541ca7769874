"""What a text shows of its words: their forms, their capitals and the determiners before them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ble_torch.core.text import Text
from ble_torch.terminology.acronyms import is_acronym
from ble_torch.text.lemmas import lemmatiser
from ble_torch.text.scanner import MARKS

LOWER_SHARE = 0.05  # of a word's uses in lower case, from which its capitals are those of labels
HABIT = 3  # uses of a capital that are no accident
LONGEST_ACRONYM = 5  # letters; a longer word in capitals is only shouted, if it is a known word


class Usage:
    """Each kind of evidence is gathered when it is first asked for."""

    def __init__(self, text: Text, determiners: Mapping[str, str], capitalises_nouns: bool) -> None:
        """`determiners` gives the genders that each allows."""
        self.text, self.analyser = text, text.corpus.analyser
        self.table = lemmatiser(self.analyser.lang).table
        self.determiners, self.capitalises_nouns = determiners, capitalises_nouns

    @cached_property
    def counts(self) -> Counter[str]:
        """Of forms in lower case."""
        counts = Counter[str]()
        for form, count in zip(self.text.forms, self.text.form_counts.tolist()):
            counts[form.lower()] += count
        return counts

    def variants(self, word: str) -> dict[str, int]:
        """The forms that count for the same lemma as a word, with their counts."""
        ids = self._forms_of.get(self.text.lemmas.index.get(self.analyser.lemma(word), -2), [])
        return {self.text.forms[i]: int(self.text.form_counts[i]) for i in ids}

    def announced(self, word: str) -> Counter[str]:
        """How often a lower-case word follows a determiner, by the genders that this allows."""
        return self._announced.get(word) or Counter()

    def is_name(self, forms: Sequence[str]) -> bool:
        """Whether a phrase has several capitals even in running text, or on foreign words."""
        capitals = [form for form in forms if form[1:] and form.istitle()]
        if len(capitals) < 2:
            return False
        foreign = [form for form in capitals if self.table and not self._is_listed(form)]
        return len(foreign) > 1 or tuple(forms[:2]) in self._openings

    def unshouted(self, forms: Sequence[str]) -> Sequence[str]:
        """A heading in capitals as a title, lest its short words be taken for acronyms."""
        if not all(x == x.upper() for x in forms) or max(map(len, forms)) <= LONGEST_ACRONYM:
            return forms
        key = self.analyser.key
        return [x.title() if self._is_listed(x) or not key(x.lower()) else x for x in forms]

    def usual_case(self, form: str) -> str:
        """A form without the capitals of a title, a label or the start of a sentence."""
        lower = form.lower()
        if form == lower or len(form) == 1 or not form[0].isalpha():
            return form
        if not self.analyser.key(form):
            return lower
        variants = self.variants(form)
        if is_acronym(form) or form.isupper():
            alike = [variant for variant in variants if variant.lower() == lower]
            if (commonest := max(alike, key=variants.__getitem__, default=form)) != form:
                return self.usual_case(commonest)
            if len(form) <= LONGEST_ACRONYM or not self._is_listed(form):
                return form
            form = form.capitalize()
        return form if self._keeps_capitals(form, variants) else lower

    def _keeps_capitals(self, form: str, variants: dict[str, int]) -> bool:
        lower, table, uses = form.lower(), self.table, variants.get(form, 0)
        in_lower_case = sum(count for variant, count in variants.items() if variant.islower())
        in_running_text = sum(self._inside[variant] for variant in variants)
        if re.search(r"[a-z][A-Z]", form) and uses >= in_lower_case:  # LibreLogo, kWh
            return True
        if self.capitalises_nouns:  # so a noun and a verb may differ in nothing else
            if not self._inside[form] and lower not in variants:
                return form in table or not (lower in table or in_lower_case)
            is_label = form not in table and in_lower_case > LOWER_SHARE * in_running_text
            return not is_label and self._inside[form] >= variants.get(lower, 0)
        if lower not in table and uses >= HABIT * (in_lower_case + 1):  # Hz
            return True
        if in_lower_case:
            return in_lower_case < LOWER_SHARE * in_running_text
        if in_running_text or form != form.capitalize():
            return lower not in table or form in table or in_running_text >= HABIT
        return form in table and lower not in table

    def _is_listed(self, form: str) -> bool:
        return form.lower() in self.table or form.title() in self.table

    @cached_property
    def _forms_of(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for form, lemma in enumerate(self.text.form_lemmas.tolist()):
            found[lemma].append(form)
        return found

    @cached_property
    def _announced(self) -> dict[str, Counter[str]]:
        determiner = self._mask(lambda form: form.lower() in self.determiners)
        is_word = self.text.form_words >= 0
        pairs = self._pairs(determiner, is_word)
        if self.capitalises_nouns:  # so a word in lower case before a noun is its adjective
            pairs += self._pairs(determiner, is_word & self._lower, is_word & self._capital)
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for (first, word), count in pairs.items():
            found[word.lower()][self.determiners[first.lower()]] += count
        return found

    @cached_property
    def _inside(self) -> Counter[str]:
        """How often each form with a capital follows a word without: in running text, that is."""
        counts = np.zeros(len(self.text.forms), np.int64)
        for _, ids in self.text.blocks():
            counts += np.bincount(ids[1:][self._lower[ids[:-1]]], minlength=len(counts))
        found = np.flatnonzero(counts * self._capital).tolist()
        return Counter({self.text.forms[i]: int(counts[i]) for i in found})

    @cached_property
    def _openings(self) -> Counter[tuple[str, str]]:
        """The first two forms of what starts with a capital in running text."""
        return self._pairs(self._lower, self._capital, self.text.form_lemmas >= 0, first=1)

    @cached_property
    def _lower(self) -> np.ndarray:
        return self._mask(str.islower)

    @cached_property
    def _capital(self) -> np.ndarray:
        return self._mask(lambda form: form[0].isupper())

    def _mask(self, test: Callable[[str], bool]) -> np.ndarray:
        mask = np.fromiter(map(test, self.text.forms), bool)
        mask[: len(MARKS)] = False
        return mask

    def _pairs(self, *masks: np.ndarray, first: int = 0) -> Counter[tuple[str, str]]:
        """Counts form number `first` and the last of the runs that have a form of each mask [F]."""
        forms, found = self.text.forms, Counter[tuple[str, str]]()
        for _, ids in self.text.blocks():
            starts = np.arange(len(ids) - len(masks) + 1)
            for offset, mask in enumerate(masks):
                starts = starts[mask[ids[starts + offset]]]
            pairs = ids[starts + first].astype(np.int64) * len(forms) + ids[starts + len(masks) - 1]
            for pair, count in zip(*(x.tolist() for x in np.unique(pairs, return_counts=True))):
                found[forms[pair // len(forms)], forms[pair % len(forms)]] += count
        return found
