"""Chooses a text's terms, and makes an entry of each."""

from collections.abc import Collection, Container, Iterable
from dataclasses import replace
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
from ble_torch.terminology.citation import Citations, Wordings, wordings
from ble_torch.terminology.features import featurise
from ble_torch.terminology.occurrences import encode, examples, find
from ble_torch.terminology.scorer import TermScorer
from ble_torch.text.analyser import fold, written
from ble_torch.text.files import StrPath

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
    excluded: Collection[str] = (),
    *,
    words: Container[str] | None = None,
    scorer: TermScorer | None = None,
) -> dict[str, Entry]:
    """The best entries, without examples, each under the key of its commonest variant. With
    `words`, only those may be chosen, and an acronym stands for itself."""
    identity, excluded = text.corpus.analyser.identity, set(excluded)
    candidates = find_candidates(text, device)
    if not candidates.variants:
        return {}
    probs = (scorer or TermScorer.load()).to(device).probs(featurise(text, candidates)).tolist()

    long_forms = find_acronyms(text) if words is None else {}
    variants = {identity(keys[0]): keys for keys in candidates.variants}
    scores: dict[str, float] = {}
    acronyms: dict[str, list[str]] = {}
    for short, long in long_forms.items():
        variants.setdefault(identity(long), [long])
        acronyms.setdefault(identity(long), []).append(short)
        if identity(short) in excluded:
            excluded.add(identity(long))
    for keys, prob in zip(candidates.variants, probs):
        name = identity(next((long_forms[key] for key in keys if key in long_forms), keys[0]))
        if name not in excluded and (words is None or keys[0] in words):
            scores[name] = max(prob, scores.get(name, 0))
    best = sorted(scores, key=lambda name: -scores[name])[:max_terms]

    keys = list(dict.fromkeys(key for x in best for key in variants[x] + acronyms.get(x, [])))
    uses, cite = find(text, encode(text, keys, device)), Citations(text)
    counts, worded = dict(zip(keys, uses.counts.tolist())), dict(zip(keys, wordings(text, uses)))
    entries = {}
    for name in best:
        shorts = sorted(acronyms.get(name, []), key=lambda key: -counts[key])
        if own := [key for key in variants[name] + shorts if counts[key]]:
            term = cite(worded[own[0]])
            entries[own[0]] = Entry(
                term,
                round(scores[name], 4),
                sum(map(counts.__getitem__, set(own))),
                _variants(term, [worded[key] for key in own if key not in shorts]),
                cite(worded[shorts[0]]) if shorts and counts[shorts[0]] else "",
            )
    return entries


def _variants(term: str, of_keys: list[Wordings]) -> tuple[str, ...]:
    """The other ways in which a term is written, whatever their case."""
    found = {fold(term): term}
    for counts in of_keys:
        for wording in sorted(counts, key=lambda wording: -counts[wording]):
            variant = written(list(wording))
            if variant.islower() or fold(variant) not in found:
                found[fold(variant)] = variant
    return tuple(found.values())[1:]
