"""Turns written forms into keys: the one spelling under which a term is counted."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ble_torch.messages import InputError
from ble_torch.text.languages import closed_class, languages
from ble_torch.text.lemmas import lemmatiser
from ble_torch.text.scripts import CONTENT_MARK, fold, is_hiragana, split, unaccented, written

__all__ = ["Analyser", "closed_class", "fold", "languages", "unaccented", "written"]

LONGEST_ACRONYM = 4  # letters; a longer word in capitals is taken for part of a heading
_SPACING = re.compile(r"(?<=\D)[ \u200c-]+(?=.)|(?<=\d)[ -]+(?=\D)")


@dataclass(frozen=True)
class Analyser:
    """How one language's text, dictionary entries and queries become terms.

    A key never depends on the corpus, so corpora that were prepared apart can be joined.
    """

    lang: str = "und"
    pretokenized: bool = False

    def __post_init__(self) -> None:
        code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", self.lang.lower())
        if not code:
            raise InputError(f"'{self.lang}' is not a language code such as fr or en")
        object.__setattr__(self, "lang", code[1])

    def __str__(self) -> str:
        return self.lang + ":pretokenized" * self.pretokenized

    @classmethod
    def parse(cls, text: str) -> "Analyser":
        """The inverse of `str`."""
        lang, _, pretokenized = text.partition(":")
        return cls(lang or "und", bool(pretokenized))

    @property
    def lemmatises(self) -> bool:
        return lemmatiser(self.lang).is_available

    def forms(self, text: str) -> list[str]:
        """The words and punctuation marks of a text, in their own case."""
        if self.pretokenized:
            return text.split()
        forms = split(text, self.lang)
        if text.isalpha():
            return forms
        return [piece for form in forms for piece in self._split_clitics(form)]

    def fold(self, text: str) -> str:
        """Lower case, with the letters that this language's writers confuse made one."""
        return fold(text.translate(self._letters) if self._letters else text)

    def key(self, form: str) -> str:
        """The term that a form counts for; empty for function words, numbers and punctuation.

        It is in lower case, but for an acronym that is spelled like a function word: WHO.
        """
        if self.pretokenized:
            return form
        word = self.fold(form)
        if form.endswith(CONTENT_MARK):
            return word
        if word in self._closed:
            return form if self.is_ambiguous_acronym(form) else ""
        if not (word.isalpha() or self._is_code(word)) or is_hiragana(word):
            return ""
        if len(word) == 1 and word != word.upper():  # a variable, a unit or an initial
            return ""
        if word[-1] == "s" and form[:-1].isupper() and len(form) > 2:
            if form[-1] == "s":  # CPUs
                return self.key(form[:-1])
            if len(form) <= LONGEST_ACRONYM:  # AIDS is no plural
                return word
        return lemmatiser(self.lang)(word, form[0].isupper())

    def is_ambiguous_acronym(self, form: str) -> bool:
        """Whether a form is a function word in capitals, which outside a heading is a name."""
        return (
            form.isupper()
            and 1 < len(form) <= LONGEST_ACRONYM
            and form.isalpha()
            and self.fold(form) in self._closed
        )

    def lemma(self, form: str) -> str:
        """What a form stands for inside a term: its key, or else the function word, letter or
        number that it is. Empty for punctuation."""
        if key := self.key(form):
            return key
        word = self.fold(form)
        return self._contractions.get(word, word) if any(map(str.isalnum, word)) else ""

    def is_article(self, form: str) -> bool:
        """Articles are no part of a term's identity, unless one could be a letter: vitamin A."""
        return len(form) > 1 and self.fold(form) in self._articles and not self.key(form)

    def term(self, text: str) -> str:
        """The key of a term of any length: its lemmas, without articles, joined by spaces."""
        forms = self.forms(text)
        if len(forms) > 1:
            if text.isupper() and any(map(is_heading_word, forms)):
                forms = [self.fold(x) if self.is_ambiguous_acronym(x) else x for x in forms]
            forms = [form for form in forms if not self.is_article(form)]
            forms = forms[1:] if forms[1:] and self._is_opener(forms[0]) else forms
        return " ".join(filter(None, map(self.lemma, forms))) or fold(text.strip())

    def readings(self, text: str) -> list[str]:
        """The keys that a term may have if it was typed without its capitals; the plain one first.

        `pumpen` may be a German verb or a plural, and `aids` a plural or an acronym.
        """
        keys = [self.term(text)]
        if text.islower() and not self.pretokenized:
            if self._table.get("capitalises_nouns"):
                keys.append(self.term(text.title()))
            if text in self._table.get("homographs", "").split():
                return keys
            if len(text) <= LONGEST_ACRONYM:
                keys.append(self.term(text.upper()))
            elif (first := text.partition(" ")[0]) in self._closed and first not in self._linking:
                keys.append(self.term(first.upper() + text[len(first) :]))  # can bus
        return keys

    def identity(self, key: str) -> str:
        """What the keys of a term's variants have in common, whatever their spaces, hyphens and
        spelling."""
        if self.pretokenized:
            return key
        key = lemmatiser(self.lang).respelled(key)
        return key if key.isalpha() else _SPACING.sub("", key)

    def apart(self, key: str) -> str:
        """The key of a term's variant that has spaces for its hyphens."""
        return self.term(key.replace("-", " ")) if "-" in key else key

    def listed_lemmas(self, kind: str) -> set[str]:
        """The lemmas of one of the language's lists of function words, such as `joins`."""
        return set(map(self.lemma, languages().get(self.lang, {}).get(kind, "").split()))

    def singular(self, word: str) -> str:
        """A lower-case word without its regular plural ending or its particles, if it has any."""
        return lemmatiser(self.lang).singular(word)

    def usual_form(self, key: str, counts: dict[str, int]) -> str:
        """The form to show for a term, given how often each of its forms was written."""

        def weight(form: str) -> tuple[float, bool, str]:
            # Glossaries want singulars and base forms; sentences and titles add capitals.
            word = self.fold(form)
            base = 3.5 if word == key else 1 if self.singular(word) == word else 0.75
            unmarked = len(form) <= len(word)
            return counts[form] * base * (10 if form.islower() else 1), unmarked, form

        usual = max(counts, key=weight) if len(counts) > 1 else next(iter(counts))
        if "particles" in self._table:  # which are no part of the word
            return usual[: len(key)]
        return usual.removesuffix(CONTENT_MARK)

    def _is_code(self, word: str) -> bool:
        """Whether a word that is not all letters has some, unlike 802.11, and is no and/or."""
        return any(map(str.isalpha, word)) and not self._closed.issuperset(word.split("/"))

    def _is_opener(self, form: str) -> bool:
        """A capital letter is not: A major."""
        return (form.lower() if form[1:] else form) in self._openers and not self.key(form)

    @cached_property
    def _closed(self) -> frozenset[str]:
        return frozenset() if self.pretokenized else closed_class(self.lang)

    @cached_property
    def _linking(self) -> frozenset[str]:
        """The function words that terms are expected to hold."""
        kinds = "joins", "negations", "articles", "openers"
        return frozenset(word for kind in kinds for word in self._table.get(kind, "").split())

    @cached_property
    def _letters(self) -> dict[int, str]:
        return str.maketrans(self._table.get("letters", {}))

    @cached_property
    def _articles(self) -> frozenset[str]:
        return frozenset(self._table.get("articles", "").split())

    @cached_property
    def _openers(self) -> frozenset[str]:
        return frozenset(self._table.get("openers", "").split())

    @cached_property
    def _contractions(self) -> dict[str, str]:
        return self._table.get("contractions", {})

    @property
    def _table(self) -> dict[str, Any]:
        return {} if self.pretokenized else languages().get(self.lang, {})

    def _split_clitics(self, form: str) -> list[str]:
        if "'" not in form and "-" not in form:
            return [form]
        for joint in re.finditer("['-]", form) if len(form) < 100 else ():
            if (head := form[: joint.end()]).lower() in self._closed:
                return [head, *self._split_clitics(form[joint.end() :])]
            if (tail := form[joint.start() :]).lower() in self._closed:
                return [form[: joint.start()], tail]
        return [form]


def is_heading_word(form: str) -> bool:
    """Whether a form is in capitals, and too long to be taken for an acronym."""
    return len(form) > LONGEST_ACRONYM and form.isupper() and form.isalpha()
