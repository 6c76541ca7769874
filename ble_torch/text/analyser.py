"""Turns written forms into keys: the one spelling under which a term is counted."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import regex

from ble_torch.messages import InputError

# Han is written without spaces, so each character is a word and terms are found as phrases.
_WORD = r"[[\p{L}\p{M}\p{N}\u200c]--\p{Han}]+"
_FORM = regex.compile(rf"(?V1){_WORD}(?:['·-]{_WORD})*|\S")
_HAN = regex.compile(r"\p{Han}")
_HAN_GAP = regex.compile(r"(?<=\p{Han}) | (?=\p{Han})")
_SPACING = re.compile(r"(?<=\D)[ -]+(?=.)|(?<=\d)[ -]+(?=\D)")
_LETTER = regex.compile(r"\p{L}")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TYPOGRAPHY = str.maketrans("’ʼ‐‑\u200b", "''-- ", "\u00ad\ufeff\u2060")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "\u0307": ""})


def fold(text: str) -> str:
    """Lower case, without the ligatures that writers use at will."""
    return text.lower() if text.isascii() else text.lower().translate(_LIGATURES)


def unaccented(text: str) -> str:
    """Lower case, without accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))


def written(forms: list[str]) -> str:
    """Forms joined as they are in running text."""
    text = " ".join(forms).replace("' ", "'").replace(" '", "'")
    return text if text.isascii() else _HAN_GAP.sub("", text, concurrent=False)


@cache
def languages() -> dict[str, dict[str, Any]]:
    """Closed-class words and plural endings, by language."""
    return tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))


@cache
def closed_class(lang: str) -> frozenset[str]:
    return frozenset(languages().get(lang, {}).get("closed", "").split())


@cache
def _lemmatiser(lang: str) -> tuple[Any, frozenset[str]]:
    """simplemma's table from forms to lemmas (empty if it has none), and the set of lemmas."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    try:
        table = DefaultDictionaryFactory().get_dictionary(lang)
    except ValueError:
        return {}, frozenset()
    return table, frozenset(map(fold, set(table.values())))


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
        return bool(_lemmatiser(self.lang)[0])

    def forms(self, text: str) -> list[str]:
        """The words and punctuation marks of a text, in their own case."""
        if self.pretokenized:
            return text.split()
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text.replace("´", "'")).translate(_TYPOGRAPHY)
        if text.isalpha() and (text.isascii() or not _HAN.search(text, concurrent=False)):
            return [text]
        if text.isascii() and text[:-1].isalpha() and text[-1] in ",.;:?!)":  # the next most usual
            return [text[:-1], text[-1]]
        return [
            piece
            for form in _FORM.findall(text, concurrent=False)
            for piece in self._split_clitics(form)
        ]

    def key(self, form: str) -> str:
        """The term that a form counts for; empty for function words, numbers and punctuation."""
        if self.pretokenized:
            return form
        word = fold(form)
        if word in closed_class(self.lang) or not (
            word.isalpha() or _LETTER.search(word, concurrent=False)
        ):
            return ""
        if len(word) == 1 and word != word.upper():  # a variable, a unit or an initial
            return ""
        table, lemmas = _lemmatiser(self.lang)
        if word in lemmas:  # "bearing" is a word of its own, not only a form of "bear"
            return word
        singular = self.singular(word)
        if singular in lemmas:  # and "turbines" is its plural, not a form of "turbiner"
            return singular
        lemma = table.get(word) or table.get(word.capitalize())
        if not lemma and ("oe" in word or "ae" in word):
            lemma = table.get(word.replace("oe", "œ").replace("ae", "æ"))
        return fold(lemma) if lemma and " " not in lemma else singular

    def lemma(self, form: str) -> str:
        """What a form stands for inside a term: its key, or else the function word, letter or
        number that it is. Empty for punctuation."""
        if key := self.key(form):
            return key
        word = fold(form)
        return self._contractions.get(word, word) if any(map(str.isalnum, word)) else ""

    def is_article(self, form: str) -> bool:
        """Articles are no part of a term's identity, unless one could be a letter: vitamin A."""
        return len(form) > 1 and fold(form) in self._articles and not self.key(form)

    def term(self, text: str) -> str:
        """The key of a term of any length: its lemmas, without articles, joined by spaces."""
        forms = self.forms(text)
        if len(forms) > 1:
            forms = [form for form in forms if not self.is_article(form)]
            forms = forms[1:] if forms[1:] and forms[0] in self._openers else forms
        return " ".join(filter(None, map(self.lemma, forms))) or fold(text.strip())

    def identity(self, key: str) -> str:
        """What the keys of a term's variants have in common, whatever their spaces and hyphens."""
        return key if self.pretokenized else _SPACING.sub("", key)

    def singular(self, word: str) -> str:
        """A lower-case word without its regular plural ending, if it has one."""
        for ending, replacement in self._plurals:
            if match := ending.search(word):
                return word[: match.start()] + replacement
        return word

    def usual_form(self, key: str, counts: dict[str, int]) -> str:
        """The form to show for a term, given how often each of its forms was written."""

        def weight(form: str) -> tuple[float, str]:
            # Glossaries want singulars and base forms; sentences and titles add capitals.
            word = fold(form)
            base = 3.5 if word == key else 1 if self.singular(word) == word else 0.75
            return counts[form] * base * (10 if form.islower() else 1), form

        return max(counts, key=weight)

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

    @cached_property
    def _plurals(self) -> list[tuple[re.Pattern[str], str]]:
        rules = languages().get(self.lang, {}).get("plurals", [])
        return [(re.compile(ending), replacement) for ending, replacement in rules]

    def _split_clitics(self, form: str) -> list[str]:
        if "'" not in form and "-" not in form:
            return [form]
        closed = closed_class(self.lang)
        for joint in re.finditer("['-]", form) if len(form) < 100 else ():
            if (head := form[: joint.end()]).lower() in closed:
                return [head, *self._split_clitics(form[joint.end() :])]
            if (tail := form[joint.start() :]).lower() in closed:
                return [form[: joint.start()], tail]
        return [form]
