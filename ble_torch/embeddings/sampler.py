"""Draws training batches from a corpus: subsampling, windows and negatives."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.core.vocab import Vocab
from ble_torch.embeddings.feed import Feed, Passage
from ble_torch.ops.word2vec import TILE, Batch

DRAWS = 1 << 15  # resolution of the subsampling draw


class Sampler:
    """Each batch depends only on the seed and its number, so a run can resume anywhere."""

    def __init__(self, feed: Feed, vocab: Vocab, sample: float) -> None:
        self.seed, self.device = feed.seed, feed.device
        # Tables go by the feed's own ids, so only the tokens that are kept need translating.
        self.words = torch.from_numpy(feed.ids_in(vocab)).int().to(self.device)
        counts = torch.from_numpy(vocab.counts).double()
        ratio = sample * counts.sum() / counts
        keep = (ratio.sqrt() + ratio).clamp_max(1) if sample else torch.ones_like(counts)
        self.kept = float((keep * counts).sum())  # expected, in an epoch
        thresholds = pad((keep * DRAWS).ceil() - 1, (0, 1), value=-1).short()
        self.keep = thresholds.to(self.device)[self.words]
        # A negative sample is one look-up in a table where each word has its share of the slots.
        noise, slots = counts**0.75, 1 << (16 * len(vocab)).bit_length()
        ends = (noise.cumsum(0) / noise.sum() * slots).round().long()
        self.noise = torch.repeat_interleave(pad(ends, (1, 0)).diff().int()).to(self.device)

    def batch(
        self, number: int, text: Passage, window: int, pool: int, rates: tuple[float, float]
    ) -> Batch:
        """A batch with `pool` negative words a tile, and rates that fall from one to the other."""
        seed = int(np.random.SeedSequence([self.seed, number, 0]).generate_state(1)[0])
        random = torch.Generator(self.device).manual_seed(seed)
        tokens, starts = text
        keep = self.keep.index_select(0, tokens)
        places = (self._bits(len(tokens), random, torch.int16, DRAWS) <= keep).nonzero()[:, 0]
        tiles = math.ceil(len(places) / TILE)
        margins = TILE, (tiles + 1) * TILE - len(places)
        sentences = starts.cumsum(0, dtype=torch.int32).index_select(0, places)
        reach = (
            self._bits(len(places), random, torch.int16, 1024).mul_(window).bitwise_right_shift_(10)
        )
        draws = self._bits(tiles * pool, random, torch.int32, len(self.noise))
        return Batch(
            words=pad(self.words.index_select(0, tokens.index_select(0, places)), margins),
            sentences=pad(sentences, margins, value=-1),
            reach=pad(reach.char().add_(1), margins),
            negatives=self.noise.index_select(0, draws).view(tiles, pool),
            rates=torch.linspace(*rates, tiles, device=self.device, dtype=torch.float32),
        )

    def _bits(self, size: int, random: torch.Generator, dtype: torch.dtype, below: int) -> Tensor:
        """Uniform integers below a power of two, several from each random word."""
        bits = torch.empty(size * dtype.itemsize // 8 + 1, dtype=torch.int64, device=self.device)
        return bits.random_(generator=random).view(dtype)[:size].bitwise_and_(below - 1)
