"""How common words are outside any domain, by the tables of wordfreq (Speer, 2022)."""

import re
from collections import defaultdict

import numpy as np

from ble_torch.core.text import Text
from ble_torch.text.analyser import fold
from ble_torch.text.languages import WORDFREQ_CODES

# What a word that a table lacks is taken to have, on the Zipf scale: log10 of uses in a billion
# words. Large tables go down to 1, and small ones to 3.
ABSENT_FROM_LARGE, ABSENT_FROM_SMALL = 1.0, 2.2
_JOINTS = re.compile("['·-]")


def zipf_frequencies(text: Text) -> np.ndarray | None:
    """[lemmas] the general frequency of each, over the forms that the text has of it. None for a
    language without a table."""
    import wordfreq
    from langcodes import Language
    from wordfreq.preprocess import preprocess_text

    lang = text.corpus.lang
    if (table := WORDFREQ_CODES.get(lang, lang)) not in wordfreq.available_languages():
        return None
    spellings: dict[str, list[int]] = defaultdict(list)
    pairs = {*zip(text.forms, text.form_lemmas.tolist()), *text.lemmas.index.items()}
    for form, lemma in pairs:
        if lemma >= 0:
            spelling = form.lower() if form.isascii() else preprocess_text(form, Language.get(lang))
            spellings[spelling].append(lemma)
    pieces = {spelling: _JOINTS.split(spelling) for spelling in spellings}
    wanted = set(spellings).union(*pieces.values())
    # Read directly, since wordfreq's own look-up needs a tokeniser for some languages.
    per_billion = {
        fold(word): 10 ** (9 - centibels / 100)
        for centibels, words in reversed(list(enumerate(wordfreq.get_frequency_list(table))))
        for word in wanted.intersection(words)
    }
    totals = np.zeros(len(text.lemmas))
    for spelling in sorted(spellings):
        # The tables have no hyphenated words. One is far rarer than its rarest piece.
        rarest = min(per_billion.get(fold(piece), 0) for piece in pieces[spelling])
        totals[spellings[spelling]] += per_billion.get(fold(spelling), rarest / 100)
    is_large = table in wordfreq.available_languages("large")
    return np.log10(totals + 10 ** (ABSENT_FROM_LARGE if is_large else ABSENT_FROM_SMALL))
