"""What a reviewer wants beside a pair: example sentences and the context words that they share."""

import itertools
from collections import defaultdict

import torch

from ble_torch.core.task import SIDES, Task
from ble_torch.methods.context import ContextVectors

CONTEXTS = 6  # shown for a pair
STRONGEST = 200  # context words of a term that are compared


def shared_contexts(task: Task, pairs: list[tuple[int, int]]) -> list[tuple[str, ...]]:
    """For pairs of word ids, their strongest common context words as `source=target`."""
    words = task.but(vocabs=task.words)
    translations = defaultdict(list)
    for source, target in words.pairs().tolist():
        translations[source].append(target)
    x, z = (_strongest(words, side, sorted({pair[side] for pair in pairs})) for side in SIDES)
    left, right = (vocab.forms for vocab in words.vocabs)
    found = []
    for source, target in pairs:
        own, theirs = x.get(source, {}), z.get(target, {})
        shared = [
            (min(weight, theirs[b]), a, b)
            for a, weight in own.items()
            for b in translations[a]
            if b in theirs
        ]
        best: dict[int, int] = {}
        for _, a, b in sorted(shared, reverse=True):
            if a != source and b not in best.values():
                best.setdefault(a, b)
        found.append(tuple(f"{left[a]}={right[b]}" for a, b in list(best.items())[:CONTEXTS]))
    return found


def _strongest(task: Task, side: int, ids: list[int]) -> dict[int, dict[int, float]]:
    ids = [i for i in ids if i < len(task.vocabs[side])]
    weights = ContextVectors(window=6, measure="ll").weights(task, side)[1]
    rows = weights[torch.tensor(ids, dtype=torch.int64).to(task.device)].to("cpu")
    order = rows.values.argsort(descending=True, stable=True)
    order = order[rows.rows[order].argsort(stable=True)]
    columns, values = rows.columns[order].numpy(), rows.values[order].numpy()
    runs = (slice(a, min(b, a + STRONGEST)) for a, b in itertools.pairwise(rows.offsets.tolist()))
    return {i: dict(zip(columns[run].tolist(), values[run].tolist())) for i, run in zip(ids, runs)}
