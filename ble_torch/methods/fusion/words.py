"""Learns to rank single words from the user's dictionary, and ranks every source word."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.task import SIDES, Task
from ble_torch.methods.base import NONE, Method
from ble_torch.methods.fusion.features import (
    FREQUENCY,
    PER_SIGNAL,
    SPELLING,
    Table,
    describe,
    rivals,
)
from ble_torch.methods.fusion.ranker import NETWORKS, Ranker, listed, with_none
from ble_torch.mining.specificity import specificity

TRAINING_WORDS = 1500
FEWEST = 50  # of them, below which nothing is learned
VOTE = (0, 2, 2, 1, 2, 0)  # the weights of each signal's features then
FOLDS = 5
SURE = 0.6  # the probability from which a pair joins the dictionary for the next round
EXPLAINED = 5  # candidates whose score is split among the signals


def rank_words(task: Task, signals: Sequence[Method], rounds: int) -> dict[str, Tensor]:
    """`targets` and `logits` [S, C], best first; `shares` [S, EXPLAINED, signals + 3]; and the
    ids of the words that the ranker was `trained` on, whose logits are held out all the same."""
    trained, pairs = training_words(task), task.pairs()
    if task.seeds.scarce or len(trained) < FEWEST:
        return _bootstrap(task, signals, rounds + 2)
    trained, learned = torch.cat([trained, _orphans(task)[: len(trained) // 10]]), pairs[:0]
    for _ in range(rounds):
        table = describe(task, signals, folds(task, trained, learned))
        right = listed(pairs, trained, table.targets[trained])
        ranker, logits = _fit(table, trained, right, task.seed)
        learned = _pairs(table.targets, with_none(logits).softmax(1)[:, :-1] > SURE)
    # A target that another word claims more surely is less likely to be this one's.
    chances = with_none(logits).softmax(1)[:, :-1]
    claims = rivals(chances, table.targets, 0)
    extra = torch.stack([claims, (claims - chances).clamp_min(0), (claims + 1e-3).log()], 2)
    table = table._replace(features=torch.cat([table.features, extra], 2))
    ranker, logits = _fit(table, trained, right, task.seed)
    return _result(table, logits, trained, ranker.slopes, len(signals))


def training_words(task: Task) -> Tensor:
    """The dictionary's words that are most like a user's terms, the likest first.

    A pair is likely to hold the domain's sense if both words are specific, and about as frequent.
    """
    pairs = task.pairs().cpu().numpy()
    rates = [np.log(task.vocabs[s].counts[pairs[:, s]] / task.corpora[s].size) for s in SIDES]
    specific = np.minimum(*(specificity(task, side)[pairs[:, side]] for side in SIDES))
    merit = np.minimum(specific, 3) + 0.25 * np.minimum(*rates) - 0.5 * np.abs(rates[0] - rates[1])
    sources = pairs[np.argsort(-merit, kind="stable"), 0]
    sources = sources[np.sort(np.unique(sources, return_index=True)[1])]
    return task.tensor(sources[:TRAINING_WORDS])


def _orphans(task: Task) -> Tensor:
    """Dictionary words with no translation in the target text, from which "none" is learned.

    The rarest come first, since a frequent one more likely has a sense that the dictionary lacks.
    """
    ids = task.vocabs[0].ids(task.seeds.columns[0])
    return task.tensor(np.setdiff1d(ids[ids >= 0], task.pairs()[:, 0].cpu().numpy())[::-1].copy())


def folds(task: Task, trained: Tensor, learned: Tensor) -> list[tuple[Task, Tensor]]:
    """Split the source words, and hide from each part its own training words and learned pairs.

    So a training word is described exactly as a word that the dictionary lacks would be.
    """
    source, target = (vocab.terms for vocab in task.vocabs)
    parts = np.arange(len(source)) % FOLDS
    words = trained.cpu().numpy()
    parts[words] = np.arange(len(words)) // NETWORKS % FOLDS
    found = []
    for part in range(FOLDS):
        seeds = task.seeds.without({source[i] for i in words[parts[words] == part]})
        new = [(source[a], target[b]) for a, b in learned.tolist() if parts[a] != part]
        found.append((task.but(seeds=seeds.plus(new)), task.tensor(np.flatnonzero(parts == part))))
    return found


def _fit(table: Table, trained: Tensor, right: Tensor, seed: int) -> tuple[Ranker, Tensor]:
    ranker = Ranker.fit(
        table.features[trained], table.valid[trained], right & table.valid[trained], seed
    )
    return ranker, ranker.predict(table.features, trained).masked_fill_(~table.valid, NONE)


def _bootstrap(task: Task, signals: Sequence[Method], rounds: int) -> dict[str, Tensor]:
    """With too few pairs to learn from, the signals vote, and clear winners join the dictionary."""
    nobody, learned = task.pairs()[:0, 0], task.pairs()[:0]
    for _ in range(rounds):
        table = describe(task, signals, folds(task, nobody, learned))
        weights = torch.zeros_like(table.features[0, 0])
        votes = np.tile(VOTE, len(signals)) / len(signals)
        weights[: len(votes)] = task.tensor(votes)
        weights[len(votes) + SPELLING] = -0.5  # the gap in frequency
        logits = (table.features @ weights - 6).masked_fill_(~table.valid, NONE)
        chances = logits.softmax(1).nan_to_num_(0)
        learned = _pairs(
            table.targets, (chances > SURE) & (logits > rivals(logits, table.targets, NONE))
        )
    return _result(table, logits, nobody, lambda _: weights, len(signals))


def _pairs(targets: Tensor, chosen: Tensor) -> Tensor:
    rows, columns = chosen.nonzero().T
    return torch.stack([rows, targets[rows, columns]], 1)


def _result(
    table: Table, logits: Tensor, trained: Tensor, slopes: Callable[[Tensor], Tensor], signals: int
) -> dict[str, Tensor]:
    """Sort the candidates, and split what lifts the first few above their row's mean."""
    logits, order = logits.sort(dim=1, descending=True, stable=True)
    own = table.features.take_along_dim(order[:, :EXPLAINED, None], 1)
    mean = table.features.mean(1, keepdim=True)
    lifts = slopes((own + mean) / 2) * (own - mean)
    by_signal = lifts[..., : PER_SIGNAL * signals].unflatten(2, (signals, PER_SIGNAL)).sum(3)
    rest = lifts[..., PER_SIGNAL * signals :].tensor_split([SPELLING, SPELLING + FREQUENCY], 2)
    shares = torch.cat([by_signal, *(part.sum(2, keepdim=True) for part in rest)], 2)
    return {
        "targets": table.targets.gather(1, order),
        "logits": logits,
        "shares": shares,
        "trained": trained,
    }
