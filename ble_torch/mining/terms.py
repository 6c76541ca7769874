"""Chooses the terms to translate when the user names none."""

import numpy as np

from ble_torch.core.task import Task
from ble_torch.mining.specificity import specificity
from ble_torch.terminology.phrases import find_phrases

PHRASE_SHARE = 0.3


def choose_terms(task: Task, count: int, phrases: bool) -> list[str]:
    """The source terms that are both frequent and specific, as they are shown; the best first."""
    vocab, specific = task.vocabs[0], specificity(task, 0).clip(-3, 6)
    wordlike = [(len(t) > 2 and not t[0].isdigit()) or max(t) >= "\u2e80" for t in vocab.terms]
    merits = np.where(wordlike, np.log1p(vocab.counts) * (specific + 3.1), 0)
    chosen = []
    if phrases:
        found = find_phrases(task, 0)
        members = [vocab.ids(w for w in term.split() if w in vocab) for term in found.vocab.terms]
        free = found.vocab.counts * found.free
        # Words that go with many others make phrases by chance; a term's words need each other.
        cohesion = free / [vocab.counts[words].min() for words in members]
        worth = np.log1p(free * cohesion**0.5) * [specific[words].mean() + 3.1 for words in members]
        worth *= (found.free >= 0.4) * np.array([merits[words].all() for words in members], bool)
        best = np.argsort(-worth, kind="stable")[: int(PHRASE_SHARE * count)]
        chosen = [(worth[i], found.vocab.forms[i]) for i in best if worth[i]]
    best = np.argsort(-merits, kind="stable")[: count - len(chosen)]
    chosen += [(merits[i], vocab.forms[i]) for i in best if merits[i] or not merits.any()]
    return [form for _, form in sorted(chosen, key=lambda pair: -pair[0])]
