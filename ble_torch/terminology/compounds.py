"""Splits a compound into words of a vocabulary."""

from ble_torch.core.vocab import Vocab

MOST_PARTS = 5


def compound_parts(word: str, vocab: Vocab) -> list[str]:
    """The known words that a word is made of, or nothing: `read-only`, `Wind|geschwindigkeit`."""
    if "-" in word:
        parts = [part for part in word.split("-") if part in vocab]
        return parts if 1 < len(parts) <= MOST_PARTS else []
    splits = [
        [word[:end], word[end + link :]]
        for end in range(3, len(word) - 3)
        if word[:end] in vocab.index
        for link in (0, 1, 2)  # letters that only link, as in Rotation-s-achse
        if len(word) - end - link > 3 and word[end + link :] in vocab.index
    ]
    return max(
        splits, key=lambda parts: (len("".join(parts)), vocab.counts_of(parts).prod()), default=[]
    )
