"""The form in which a glossary lists a term."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ble_torch.core.text import Text
from ble_torch.terminology.occurrences import Uses
from ble_torch.text.analyser import written

Wordings = Mapping[tuple[str, ...], int]  # the forms of a term's uses, and how often each occurs


def wordings(text: Text, uses: Uses) -> list[Counter[tuple[str, ...]]]:
    """For each run, the wordings of its sampled uses."""
    owners, starts, stops = (x.cpu().numpy() for x in (uses.owners, uses.starts, uses.stops))
    lengths = stops - starts
    places = np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
    forms = np.array(text.forms, object)[text.stream[places]].tolist()
    found: list[Counter[tuple[str, ...]]] = [Counter() for _ in range(len(uses.counts))]
    for owner, end, length in zip(owners.tolist(), lengths.cumsum().tolist(), lengths.tolist()):
        found[owner][tuple(forms[end - length : end])] += 1
    return found


class Citations:
    """Gives the citation form of a term of one text, from its wordings there."""

    def __init__(self, text: Text) -> None:
        self.vocab, self.analyser = text.corpus.vocab, text.corpus.analyser

    def __call__(self, wordings: Wordings) -> str:
        return written(list(map(self._usual_case, max(wordings, key=wordings.__getitem__))))

    def _usual_case(self, form: str) -> str:
        """Without the capitals that the word does not usually have."""
        word = self.vocab.index.get(self.analyser.key(form))
        if word is None:
            return form if len(form) == 1 else form.lower()
        return form.lower() if self.vocab.forms[word].islower() else form
