"""What a column's title says: `Terme (FR)`, `English_United_Kingdom`, `target`, `Notes`."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import regex

from ble_torch.termbases.concepts import SOURCE, TARGET
from ble_torch.text.analyser import unaccented
from ble_torch.text.tags import language_code

ID, STATUS, OTHER = "id", "status", "other"
# In a title with several of these words, such as "target term notes", the earliest role wins.
_ROLES = {
    STATUS: "status statut estado stato evaluation info",
    ID: "id no nr concept entry",
    OTHER: """def definition definicion definizione note notes nota notas comment comments
        commentaire commentaires kommentar remark remarks remarque remarques bemerkung anmerkung
        description example examples exemple beispiel ejemplo context contexte kontext contexto
        domain domains domaine subject fachgebiet dominio category categorie pos gender genre genus
        score count frequency frequence freq rank confidence date""",
    TARGET: """target tgt trg cible ziel zieltext zielsprache destino translation translations
        traduction ubersetzung traduccion traduzione traducao vertaling tłumaczenie перевод
        译文 翻译 訳語 訳文""",
    SOURCE: """source src term terms terme termes word words mot mots headword begriff benennung
        wort quelltext ausgangssprache origen termin termino termine termo термин 原文 术语 用語""",
}
_ROLE_OF = {unaccented(word): role for role, words in _ROLES.items() for word in words.split()}
_LANGUAGE_WORDS = {"language", "lang", "langue", "sprache", "idioma", "lingua", "jezyk", "язык"}
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CODE = re.compile(r"[a-z]{2,3}(-([a-z]{4}|[a-z]{2}|\d{3}))*")
_ALSO_WORDS = {"in", "to"}  # far more often than they are codes
MAX_TITLE_WORDS = 6
# Values of a status field that rule a term out. NonTerm is memoQ's.
REJECTED = re.compile(
    r"(?i)\b(deprecated|superseded|obsol[eè]te|forbidden|rejected|not ?recommended|do not use"
    r"|nonterm|interdit|déconseillé|verboten|veraltet|abgelehnt)"
)


class Title(NamedTuple):
    role: str = ""
    tag: str = ""  # the language of a column of terms
    loose: bool = False  # the language is named among unknown words


def parse_title(text: str, asked: Collection[str]) -> Title:
    """`asked` has the codes of the languages wanted, which are recognised however rare."""
    words = _WORD.findall(text.lower())
    if len(words) > MAX_TITLE_WORDS:
        return Title()
    plain = [unaccented(word) for word in words]
    roles = {_ROLE_OF.get(word) for word in plain}
    role = next((role for role in _ROLES if role in roles), "")
    rest = [
        word
        for word, known in zip(words, plain)
        # One letter is a prefix, as in IATE's T_TERM, and a digit numbers synonyms.
        if known not in _ROLE_OF and known not in _LANGUAGE_WORDS and len(word.encode()) > 1
    ]
    if role == ID and len(words) > 1 and (tag := language_tag(text, asked)):  # id-ID, no-NO
        return Title("", tag)
    if role in (STATUS, ID, OTHER):
        return Title(role)
    if _LANGUAGE_WORDS.intersection(plain) and not rest:
        return Title(OTHER)
    if not rest:
        return Title(role)
    if tag := language_tag(" ".join(rest), asked):
        return Title(role, tag)
    named = [tag for word in rest if len(word) > 3 and (tag := language_tag(word, asked))]
    return Title(role, named[0], loose=True) if named and not text.islower() else Title()


def language_tag(text: str, asked: Collection[str] = ()) -> str:
    """The tag for a language's tag, or its name in any language, with its region. Else empty."""
    words = _WORD.findall(text.lower())
    if not 0 < len(words) <= MAX_TITLE_WORDS:
        return ""
    if _CODE.fullmatch(tag := "-".join(words)) and (code := language_code(tag)):
        # Nearly any three letters are the code of some language.
        is_usual = len(code) == 2 or code == "fil"
        return tag if code in asked or (is_usual and tag not in _ALSO_WORDS) else ""
    name = " ".join(words)
    if len(name.encode()) < 4:
        return ""
    first, whole = _named(words[0], asked), _named(name, asked)
    # langcodes ignores what follows a name, and "French horn" is no language.
    if len(words) == 1 or whole != first:
        return whole
    variety = first and _variety(" ".join(words[1:]))
    return f"{first.partition('-')[0]}-{variety}" if variety else ""


def _named(name: str, asked: Collection[str]) -> str:
    import langcodes
    from langcodes.language_lists import CLDR_LANGUAGES

    with suppress(LookupError):
        code = language_code(tag := str(langcodes.find(name))) or ""
        # Thousands of small languages are named like ordinary words.
        if len(code) == 2 or code in CLDR_LANGUAGES or code in asked:
            return tag
    return ""


def _variety(name: str) -> str:
    """The subtag of a region or a script."""
    import langcodes

    if len(name) == 2 and langcodes.tag_is_valid(f"und-{name}"):
        return name
    for kind in ("territory", "script"):
        with suppress(LookupError):
            return getattr(langcodes.Language.find_name(kind, name), kind)
    return ""
