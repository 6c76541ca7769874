"""Brings a corpus's text to the device, a batch at a time, before the trainer asks for it."""

import math
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab

SPAN = 1 << 14  # the longest run of consecutive tokens in a batch
AHEAD = 2  # batches that are on their way, each in a thread, while one is learned from
START = np.int32(-(1 << 31))  # the sign bit marks a token that starts a sentence or a span


class Passage(NamedTuple):
    tokens: Tensor  # [N] int32, in the feed's own ids
    starts: Tensor  # [N] whether each starts a sentence


class Delivery(NamedTuple):
    """A batch on the device."""

    spans: Tensor  # [S] the numbers of its spans
    new_spans: Tensor  # [M] those that were not on the device yet, in rising order
    new_text: Tensor  # [M, span] their marked tokens


class Feed:
    """An epoch visits every span of the corpus once, in a new order, in batches of about `size`
    tokens. Its ids are those of the corpus's parts, one part after another, and then padding."""

    def __init__(self, corpus: Corpus, size: int, seed: int, device: torch.device) -> None:
        self.parts, self.seed, self.device = corpus.parts, seed, device
        self.span = int(np.clip(corpus.size // 256, 1024, SPAN))
        counts = [math.ceil(len(part.tokens) / self.span) for part in self.parts]
        self.first_spans = np.cumsum([0, *counts])
        self.first_ids = np.cumsum([0, *(len(part.vocab) for part in self.parts)]).tolist()
        self.batches = math.ceil(sum(counts) / max(1, size // self.span))  # in an epoch
        # Copies on a stream of their own run beside the training.
        self._copier = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._order: tuple[int, list[np.ndarray]] = (-1, [])

    def ids_in(self, vocab: Vocab) -> np.ndarray:
        """The id in a vocabulary of each of the feed's ids, or -1."""
        return np.concatenate([*(vocab.ids(part.vocab.terms) for part in self.parts), [-1]])

    def texts(self, numbers: Iterable[int], room: int = 0) -> Generator[Passage, None, None]:
        """The batches with these numbers. If the whole corpus fits in `room` bytes, what has come
        to the device stays there, and is not read again."""
        shape = int(self.first_spans[-1]), self.span
        stays = 4 * math.prod(shape) <= room
        resident = torch.empty(shape if stays else 0, dtype=torch.int32, device=self.device)
        sent = np.zeros(shape[0], bool)

        def receive(future: Future[Delivery]) -> Passage:
            spans, new_spans, new_text = delivery = future.result()
            for tensor in delivery if self._copier else ():  # or the next copy could reuse it
                tensor.record_stream(torch.cuda.current_stream(self.device))
            if stays:
                marked = resident.index_copy_(0, new_spans, new_text).index_select(0, spans)
            else:
                marked = new_text.index_select(0, torch.searchsorted(new_spans, spans))
            return Passage(marked.flatten() & int(~START), marked.flatten() < 0)

        with ThreadPoolExecutor(AHEAD) as pool:
            coming: deque[Future[Delivery]] = deque()
            for spans in map(self._spans, numbers):
                coming.append(pool.submit(self._send, spans, np.sort(spans[~sent[spans]])))
                sent[spans] = stays
                if len(coming) > AHEAD:
                    yield receive(coming.popleft())
            while coming:
                yield receive(coming.popleft())

    def _spans(self, number: int) -> np.ndarray:
        epoch, index = divmod(number, self.batches)
        if self._order[0] != epoch:
            order = np.random.default_rng([self.seed, epoch, 1]).permutation(self.first_spans[-1])
            self._order = epoch, np.array_split(order, self.batches)
        return self._order[1][index]

    def _send(self, spans: np.ndarray, new_spans: np.ndarray) -> Delivery:
        """Returns once the copies are done; only this thread waits for them."""
        with torch.cuda.stream(self._copier) if self._copier else nullcontext():
            pinned = self._copier is not None
            text = torch.empty(len(new_spans), self.span, dtype=torch.int32, pin_memory=pinned)
            bounds = new_spans.searchsorted(self.first_spans)
            for part in np.flatnonzero(np.diff(bounds)).tolist():
                rows = slice(bounds[part], bounds[part + 1])
                self._read(part, new_spans[rows] - self.first_spans[part], text.numpy()[rows])
            tensors = torch.from_numpy(spans), torch.from_numpy(new_spans), text
            return Delivery(*(tensor.to(self.device) for tensor in tensors))

    def _read(self, part: int, spans: np.ndarray, text: np.ndarray) -> None:
        """Fill text [M, span] with a part's spans [M], which rise.

        It makes a few large calls, since each must win the interpreter back from the trainer.
        """
        tokens, offsets = self.parts[part].tokens, self.parts[part].offsets()
        whole, rest = divmod(len(tokens), self.span)
        full = spans[spans < whole]
        table = tokens[: whole * self.span].reshape(whole, self.span)
        table.take(full, axis=0, out=text[: len(full)], mode="clip")  # "raise" copies twice
        text[len(full) :, :rest] = tokens[whole * self.span :]
        if self.first_ids[part]:
            text += self.first_ids[part]
        text[len(full) :, rest:] = self.first_ids[-1]

        first, last = (offsets.searchsorted(edge * self.span) for edge in (spans, spans + 1))
        counts = last - first
        sentences = np.repeat(last - counts.cumsum(), counts) + np.arange(counts.sum())
        shifts = np.repeat((np.arange(len(spans)) - spans) * self.span, counts)
        text.reshape(-1)[offsets[sentences] + shifts] |= START
        text[:, 0] |= START
