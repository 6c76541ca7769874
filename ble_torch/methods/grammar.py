"""Whether two words are of one kind, from their endings and the function words beside them.

It tells `rotation` from `rotate` and `rotary`, which share their subject, without a tagger.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.excerpt import Excerpt
from ble_torch.core.task import SIDES, Task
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
        x, z = (task.once(_profiles, task.excerpt(s), task.vocabs[s], task.device) for s in SIDES)
        to_x, to_z = Mapping("whitened").fit(x, z, task.pairs())
        return dense_scorer(normalize(to_x(x)), normalize(to_z(z)))


def _profiles(excerpt: Excerpt, vocab: Vocab, device: torch.device) -> Tensor:
    """[terms, features]"""
    stream, folded = excerpt.caseless, list(map(fold, excerpt.forms))
    counts = np.bincount(stream, minlength=len(folded))
    if not excerpt.corpus.analyser.pretokenized and closed_class(excerpt.corpus.lang):
        counts = np.where(excerpt.form_terms < 0, counts, counts // 100)
    kinds = np.full(len(folded), NEIGHBOURS)
    common = np.argsort(-counts, kind="stable")[:NEIGHBOURS]
    kinds[common] = np.arange(len(common))
    known = excerpt.terms < len(vocab)
    places, terms = excerpt.places[known], excerpt.terms[known]

    def shares(values: np.ndarray, width: int) -> Tensor:
        table = np.bincount(terms * width + values, minlength=len(vocab) * width)
        return normalize(torch.from_numpy(table.reshape(-1, width)).to(device).float().sqrt())

    # How it is written: in lower case or not, and as its key or inflected.
    keys = np.array(
        [
            t >= 0 and excerpt.corpus.vocab.terms[t] == f
            for t, f in zip(excerpt.form_terms.tolist(), folded)
        ]
    )
    styles = 2 * np.array([form.islower() + 2 * form.isupper() for form in excerpt.forms]) + keys
    blocks = [shares(kinds[stream[places + shift]], NEIGHBOURS + 1) for shift in (-1, 1)]
    blocks.append(0.7 * shares(styles[excerpt.stream[places]], 6))
    for size in (2, 3):
        endings = [term[-size:] for term in vocab.terms]
        ids = Vocab.from_terms([ending for ending, _ in Counter(endings).most_common(ENDINGS)]).ids(
            endings
        )
        blocks.append(0.4 * torch.from_numpy(ids[:, None] == np.arange(ENDINGS)).to(device))
    return torch.cat(blocks, 1)
