"""Takes the inflection off a content word, with simplemma's tables and each language's rules."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property

from ble_torch.text.languages import general_words, languages
from ble_torch.text.scripts import fold

_SIMPLEMMA_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs", "fil": "tl"}


@cache
def lemmatiser(lang: str) -> "Lemmatiser":
    kinds = {"de": German, "el": Greek, "ko": Korean, "pl": Polish}
    usual = Cautious if languages().get(lang, {}).get("lemmas_stand") else Lemmatiser
    return kinds.get(lang, usual)(lang)


class Lemmatiser:
    """Follows the table, as suits a language in which most uses of a noun are inflected."""

    def __init__(self, lang: str) -> None:
        self.lang, self.rules = lang, languages().get(lang, {})
        self.plurals = [(re.compile(old), new) for old, new in self.rules.get("plurals", [])]
        spellings = self.rules.get("spellings", [])
        self.spellings = [(re.compile(old), new) for old, new in spellings]
        self.any_spelling = re.compile("|".join(old for old, _ in spellings))
        self.exceptions: dict[str, str] = self.rules.get("lemmas", {})

    def __call__(self, word: str, capitalised: bool) -> str:
        """The lemma of a folded word."""
        return self.exceptions.get(word) or self._lemma(word, capitalised)

    @property
    def is_available(self) -> bool:
        return bool(self.rules.get("uninflected") or self.table)

    @cached_property
    def table(self) -> Mapping[str, str]:
        """From forms to lemmas; empty if simplemma lacks the language."""
        from simplemma.strategies.dictionaries import DefaultDictionaryFactory

        code = _SIMPLEMMA_CODES.get(self.lang, self.lang)
        try:
            return DefaultDictionaryFactory().get_dictionary(code)
        except ValueError:
            return {}

    def singular(self, word: str) -> str:
        """A folded word without its regular ending, if it has one."""
        for ending, replacement in self.plurals:
            if match := ending.search(word):
                return word[: match.start()] + replacement + word[match.end() :]
        return word

    def respelled(self, key: str) -> str:
        """One spelling for a key and its variants, which need not be a real one."""
        if self.any_spelling.search(key):
            for variant, usual in self.spellings:
                key = variant.sub(usual, key)
        return key

    def _lemma(self, word: str, capitalised: bool) -> str:
        lemma = self._listed(word) or self.singular(word)
        if lemma == word or (further := self._listed(lemma)) in ("", lemma):
            return lemma
        # The table takes this lemma for another word's form, so its own forms must go with it.
        is_mutual = self._listed(further) == lemma  # Dutch pomp and pompen
        return min(sorted([lemma, further]), key=len) if is_mutual else further

    def _listed(self, word: str) -> str:
        """The table's lemma, or nothing."""
        lemma = self.table.get(word) or self.table.get(word.capitalize())
        if not lemma and ("oe" in word or "ae" in word):
            lemma = self.table.get(word.replace("oe", "œ").replace("ae", "æ"))
        return fold(lemma) if lemma and " " not in lemma else ""


class Cautious(Lemmatiser):
    """For languages whose participles become nouns: a word that is a lemma stays itself."""

    @cached_property
    def lemmas(self) -> frozenset[str]:
        return frozenset(map(fold, set(self.table.values())))

    def _lemma(self, word: str, capitalised: bool) -> str:
        if word in self.lemmas:  # "bearing" is a word of its own, not only a form of "bear"
            return word
        singular = self.singular(word)
        if singular in self.lemmas:  # and "turbines" is its plural, not a form of "turbiner"
            return singular
        if not (lemma := self._listed(word)):
            return singular
        return word if self.respelled(word) in self.lemmas else lemma  # signalling, as signaling


class German(Cautious):
    """Many forms of nouns are spelled like a verb's, and only the capital tells them apart."""

    ADJECTIVES = ("isch", "lich", "bar", "ig", "ell", "los", "sam")  # which no noun is made of

    def _lemma(self, word: str, capitalised: bool) -> str:
        noun, other = (fold(self.table.get(form, "")) for form in (word.capitalize(), word))
        if "ß" not in word:  # the table has spellings from before 1996: Einflüsse, Einfluß
            noun = noun.replace("ß", "ss")
        if not (capitalised and noun) and (stem := self._adjective_stem(word)):
            return self._listed(stem) or stem  # externe, ausgewählte
        is_verb = other.endswith("n")
        if other and not is_verb and (not capitalised or other.endswith(self.ADJECTIVES)):
            return other
        if word in self.lemmas:
            # Pumpen is the plural of Pumpe, though pumpen is a verb; Pumpe is no plural of Pump.
            return noun if capitalised and noun and word.endswith("n") else word
        if noun and (capitalised or not other or word.endswith("e")):
            return noun  # Werte, which is not from werten
        return other or self._compound(self.singular(word))

    def _adjective_stem(self, word: str) -> str:
        """Of an adjective or a participle, many of which the table lacks or has as nouns."""
        stem = re.sub("(?<=...)e[mnrs]?$", "", word)
        looks_it = re.search("(iert|ge.{3,}[^f]t|isch|lich|bar|...end)$", stem)
        is_new = word not in self.table or self.table[word] in (word, stem)
        return stem if stem + "em" in self.table or (looks_it and is_new) else ""

    def _compound(self, word: str) -> str:
        """A compound that the table lacks inflects as its longest known end does."""
        for start in range(3, len(word) - 3):
            if (head := word[start:]).capitalize() in self.table:
                return word[:start] + self(head, capitalised=True)
        return word


