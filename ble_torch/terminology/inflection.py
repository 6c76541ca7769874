"""Takes the inflection off a word or a noun phrase, by the rules of its family of languages.

There is no tagger. Parts of speech and genders are told from endings, the lemmatiser's table and
the way that the text uses each word.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import Any

from ble_torch.core.text import Text
from ble_torch.terminology.usage import Usage

NOUN_SHARE = 0.25  # of a noun's uses that follow a determiner, at least
INVARIABLE_SHARE = 0.1  # of a word's uses after a singular determiner, from which it is no plural
SHORTEST_PART = 3  # letters in a part of a compound
ENDING_VOTES = 1.5  # a noun's ending says more of its gender than one determiner, less than two
SINGULAR, PLURAL = "s", "p"


@cache
def _grammars() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("inflection.toml").read_text("utf-8"))


def grammar_of(text: Text) -> "Grammar":
    rules = _grammars().get(text.corpus.analyser.lang, {})
    families = {"english": English, "romance": Romance, "germanic": Germanic, "slavic": Slavic}
    return families.get(rules.get("family", ""), Grammar)(text, rules)


def _by_word(groups: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in groups.items() for word in words.split()}


def _cased_like(model: str, word: str) -> str:
    """A word with the capitals of the form that it was made from, as far as they are alike."""
    shared = len(list(takewhile(lambda x: x[0] == x[1], zip(model.lower(), word.lower()))))
    if not shared and model.istitle():
        return word.capitalize()
    return model[:shared] + word[shared:].lower()


def _tails(word: str) -> list[str]:
    """A word, then what could be its last part."""
    return [word, *(word[i:] for i in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1))]


class Grammar:
    """A language without rules, whose wordings stay as they are."""

    def __init__(self, text: Text, rules: dict[str, Any]) -> None:
        self.rules, self.analyser = rules, text.corpus.analyser
        determiners = _by_word(rules.get("determiners", {}))
        self.usage = Usage(text, determiners, rules.get("capitalises_nouns", False))
        self.pluralia = tuple(rules.get("pluralia", "").split())
        self.table = self.usage.table

    def uninflected(self, forms: Sequence[str]) -> list[str]:
        """What follows a preposition or a code is a complement, and keeps its case and number."""
        core = list(takewhile(self._is_word, forms))
        if not core:
            return list(forms)
        built = [self.word(core[0])] if len(forms) == 1 else self.phrase(core)
        return [*map(_cased_like, core, built), *forms[len(built) :]]

    def word(self, form: str) -> str:
        return form

    def phrase(self, forms: list[str]) -> list[str]:
        """The first few forms, as far as they change."""
        return forms

    def _is_word(self, form: str) -> bool:
        return bool(self.analyser.key(form)) or form.lower() == "non"

    def _known(self, word: str) -> bool:
        return word in self.table or word in self.usage.counts

    def _alike(self, word: str, other: str) -> bool:
        return self.analyser.lemma(word) == self.analyser.lemma(_cased_like(word, other))

    def _rewritten(self, word: str, rules: str) -> Iterator[str]:
        for pattern, replacement in self.rules.get(rules, []):
            if re.search(pattern, word):
                yield re.sub(pattern, replacement, word)

    def _base(self, word: str) -> str:
        """Of a verb or an adjective. A participle is an adjective if the text lacks its verb."""
        lemma = self.table.get(word, word)
        if lemma not in self.usage.counts and not word.startswith(lemma):
            participles = self._rewritten(word, "participles")
            return next((x for x in participles if self.table.get(x) in (lemma, x)), lemma)
        return lemma


class English(Grammar):
    """The head comes last, and only it inflects."""

    def word(self, form: str) -> str:
        lemma = self.analyser.lemma(form)
        is_verb = form.islower() and form.endswith(("ed", "ing")) and lemma in self.usage.counts
        return lemma if is_verb else self._singular(form)

    def phrase(self, forms: list[str]) -> list[str]:
        return [*forms[:-1], self._singular(forms[-1])]

    def _singular(self, form: str) -> str:
        word = form.lower()
        if word in self.pluralia or not re.search("([sai]|ae|men|children|feet|teeth|mice)$", word):
            return word
        regular = self.analyser.singular(word)
        for singular in regular, self.table.get(word, word):
            if singular != word and self._known(singular) and self._alike(form, singular):
                return singular
        return word if word in self.table or form.istitle() else regular


class Romance(Grammar):
    """A noun and its adjectives lose their plural, and keep their gender."""

    def word(self, form: str) -> str:
        word = form.lower()
        if word in self.pluralia:
            return word
        singular = self._singular(form)
        if not form.islower() or self._is_noun(word, singular):
            return singular
        bases = (self._base(x) for x in (word, singular) if x in self.table)
        return next((base for base in bases if self._alike(word, base)), singular)

    def phrase(self, forms: list[str]) -> list[str]:
        head = next((form for form in forms if not self._comes_before(form.lower())), forms[0])
        return forms if head.lower() in self.pluralia else list(map(self._singular, forms))

    def _comes_before(self, word: str) -> bool:
        return self.table.get(word, word) in self.rules["before"].split()

    def _is_noun(self, *forms: str) -> bool:
        announced = sum(self.usage.announced(form).total() for form in forms)
        uses = sum(self.usage.counts[form] for form in forms)
        return announced >= NOUN_SHARE * uses and not self._comes_before(forms[0])

    def _singular(self, form: str) -> str:
        word = form.lower()
        announced, lemma = self.usage.announced(word), self.table.get(word)
        if announced[SINGULAR] > INVARIABLE_SHARE * self.usage.counts[word]:  # le temps
            return word
        singulars = [x for x in self._rewritten(word, "plurals") if self._alike(form, x)]
        if lemma == word or not form.islower():  # "cours" and "Alpes" need the text's word for it
            singulars = [x for x in singulars if x in self.usage.counts]
        if lemma:
            singulars.sort(key=lambda x: self.table.get(x) != lemma)
        known = next(filter(self._known, singulars), None)
        return known or (singulars[-1] if singulars and word.endswith("s") else word)


class Declined(Grammar):
    """The head goes into the nominative singular, and its adjectives agree with its gender."""

    def __init__(self, text: Text, rules: dict[str, Any]) -> None:
        super().__init__(text, rules)
        self.endings = _by_word(rules["endings"])

    def _is_plurale(self, word: str) -> bool:
        return any(tail in self.pluralia for tail in _tails(word))

    def _stems(self, word: str) -> list[tuple[str, str]]:
        """The ways to read a word as an adjective's stem and ending, the longest ending first."""
        cuts = range(max(2, len(word) - max(map(len, self.endings))), len(word))
        return [(word[:cut], word[cut:]) for cut in cuts if word[cut:] in self.endings]

    def _agreeing(self, stem: str, gender: str) -> str:
        forms = [stem + ending for ending in self.rules["nominatives"][gender].split(" ")]
        return next(filter(self._known, forms), forms[0])

    def _gender(self, noun: str, clues: Counter[str]) -> str:
        """The gender that most clues allow, each clue being a string of genders."""
        usual = next(x for pattern, x in self.rules["genders"] if re.search(pattern, noun))
        genders = [*usual, *(x for x in self.rules["nominatives"] if x != PLURAL)]
        return max(
            genders,
            key=lambda x: ENDING_VOTES * (x in usual) + sum(n for y, n in clues.items() if x in y),
        )


