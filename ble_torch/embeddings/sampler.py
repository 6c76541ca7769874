"""Draws training batches from a corpus: subsampling, windows and negatives."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.ops.word2vec import TILE, Batch

SPAN = 1 << 14  # the longest run of consecutive tokens in a batch
DRAWS = 1 << 15  # resolution of the subsampling draw


class Sampler:
    """Each batch depends only on the seed and its number, so a run can resume anywhere.

    An epoch visits every span of the corpus once, in a new order.
    """

    def __init__(
        self,
        corpus: Corpus,
        vocab: Vocab,
        sample: float,
        size: int,
        seed: int,
        device: torch.device,
    ) -> None:
        self.parts, self.seed, self.device = corpus.parts, seed, device
        self.span = int(np.clip(corpus.size // 256, 1024, SPAN))
        sizes = [math.ceil(len(part.tokens) / self.span) for part in self.parts]
        self.first_spans = np.cumsum([0, *sizes])
        self.batches = math.ceil(sum(sizes) / max(1, size // self.span))  # in an epoch
        self.order: tuple[int, list[np.ndarray]] = (-1, [])

        # Tables go by the parts' own ids, one part after another, so tokens need no translation.
        ids = [vocab.ids(part.vocab.terms) for part in self.parts]
        self.first_ids = np.cumsum([0, *map(len, ids)]).tolist()
        self.words = torch.from_numpy(np.concatenate(ids)).int().to(device)
        counts = torch.from_numpy(vocab.counts).double()
        ratio = sample * counts.sum() / counts
        keep = (ratio.sqrt() + ratio).clamp_max(1) if sample else torch.ones_like(counts)
        self.kept = float((keep * counts).sum())  # expected, in an epoch
        self.keep = pad((keep * DRAWS).ceil() - 1, (0, 1), value=-1).short().to(device)[self.words]
        # A negative sample is one look-up in a table where each word has its share of the slots.
        noise, slots = counts**0.75, 1 << (16 * len(vocab)).bit_length()
        ends = (noise.cumsum(0) / noise.sum() * slots).round().long()
        self.noise = torch.repeat_interleave(pad(ends, (1, 0)).diff().int()).to(device)

    def batch(self, number: int, window: int, pool: int, rates: tuple[float, float]) -> Batch:
        """A batch with `pool` negative words a tile, and rates that fall from one to the other."""
        seed = int(np.random.SeedSequence([self.seed, number, 0]).generate_state(1)[0])
        random = torch.Generator(self.device).manual_seed(seed)
        tokens, starts = (x.to(self.device, non_blocking=True) for x in self._text(number))
        keep = self.keep.index_select(0, tokens)
        places = (self._bits(len(tokens), random, torch.int16, DRAWS) <= keep).nonzero()[:, 0]
        tiles = math.ceil(len(places) / TILE)
        margins = TILE, (tiles + 1) * TILE - len(places)
        firsts = torch.zeros(len(places) + 1, dtype=torch.int32, device=self.device)
        firsts.index_fill_(0, torch.searchsorted(places, starts), 1)
        reach = (
            self._bits(len(places), random, torch.int16, 1024).mul_(window).bitwise_right_shift_(10)
        )
        draws = self._bits(tiles * pool, random, torch.int32, len(self.noise))
        return Batch(
            words=pad(self.words.index_select(0, tokens.index_select(0, places)), margins),
            sentences=pad(firsts[:-1].cumsum(0, dtype=torch.int32), margins, value=-1),
            reach=pad(reach.char().add_(1), margins),
            negatives=self.noise.index_select(0, draws).view(tiles, pool),
            rates=torch.linspace(*rates, tiles, device=self.device, dtype=torch.float32),
        )

    def _bits(self, size: int, random: torch.Generator, dtype: torch.dtype, below: int) -> Tensor:
        """Uniform integers below a power of two, several from each random word."""
        bits = torch.empty(size * dtype.itemsize // 8 + 1, dtype=torch.int64, device=self.device)
        return bits.random_(generator=random).view(dtype)[:size].bitwise_and_(below - 1)

    def _text(self, number: int) -> tuple[Tensor, Tensor]:
        """A batch's tokens [N], and the places where its sentences start."""
        epoch, index = divmod(number, self.batches)
        if self.order[0] != epoch:
            order = np.random.default_rng([self.seed, epoch, 1]).permutation(self.first_spans[-1])
            self.order = epoch, np.array_split(order, self.batches)
        spans = self.order[1][index]
        arrays = [(part.tokens, part.offsets()) for part in self.parts]
        text = torch.empty(
            len(spans) * self.span, dtype=torch.int32, pin_memory=self.device.type == "cuda"
        )
        starts, size = [], 0
        for span, part in zip(spans, np.searchsorted(self.first_spans, spans, "right") - 1):
            tokens, offsets = arrays[part]
            first = (span - self.first_spans[part]) * self.span
            run = tokens[first : first + self.span]
            np.add(run, self.first_ids[part], out=text.numpy()[size : size + len(run)])
            inside = slice(*offsets.searchsorted([first, first + len(run)]))
            starts += [np.array([size]), offsets[inside] + (size - first)]
            size += len(run)
        return text[:size], torch.from_numpy(np.concatenate(starts))
