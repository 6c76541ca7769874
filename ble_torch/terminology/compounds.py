"""Splits a compound into words of a vocabulary."""

from collections.abc import Iterator
from typing import NamedTuple

from ble_torch.core.vocab import Vocab

SHORTEST = 3  # letters in a part; two syllables or one Han character say as much
SHORT_PART_COUNT = (
    5  # uses that a part of the least length needs, since text is full of scraps of words
)
LONGEST_WORD = 80  # letters
# How a word may end inside a compound, and how it ends alone.
LINKS = (
    *((link, "") for link in ("s", "n", "e", "en", "es", "er", "ns", "ens")),  # Rotation-s-achse
    *(("", ending) for ending in ("e", "en", "n", "a")),  # Schul(e)-buch, skol(a)-bok
    ("s", "e"),  # Hilf-s-mittel
    ("s", "nen"),  # ihmis-oikeus
    ("o", ""),  # gas-o-meter
    ("o", "a"),  # kvinn-o-klinik
    ("u", "a"),  # gat-u-kök
)
_UMLAUTS = str.maketrans("äöü", "aou")


class _Split(NamedTuple):
    """The least is the best: few parts, few changes to them, and frequent ones."""

    size: int
    changes: int
    rarity: float
    parts: tuple[str, ...]


def compound_parts(word: str, vocab: Vocab) -> list[str]:
    """The fewest known words that a word is made of, or nothing: `read-only`,
    `Wind|geschwindigkeit`, `Rotor|blatt|verstell(en)|motor`."""
    if "-" in word:
        parts = [
            part
            for piece in word.split("-")
            for part in ([piece] if piece in vocab else compound_parts(piece, vocab))
        ]
        return parts if len(parts) > 1 else []
    shortest = _shortest(word)
    if not 2 * shortest < len(word) <= LONGEST_WORD:
        return []
    index, counts = vocab.index, vocab.counts
    # The best split of the word from each place on. Most words have no known end, and stop here.
    ends = {
        start: _Split(1, 0, 1 / (1 + int(counts[index[head]])), (head,))
        for start in range(shortest, len(word) - shortest + 1)
        if (head := word[start:]) in index and _is_part(head, vocab)
    }
    for stop in range(max(ends, default=0), shortest - 1, -1):
        if (rest := ends.get(stop)) is None:
            continue
        for start in (0, *range(shortest, stop - shortest + 1)):
            for part, changes in _modifiers(word[start:stop], vocab):
                rarity = rest.rarity / (1 + int(counts[index[part]]))
                split = _Split(rest.size + 1, rest.changes + changes, rarity, (part, *rest.parts))
                ends[start] = min(split, ends.get(start, split))
    return list(ends[0].parts) if 0 in ends else []


def _shortest(word: str) -> int:
    if word < "ァ":
        return SHORTEST
    return 1 if "一" <= word < "ꀀ" else 2  # Han; katakana and Hangul


def _is_part(word: str, vocab: Vocab) -> bool:
    return len(word) > _shortest(word) or vocab.counts[vocab.index[word]] >= SHORT_PART_COUNT


def _modifiers(piece: str, vocab: Vocab) -> Iterator[tuple[str, int]]:
    """The words that a piece before a compound's head may be, and whether it was changed."""
    index = vocab.index
    if piece in index and _is_part(piece, vocab):
        yield piece, 0
        return
    for link, ending in LINKS:
        if not piece.endswith(link) or len(stem := piece.removesuffix(link)) < SHORTEST:
            continue
        words = [stem + ending]
        if link in ("e", "en", "er"):
            words.append(stem.translate(_UMLAUTS))  # Wört-er-buch
            if stem[-1] == stem[-2]:
                words.append(stem[:-1])  # zon-ne-paneel
        yield from ((word, 1) for word in words if word in index and _is_part(word, vocab))