class Germanic(Declined):
    """Adjectives come before the head, which may be a compound that no table has."""

    def word(self, form: str) -> str:
        if not (self.usage.capitalises_nouns and form.islower()):
            return self._nominative(form)
        if form in self.table:
            return self._base(form)
        stems = [stem for stem, _ in self._stems(form) if self._alike(form, stem)]
        return stems[0] if stems else form

    def phrase(self, forms: list[str]) -> list[str]:
        head = len(forms) - 1
        if self.usage.capitalises_nouns:
            head = next((i for i in range(len(forms)) if self._is_noun(forms, i)), -1)
            if head < 0:
                return forms
        noun = self._nominative(forms[head]).lower()
        gender = PLURAL if self._is_plurale(noun) else self._gender(noun, self._clues(noun))
        return [*(self._adjective(form.lower(), gender) for form in forms[:head]), noun]

    def _is_noun(self, forms: list[str], place: int) -> bool:
        """Adjectives have capitals too, in names: Europäische Union."""
        form = forms[place]
        is_adjective = form not in self.table and form.lower() in self.table and forms[place + 1 :]
        return not form.islower() and not is_adjective

    def _nominative(self, form: str) -> str:
        word = form.lower()
        if self._is_plurale(word):
            return word
        for tail in _tails(word):
            entry = tail.capitalize() if self.usage.capitalises_nouns else tail
            if lemma := self.table.get(entry):
                noun = word.removesuffix(tail) + lemma.lower()
                if self._alike(form, noun):
                    return noun
                break
        lemma = self.analyser.lemma(form)
        return lemma if lemma in self.usage.counts else word

    def _clues(self, noun: str) -> Counter[str]:
        """The determiners of a noun and of its last part, but for those that may be plural."""
        clues, like_plural = Counter[str](), noun.endswith(("er", "el", "en"))
        for tail in _tails(noun):
            for genders, count in self.usage.announced(tail).items():
                if not (like_plural and PLURAL in genders):
                    clues[genders] += count
            if clues.total() > ENDING_VOTES and any(len(x.strip(PLURAL)) == 1 for x in clues):
                break
        return clues

    def _adjective(self, word: str, gender: str) -> str:
        lemma = self.table.get(word, "")
        if not (stems := self._stems(word)) or (lemma == word and word + "e" in self.table):
            return word  # an adverb, such as "sicher"
        if self.rules["nominatives"][gender] in self.endings:
            return self._agreeing(stems[0][0], gender)
        built = self._agreeing(lemma or word, gender)  # from the bare form: grote, groot
        return built if self._known(built) else lemma or word


