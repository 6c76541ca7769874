"""Whether two words are of one kind, from their endings and the function words beside them.

It tells `rotation` from `rotate` and `rotary`, which share their subject, without a tagger.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.task import SIDES, Task
from ble_torch.core.text import Text
from ble_torch.core.vocab import Vocab
from ble_torch.embeddings.mapping import Mapping
from ble_torch.methods.base import Method, Scorer
from ble_torch.methods.embedding import dense_scorer
from ble_torch.text.analyser import closed_class, fold

NEIGHBOURS = 48  # the commonest forms that are told apart, on either side of a word
ENDINGS = 64


@dataclass(frozen=True)
class Grammar(Method):
    def fit(self, task: Task) -> Scorer:
        x, z = (task.once(_profiles, task.text(s), task.vocabs[s], task.device) for s in SIDES)
        to_x, to_z = Mapping("whitened").fit(x, z, task.pairs())
        return dense_scorer(normalize(to_x(x)), normalize(to_z(z)))


def _profiles(text: Text, vocab: Vocab, device: torch.device) -> Tensor:
    """[terms, features]"""
    folded, corpus = list(map(fold, text.forms)), text.corpus
    counts = np.bincount(text.caseless, text.form_counts, len(folded))
    if not corpus.analyser.pretokenized and closed_class(corpus.lang):
        counts = np.where(text.form_words < 0, counts, counts // 100)
    kinds = np.full(len(folded), NEIGHBOURS)
    common = np.argsort(-counts, kind="stable")[:NEIGHBOURS]
    kinds[common] = np.arange(len(common))
    kinds = kinds[text.caseless]
    terms = np.append(vocab.ids(text.lemmas.terms), -1)[text.form_lemmas]  # of each form

    neighbours = np.zeros((2, len(vocab) * (NEIGHBOURS + 1)))
    for _, stream in text.blocks():
        places = np.flatnonzero(terms[stream] >= 0)
        for table, shift in zip(neighbours, (-1, 1)):
            cells = terms[stream[places]] * (NEIGHBOURS + 1) + kinds[stream[places + shift]]
            table += np.bincount(cells, minlength=len(table))
    # How it is written: in lower case or not, and as its key or inflected.
    as_key = np.array([t >= 0 and vocab.terms[t] == f for t, f in zip(terms.tolist(), folded)])
    styles = 2 * np.array([form.islower() + 2 * form.isupper() for form in text.forms]) + as_key
    known = terms >= 0
    written = np.bincount((terms * 6 + styles)[known], text.form_counts[known], len(vocab) * 6)

    def shares(table: np.ndarray) -> Tensor:
        return normalize(torch.from_numpy(table.reshape(len(vocab), -1)).to(device).float().sqrt())

    blocks = [*map(shares, neighbours), 0.7 * shares(written)]
    for size in (2, 3):
        endings = [term[-size:] for term in vocab.terms]
        ids = Vocab.from_terms([ending for ending, _ in Counter(endings).most_common(ENDINGS)]).ids(
            endings
        )
        blocks.append(0.4 * torch.from_numpy(ids[:, None] == np.arange(ENDINGS)).to(device))
    return torch.cat(blocks, 1)