class Polish(Lemmatiser):
    """The table takes verbal nouns, which many terms are, for forms of their verbs."""

    VERBAL_NOUN = re.compile("(?<=..)([ae]n|[ęiyu]c)i(?:e|a|u|em|om|ami|ach)$|(?<=..)([ae])ń$")

    def _listed(self, word: str) -> str:
        lemma = super()._listed(word)
        if lemma.endswith(("ć", "c")) and (ending := self.VERBAL_NOUN.search(word)):
            noun = word[: ending.start()] + (ending[1] or ending[2] + "n") + "ie"
            # Its genitive shows it: "ustawiacie" is a verb's form, and there is no "ustawiacia".
            return noun if noun[:-1] + "a" in self.table else lemma
        if lemma:
            return self._commoner(lemma)
        ends = (word[start:] for start in range(2, len(word) - 5))
        end = next((end for end in ends if end in self.table), "")
        return end and word.removesuffix(end) + self._listed(end)  # pod-formularza

    def _commoner(self, lemma: str) -> str:
        """The table gives forms of plik and rysunek to the rare "plika" and "rysunki"."""
        stem, hard = lemma[:-1], lemma.removesuffix("ia") + "a"
        if self.table.get(hard) == hard and hard in self._common and lemma not in self._common:
            return hard  # baza, not bazia
        masculine = self.table.get(stem + "em") or self.table.get(stem + "iem") or ""
        if lemma[-1] not in "aeiy" or masculine not in (stem, f"{stem[:-1]}e{stem[-1:]}"):
            return lemma
        is_rare = not {stem + "ę", stem + "ą"} & self._common
        is_commoner = masculine in self._common or lemma not in self._common
        return masculine if masculine and is_rare and is_commoner else lemma

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset(general_words(self.lang))


class Greek(Lemmatiser):
    """Words in capitals are written without their accent."""

    def _listed(self, word: str) -> str:
        stressed = (
            unicodedata.normalize("NFC", f"{word[: vowel.end()]}\u0301{word[vowel.end() :]}")
            for vowel in re.finditer("[αεηιουω]", word)
        )
        return super()._listed(word) or next(filter(None, map(super()._listed, stressed)), "")


class Korean(Lemmatiser):
    """Particles and light verbs are written onto their noun, and are taken for its endings."""

    is_available = True

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self.known = {word: rank for rank, word in enumerate(general_words(lang))}
        self.anywhere, self.after_vowel, self.after_consonant, self.ambiguous = (
            frozenset(self.rules["particles"][kind].split())
            for kind in ("anywhere", "after_vowel", "after_consonant", "ambiguous")
        )
        self.longest = max(map(len, self.anywhere | self.after_consonant))

    def singular(self, word: str) -> str:
        if word in self.known:  # 속도 (speed) only looks as if it ended in 도 (too)
            return word
        cuts = range(max(1, len(word) - self.longest), len(word))
        stems = [word[:cut] for cut in cuts if self._is_particle(word[cut:], word[:cut])]
        known = (stem for stem in stems if len(stem) > 1 and stem in self.known)
        stem = next(known, stems[0] if stems else word)
        return stem.removesuffix("들") if len(stem) > 2 else stem  # the plural

    def _lemma(self, word: str, capitalised: bool) -> str:
        return self.singular(word)

    def _is_particle(self, ending: str, stem: str) -> bool:
        if ending in self.ambiguous and stem not in self.known:
            whole, cut = (self.known.get(end, math.inf) for end in (stem[-1] + ending, stem[-2:]))
            if whole < cut:  # it ends a compound's last word: 회전속도
                return False
        jamo = unicodedata.normalize("NFD", stem[-1])
        if len(jamo) == 1:  # not Hangul, so its sound is unknown
            return ending in self.anywhere | self.after_vowel | self.after_consonant
        fitting = self.after_consonant if len(jamo) == 3 else self.after_vowel
        if jamo[-1] == "\u11af" and ending.startswith("로"):  # after ㄹ, as after a vowel
            fitting = self.after_vowel
        return ending in self.anywhere or ending in fitting
