"""Transactions and itemsets in FIMI form: a line each, with items between spaces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from ble_torch.messages import InputError
from ble_torch.text.files import StrPath, open_text


def read_transactions(path: StrPath) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The items' names in rising order, the items [N] and the offsets [T + 1]."""
    ids: dict[str, int] = defaultdict(count().__next__)
    items: list[int] = []
    offsets = [0]
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if "," in line or ";" in line:
                raise InputError(f"{path}, line {number}: items must be separated by spaces")
            if words := line.split():
                items += map(ids.__getitem__, words)
                offsets.append(len(items))
    if not items:
        raise InputError(f"{path}: holds no transactions")
    names = sorted(ids, key=lambda name: (len(name) if name.isdigit() else np.inf, name))
    return names, np.argsort([ids[name] for name in names])[items], np.array(offsets)


def itemset_lines(itemsets: Iterable[tuple[list[int], int]], names: list[str]) -> Iterator[str]:
    name = names.__getitem__
    return (f"{' '.join(map(name, items))} ({support})\n" for items, support in itemsets)


def rule_lines(
    rules: Iterable[tuple[list[int], list[int], int, float]], names: list[str]
) -> Iterator[str]:
    for *sides, support, confidence in rules:
        yield (
            " -> ".join(" ".join(names[i] for i in side) for side in sides)
            + f" ({support}, {confidence:.6g})\n"
        )
