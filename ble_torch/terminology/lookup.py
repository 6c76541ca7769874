"""Finds the terms that a user asks for, however rare, and however the text spaces them."""

from collections.abc import Iterable

import torch

from ble_torch.core.text import Text
from ble_torch.core.vocab import Vocab
from ble_torch.terminology.citation import Citations, Wordings, wordings
from ble_torch.terminology.occurrences import encode, find
from ble_torch.text.analyser import written

WORDINGS = 12  # uses from which the usual one is told


def occurring(text: Text, keys: Iterable[str], device: torch.device) -> Vocab:
    """Those of some keys that the text has, with their counts and usual wordings."""
    keys = list(dict.fromkeys(keys))
    uses = find(text, encode(text, keys, device), WORDINGS)
    counts = {key: count for key, count in zip(keys, uses.counts.tolist()) if count}
    forms = {key: written(usual(found)) for key, found in zip(keys, wordings(text, uses)) if found}
    return Vocab.from_counts(counts, forms)


def usual(found: Wordings) -> list[str]:
    """The commonest of a term's wordings with the fewest words that only start with a capital."""
    return list(
        max(
            found,
            key=lambda forms: (-sum(x[1:].islower() and x.istitle() for x in forms), found[forms]),
        )
    )


def citation_forms(text: Text, keys: Iterable[str], device: torch.device) -> dict[str, str]:
    """Of those of some keys that the text has."""
    keys, cite = list(dict.fromkeys(keys)), Citations(text)
    uses = find(text, encode(text, keys, device))
    return {key: cite(found) for key, found in zip(keys, wordings(text, uses)) if found}


def usual_variants(text: Text, keys: Iterable[str], device: torch.device) -> dict[str, str]:
    """For each key, the commonest in the text of itself, its words apart and its words joined."""
    analyser = text.corpus.analyser
    joined = {analyser.identity(lemma): lemma for lemma in reversed(text.lemmas.terms)}
    variants = {
        key: [key, analyser.apart(key), joined.get(analyser.identity(key), key)] for key in keys
    }
    doubtful = (key for found in variants.values() if len(set(found)) > 1 for key in found)
    known = occurring(text, doubtful, device)
    return {key: found[known.counts_of(found).argmax()] for key, found in variants.items()}
