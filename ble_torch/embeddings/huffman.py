"""The tree of hierarchical softmax."""

import numpy as np


def huffman_paths(counts: np.ndarray) -> np.ndarray:
    """counts [V], falling -> [V, depth] int32: 2 * node + branch from each word up to the root.

    Nodes are numbered by falling frequency, the root first. Short paths are padded with -1.
    """
    size = len(counts)
    # Words and nodes both come up in rising order, so two queues do the work of a heap.
    weights = counts[::-1].tolist() + [float("inf")] * size
    links = [-1] * (2 * size - 1)
    word, node = 0, size
    for new in range(size, 2 * size - 1):
        total = 0
        for branch in (0, 1):
            if word < size and weights[word] <= weights[node]:
                child, word = word, word + 1
            else:
                child, node = node, node + 1
            links[child] = 2 * (2 * size - 2 - new) + branch
            total += weights[child]
        weights[new] = total
    upward = np.array(links[::-1], np.int32)  # now nodes by their number, then words by id
    levels = [upward[size - 1 :]]
    while (above := upward[np.maximum(levels[-1], 0) >> 1]).max() >= 0:
        levels.append(above)
    return np.stack(levels, 1)
