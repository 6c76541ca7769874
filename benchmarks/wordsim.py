"""Monolingual quality of vectors: WordSim-353, SimLex-999 and analogies."""

from pathlib import Path

import torch
from scipy.stats import spearmanr
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.ops.similarity import nearest


def word_scores(words: list[str], matrix: Tensor, folder: Path) -> dict[str, float]:
    """Spearman correlations, and the percentage of analogies among the first 30,000 words."""
    index, matrix = {word: i for i, word in enumerate(words)}, normalize(matrix.cpu())

    def rows(name: str, size: int) -> list[list[str]]:
        lines = (line.lower().split() for line in (folder / name).read_text().splitlines())
        return [row for row in lines if len(row) == size and row[0] not in "#:"]

    scores = {}
    for name, file in ("wordsim", "wordsim353.tsv"), ("simlex", "simlex999.txt"):
        known = [row for row in rows(file, 3) if row[0] in index and row[1] in index]
        ours = [float(matrix[index[a]] @ matrix[index[b]]) for a, b, _ in known]
        scores[name] = float(spearmanr(ours, [float(row[2]) for row in known])[0])
    ids = torch.tensor(
        [[index.get(w, 1 << 30) for w in row] for row in rows("questions-words.txt", 4)]
    )
    ids = ids[ids.amax(1) < 30_000]
    found = nearest(matrix[ids[:, 1]] - matrix[ids[:, 0]] + matrix[ids[:, 2]], matrix[:30_000], 4)[
        1
    ]
    first_new = (found[:, :, None] != ids[:, None, :3]).all(2).int().argmax(1, keepdim=True)
    scores["analogies"] = 100 * float(
        (found.gather(1, first_new)[:, 0] == ids[:, 3]).float().mean()
    )
    return scores
