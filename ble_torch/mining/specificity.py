"""How much a term belongs to the domain."""

import numpy as np

from ble_torch.core.task import Task


def specificity(task: Task, side: int) -> np.ndarray:
    """For each word of a side, the log of its rate in the specialised text over its general rate.

    Without a general corpus, the dictionary stands in for one: everyday words have many senses,
    and come up in many of its phrases.
    """
    vocab, own, union = task.vocabs[side], task.corpora[side], task.unions[side]
    rates = (vocab.counts + 0.5) / own.size
    if task.has_general:
        general = (union.vocab.counts_of(vocab.terms) - vocab.counts).clip(0)
        return np.log(rates / ((general + 1) / (union.size - own.size)))
    ids = vocab.ids(" ".join(task.seeds.columns[side]).split())
    mentions = np.bincount(ids[ids >= 0], minlength=len(vocab))
    return 0.5 * np.log(rates / 1e-4) - np.log((mentions + 1) / 8)
