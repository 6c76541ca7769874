"""Edit similarity, after respelling source words as the dictionary's cognates suggest."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import torch
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from ble_torch.core.seeds import Pair
from ble_torch.core.task import Task
from ble_torch.core.vocab import Vocab
from ble_torch.methods.base import NONE, Method, Scorer
from ble_torch.text.analyser import unaccented

SAMPLE = 20_000  # dictionary pairs to learn from
LONGEST_ENDING = 6


@dataclass(frozen=True)
class Spelling(Method):
    learn: bool = True  # endings (-ique, -ic), and letters if the scripts differ

    def scope(self, task: Task, keys: list[str]) -> Task:
        return task.asking(keys)

    def fit(self, task: Task) -> Scorer:
        sources, targets = self.spellings(task)

        def score(ids: Tensor) -> Tensor:
            scores = task.tensor(edit_similarities([sources[i] for i in ids.tolist()], targets))
            return scores.masked_fill_(scores == 0, NONE)

        return score

    def spellings(self, task: Task) -> tuple[list[str], list[str]]:
        """Both sides' terms, as they are compared."""
        sources, targets = (task.once(_unaccented, vocab) for vocab in task.vocabs)
        if self.learn:
            # Without the corpus's own words, every fold of a task learns the same rules.
            keys = [pair for pair in task.seeds.keys if pair[0] not in task.vocabs[0]]
            keys = keys if len(keys) > SAMPLE else task.seeds.keys
            sample = keys[:: len(keys) // SAMPLE + 1]
            sources = task.once(_respelled, sources, sample)
        return sources, targets


def edit_similarities(sources: list[str], targets: list[str]) -> np.ndarray:
    """1 - edit distance / longer length: [sources, targets]."""
    scorer, workers = Levenshtein.normalized_similarity, torch.get_num_threads()
    return process.cdist(sources, targets, scorer=scorer, dtype=np.float32, workers=workers)


def learn_respelling(pairs: list[Pair]) -> Callable[[str], str]:
    pairs = [(unaccented(a), unaccented(b)) for a, b in pairs if " " not in a + b]
    letters = _letters(pairs)
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for a, b in _cognates([(a.translate(letters), b) for a, b in pairs]):
        stem = len(commonprefix([a, b]))
        for size in range(1, min(LONGEST_ENDING, len(a) - 2) + 1):
            changes[a[-size:]][b[len(a) - size :] if stem >= len(a) - size else "?"] += 1
    endings = {}
    for ending, found in changes.items():
        ((replacement, count),) = found.most_common(1)
        if count >= 4 and count > 0.35 * found.total() and replacement != "?":
            endings[ending] = replacement

    def respell(word: str) -> str:
        word = word.translate(letters)
        for size in range(min(LONGEST_ENDING, len(word) - 3), 0, -1):
            if word[-size:] in endings:
                return word[:-size] + endings[word[-size:]]
        return word

    return respell


def _respelled(words: list[str], pairs: list[Pair]) -> list[str]:
    return list(map(learn_respelling(pairs), words))


def _unaccented(vocab: Vocab) -> list[str]:
    return list(map(unaccented, vocab.terms))


def _cognates(pairs: list[Pair]) -> list[Pair]:
    return [(a, b) for a, b in pairs if Levenshtein.normalized_similarity(a, b) >= 0.5]


def _letters(pairs: list[Pair]) -> dict[int, str]:
    """A target letter for each source letter that the target's script lacks.

    Loan words make the right letters meet at the same place more often than chance would.
    """
    own, theirs = (Counter("".join(pair[side] for pair in pairs)) for side in (0, 1))
    foreign = {letter for letter in own if theirs[letter] < 0.02 * own[letter]}
    table: dict[int, str] = {}
    close = [(a, b) for a, b in pairs if abs(len(a) - len(b)) <= 2] if foreign else []
    for _ in range(3):
        meetings = Counter(both for a, b in close for both in zip(a, b) if both[0] in foreign)
        ranked = sorted(meetings, key=lambda both: meetings[both] / theirs[both[1]] ** 0.7)
        table = {ord(a): b for a, b in ranked} or table
        close = [(a, b) for a, b in pairs if foreign and _cognates([(a.translate(table), b)])]
    return table
