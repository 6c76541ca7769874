"""What is known of each language: `languages.toml`, and general word frequencies for the rest."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from ble_torch.text.scripts import fold

# In a language without a list, the function words are the short ones among the commonest.
COMMONEST, LONGEST_FUNCTION_WORD = 60, 4
_SAME_TABLES = {"nb": "no", "nn": "no"}
WORDFREQ_CODES = {"no": "nb", "nn": "nb", "bs": "sh", "hr": "sh", "sr": "sh", "tl": "fil"}


@cache
def languages() -> dict[str, dict[str, Any]]:
    """The tables of `languages.toml`, by language."""
    tables = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
    return tables | {lang: tables[other] for lang, other in _SAME_TABLES.items()}


@cache
def closed_class(lang: str) -> frozenset[str]:
    """A language's function words, folded."""
    if listed := languages().get(lang, {}).get("closed"):
        return frozenset(fold(listed).split())
    words = general_words(lang)[:COMMONEST]
    return frozenset(
        fold(word) for word in words if len(word) <= LONGEST_FUNCTION_WORD and not word.isdigit()
    )


def general_words(lang: str) -> list[str]:
    """The words of general text, commonest first; none if wordfreq lacks the language."""
    if lang == "und":
        return []
    import wordfreq

    # Asked for a language that it lacks, wordfreq would answer with a neighbour's words.
    file = wordfreq.available_languages("small").get(WORDFREQ_CODES.get(lang, lang))
    return [word for band in wordfreq.read_cBpack(file) for word in band] if file else []
