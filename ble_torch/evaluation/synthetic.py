"""A made-up pair of languages with known translations, for the demo, tests and benchmarks.

Both speak of the same concepts. A sentence is a walk on one graph of concepts, so a word and its
translation have like contexts, though no sentence is shared. A third of the words are cognates.
"""

from collections.abc import Iterator

import numpy as np

from ble_torch.core.lexicon import Lexicon

CONSONANTS, VOWELS = (
    np.frombuffer(letters, np.uint8) for letters in (b"bcdfghklmnprstvz", b"aeio")
)
LINKS = 5  # from each concept
BLOCK = 1 << 20  # words made at a time


class Languages:
    """`words[side][concept]`; concept numbers rise as frequency falls."""

    def __init__(self, concepts: int = 1000, seed: int = 0) -> None:
        self.seed, self.concepts = seed, concepts
        random = np.random.default_rng(seed)
        self.links = self._zipf(random, concepts * LINKS, concepts, flat=30).reshape(
            concepts, LINKS
        )
        source, target = (
            _spell(random.choice(1 << 18, concepts, replace=False) + (1 << 18), 3) for _ in range(2)
        )
        cognate = random.random(concepts) < 1 / 3
        self.words = (
            source,
            [f"{a}x" if same else f"{b}n" for a, b, same in zip(source, target, cognate)],
        )

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(zip(*self.words))

    def text(self, side: int, size: int, seed: int = 0, rare: float = 0.0) -> Iterator[bytes]:
        """About `size` words, a sentence a line. A share `rare` comes from a tail of millions of
        other words, so that the vocabulary keeps growing."""
        from ble_kernels.cpu.chunks import expand

        random = np.random.default_rng([self.seed, side, seed])
        tail = _spell(np.arange(1 << 22 if rare else 0), 4)
        table = np.frombuffer(" ".join(["", *self.words[side], *tail, "\n"])[1:].encode(), np.uint8)
        starts = np.concatenate([[0], np.flatnonzero(table == ord(" ")) + 1, [len(table)]])
        for done in range(0, size, BLOCK):
            count = max(1, min(BLOCK, size - done) // 12)
            walks = np.empty((20, count), np.int32)
            walks[0] = self._zipf(random, count, self.concepts, flat=30)
            for step in range(1, 20):
                onward = self.links[walks[step - 1], random.integers(LINKS, size=count)]
                walks[step] = np.where(
                    random.random(count) < 0.1, random.permutation(walks[0]), onward
                )
            strays = random.integers(walks.size, size=int(rare * walks.size))
            walks.ravel()[strays] = self.concepts + self._zipf(
                random, len(strays), len(tail), flat=1
            )
            lengths = random.integers(5, 20, size=count)
            walks[lengths, np.arange(count)] = len(starts) - 2
            yield expand(walks.T[np.arange(20) <= lengths[:, None]], starts, table).tobytes()

    def sentences(self, side: int, size: int, seed: int = 0) -> list[str]:
        return b"".join(self.text(side, size, seed)).decode().splitlines()

    @staticmethod
    def _zipf(random: np.random.Generator, size: int, below: int, flat: int) -> np.ndarray:
        """Number n comes with a chance of about 1 / (n + flat)."""
        return (flat * (1 + below / flat) ** random.random(size) - flat).astype(np.int32)


def _spell(numbers: np.ndarray, syllables: int) -> list[str]:
    digits = numbers[:, None] >> 6 * np.arange(syllables) & 63
    letters = np.stack([CONSONANTS[digits >> 2], VOWELS[digits & 3]], 2).reshape(-1, 2 * syllables)
    return letters.view(f"S{2 * syllables}").ravel().astype(str).tolist()
