"""Chooses a text's terms, and makes an entry of each."""

from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import islice
from os import PathLike

import torch

from ble_torch.core.corpus import Corpus
from ble_torch.core.entry import Entry
from ble_torch.core.text import Text
from ble_torch.messages import InputError
from ble_torch.ops.runtime import pick_device, plain_torch
from ble_torch.termbases.read import read_terms
from ble_torch.terminology.acronyms import find_acronyms
from ble_torch.terminology.candidates import find_candidates
from ble_torch.terminology.entries import grouped, make_entries
from ble_torch.terminology.features import featurise
from ble_torch.terminology.occurrences import examples
from ble_torch.terminology.scorer import TermScorer
from ble_torch.text.files import StrPath

SPARE = 10  # one more entry is made for every so many, and so many more
StopList = StrPath | Iterable[str]  # a file of terms, or the terms themselves


@plain_torch()
def terms(
    corpus: Corpus,
    max_terms: int = 1000,
    *,
    exclude: StopList = (),
    device: str | torch.device | None = None,
) -> list[Entry]:
    """The terms of a corpus, the best first.

    `exclude` is a stop list: terms, or a file that `read_terms` reads. An entry is left out if any
    of its variants, or its acronym, is there.
    """
    if max_terms < 1:
        raise InputError("max_terms must be at least 1")
    excluded = excluded_identities(exclude, corpus)
    text, device = Text(corpus), pick_device(device)
    entries = choose(text, max_terms, device, excluded)
    return [
        replace(entry, example=example.sentence, document=example.document)
        for entry, example in zip(entries.values(), examples(text, list(entries), device))
    ]


def excluded_identities(exclude: StopList, corpus: Corpus) -> set[str]:
    """A stop list may be a glossary, whose side in the language of the `corpus` then counts."""
    if isinstance(exclude, str | PathLike):
        other = "fr" if corpus.lang == "en" else "en"  # any will do, since only one side is read
        exclude = read_terms(exclude, (corpus.lang, other))
    return {corpus.analyser.identity(corpus.vocab.key(term, corpus.analyser)) for term in exclude}


def choose(
    text: Text,
    max_terms: int,
    device: torch.device,
    excluded: Container[str] = (),
    *,
    words: Container[str] | None = None,
    scorer: TermScorer | None = None,
) -> dict[str, Entry]:
    """The best entries, without examples, each under the key of its commonest variant. With
    `words`, only those may be chosen, and an acronym stands for itself."""
    candidates = find_candidates(text, device)
    if not candidates.variants:
        return {}
    probs = (scorer or TermScorer.load()).to(device).probs(featurise(text, candidates)).tolist()
    scored = [x for x in zip(candidates.variants, probs) if words is None or x[0][0] in words]
    groups = grouped(text, scored, find_acronyms(text) if words is None else {})
    identity = text.corpus.analyser.identity
    allowed = [x for x in groups if all(identity(key) not in excluded for key in x.keys)]
    best = sorted(allowed, key=lambda group: -group.score)
    # Some will turn out to have the same citation form as a better one.
    entries = make_entries(text, best[: max_terms + max_terms // SPARE + SPARE], device)
    return dict(islice(entries.items(), max_terms))