class Slavic(Declined):
    """The head is the first noun. Later nouns are its complements."""

    def word(self, form: str) -> str:
        word = form.lower()
        if (adjective := self._as_adjective(word)) and not self._listed_noun(word):
            lemma = self.table.get(word, "")
            is_masculine = lemma.startswith(adjective[0]) and self._is_masculine(lemma)
            return lemma if is_masculine else self._agreeing(adjective[0], "m")
        return self._nominative(word)

    def phrase(self, forms: list[str]) -> list[str]:
        words = [form.lower() for form in forms]
        readings = [self._as_adjective(word) for word in words]
        nouns = [i for i, reading in enumerate(readings) if not reading]
        listed = [i for i, word in enumerate(words) if self._listed_noun(word)]
        head = min(nouns + listed, default=0)
        noun, stop = self._nominative(words[head]), head + 1
        if self._is_verb(noun):  # an instruction: zaznacz opcję
            return forms if head else [noun]
        while stop < len(words) and readings[stop] and stop not in listed:
            if not re.search(self.rules.get("after", "$^"), f"{words[head]} {words[stop]}"):
                break
            stop += 1
        clues = Counter(
            self.endings[x[1]] for i, x in enumerate(readings[:stop]) if x and i != head
        )
        clues["f"] += self._has_instrumental(noun)
        gender = PLURAL if self._is_plurale(noun) else self._gender(noun, clues)
        return [
            self._declined(words[i], reading[0], gender) if reading and i != head else noun
            for i, reading in enumerate(readings[:stop])
        ]

    def _declined(self, word: str, stem: str, gender: str) -> str:
        return self.word(word) if gender == "m" else self._agreeing(stem, gender)

    def _is_masculine(self, word: str) -> bool:
        return word.endswith(tuple(self.rules["nominatives"]["m"].split()))

    def _is_verb(self, lemma: str) -> bool:
        is_infinitive = bool(re.search(self.rules["infinitive"], lemma))
        return is_infinitive and not self._has_instrumental(lemma)  # as sieć has

    def _has_instrumental(self, lemma: str) -> bool:
        return any(self.table.get(x) == lemma for x in self._rewritten(lemma, "instrumentals"))

    def _as_adjective(self, word: str) -> tuple[str, str] | None:
        witnesses = [group.split() for group in self.rules["witnesses"]]
        for stem, ending in self._stems(word):
            # A word that the table lacks may end in one that it has: nie-parzysty.
            parts = [stem] if word in self.table else [x for x in _tails(stem) if x[SHORTEST_PART:]]
            for part in parts:
                if all(any(self._known(part + x) for x in group) for group in witnesses):
                    return stem, ending
        return None

    def _listed_noun(self, word: str) -> str | None:
        lemma = self.table.get(word, "")
        for noun in self._rewritten(word, "nouns"):
            if self._as_adjective(word) or lemma in ("", noun) or self._is_verb(lemma):
                return noun
        return word if word in self.pluralia else None

    def _nominative(self, word: str) -> str:
        if noun := self._listed_noun(word):
            return noun
        # The table has one lemma for each form, and it may be a rare homograph's.
        variants = sorted({form.lower() for form in self.usage.variants(word)} | {word})
        lemmas = Counter(filter(None, map(self.table.get, variants)))
        own = self.table.get(word, "")
        key = self.analyser.lemma(word)
        if lemmas[key] > 1 and not self._is_verb(key):
            return key
        lemmas[own] *= 2
        for lemma, count in lemmas.most_common():
            if count and self._alike(word, lemma) and (lemma == own or not self._is_verb(lemma)):
                return lemma
        return key if self._known(key) else word
