"""The word2vec trainer: the schedule, the size of a step, checkpoints and ranks."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from ble_torch.core import migration, store
from ble_torch.core.corpus import Corpus
from ble_torch.core.options import Options, between
from ble_torch.core.outputs import check_output
from ble_torch.core.vectors import Vectors
from ble_torch.embeddings.feed import Feed, Passage
from ble_torch.embeddings.huffman import huffman_paths
from ble_torch.embeddings.sampler import Sampler
from ble_torch.embeddings.subwords import Pieces, SubwordVectors, bag_means
from ble_torch.limits import cores
from ble_torch.messages import InputError, log, progress
from ble_torch.ops import ranks, runtime
from ble_torch.ops.word2vec import TILE, StepConfig, Weights, clip_updates, learn, tile_bytes
from ble_torch.text.files import StrPath

CHECKPOINT_SECONDS = 600  # within an epoch; each epoch also ends with one
SAMPLING_BYTES = 56  # for a token of a batch, and those of the batches on their way
LARGEST_STEP = 65536  # words, on a GPU
CLIP = 10  # the longest step of a hot row, in learning rates


@dataclass(frozen=True)
class Training(Options):
    """word2vec's settings. The defaults are those of Hazem and Morin."""

    model: Literal["cbow", "skipgram"] = "cbow"
    loss: Literal["ns", "hs", "both"] = "ns"
    dim: int = between(100, 1, 1024)
    window: int = between(10, 1, TILE)
    negative: int = between(5, 1, 128)
    sample: float = between(1e-3, 0, 1)
    epochs: int = between(15, 1)
    min_count: int = between(5, 1)
    rate: float = between(0.025, 1e-9)  # the first learning rate
    step: int = between(0, 0)  # the most words learned from at once; 0 chooses


def word2vec(
    corpus: Corpus | StrPath | Iterable[StrPath] | Iterable[Sequence[str]],
    *,
    subwords: bool | Pieces = False,
    device: str | torch.device | None = None,
    seed: int = 0,
    deterministic: bool = False,
    checkpoint: StrPath | None = None,
    on_epoch: Callable[[int, float], None] | None = None,
    **options: Any,
) -> Vectors:
    """Train vectors, with the options of `Training`.

    Anything but a `Corpus` is taken as pretokenized text: sentences, or files of them.
    With `subwords`, a word is the mean of itself and its pieces, and unseen words have vectors
    too. A run resumes from its `checkpoint` folder, if an earlier one left it. `on_epoch`
    gets each epoch's number and mean loss.
    """
    training, device = Training(**options), runtime.pick_device(device)
    if not isinstance(corpus, Corpus):
        corpus = Corpus.build(corpus, pretokenized=True)
    given, saved = corpus, store.header(checkpoint) if checkpoint else {}
    if saved and saved.get("corpus") != corpus.fingerprint:  # it may be older than a migration
        corpus = corpus.as_stored
    deterministic = deterministic or runtime.current().deterministic
    with runtime.settings(deterministic=deterministic), runtime.plain_torch():
        trainer = Trainer(corpus, training, subwords, device, seed)
        trainer.run(checkpoint, on_epoch)
        vectors = trainer.vectors()
    if corpus.fingerprint != given.fingerprint:
        return replace(vectors, vocab=migration.rekeyed_rows(vectors.vocab, corpus.analyser))
    return vectors


class Trainer:
    def __init__(
        self,
        corpus: Corpus,
        options: Training,
        subwords: bool | Pieces,
        device: torch.device,
        seed: int,
    ) -> None:
        self.corpus, self.options, self.device = corpus, options, device
        self.vocab = corpus.vocab.cut(options.min_count)
        if len(self.vocab) < 2:
            raise InputError(
                f"fewer than two terms occur {options.min_count} times or more; lower --min-count"
            )
        self.pieces = Pieces.learn([self.vocab]) if subwords is True else subwords or None
        self.identity = store.fingerprint(corpus.fingerprint, options, self.pieces, seed)
        self.in_steps = learn.path(device) != "cpu"  # the CPU kernel learns a word at a time
        self.feed = Feed(corpus, _batch_size(corpus.size * options.epochs, device), seed, device)
        self.sampler = Sampler(self.feed, self.vocab, options.sample)
        self.step = options.step or step_size(self.sampler.kept * options.epochs, device)
        self.weights = self._weights(seed)
        self.pool, per_centre = _negatives(options, self.in_steps)
        self.config = StepConfig(
            cbow=options.model == "cbow",
            window=options.window,
            negatives_per_centre=per_centre,
            negative_weight=options.negative / max(1, per_centre),
            # Threads write without locks, so the result depends on their timing.
            threads=1 if runtime.current().deterministic else min(torch.get_num_threads(), cores()),
        )
        if self.in_steps and not options.step:
            # A step must fit in the tensor form too, since a kernel may give way to it.
            fitting = runtime.block_size(device, tile_bytes(self.weights, self.config), 1 << 30)
            self.step = min(self.step, TILE * fitting)
        self.done = 0  # batches
        self.sums = torch.zeros(options.epochs, 2, dtype=torch.float64, device=device)

    def run(
        self, checkpoint: StrPath | None, on_epoch: Callable[[int, float], None] | None
    ) -> None:
        rank, world = ranks.share()
        if checkpoint:
            self._resume(checkpoint)
        batches, saved = self.feed.batches, time.monotonic()
        total = batches * self.options.epochs
        words = self.corpus.size / batches
        matrices = self.weights.inputs, self.weights.outputs
        with (
            progress(
                "training", total=total, initial=self.done, unit="word", unit_scale=words
            ) as bar,
            closing(self.feed.texts(self._own_batches(), self._room_for_text())) as texts,
        ):
            while self.done < total:
                epoch = self.done // batches
                stop = min(self.done + world, (epoch + 1) * batches)
                before = [x.clone() for x in matrices] if world > 1 else []
                sums = torch.zeros_like(self.sums[0])
                if self.done + rank < stop:
                    shares = self.done / total, stop / total
                    sums = self._learn(self.done + rank, next(texts), *shares)
                for matrix, old in zip(matrices, before):
                    _merge(matrix, old)
                self.sums[epoch] += ranks.add_up(sums)
                bar.update(stop - self.done)
                self.done = stop
                ended = stop % batches == 0
                loss = self._checked_loss(epoch) if ended else None
                if (
                    checkpoint
                    and not rank
                    and (ended or time.monotonic() - saved > CHECKPOINT_SECONDS)
                ):
                    self._save(checkpoint)
                    saved = time.monotonic()
                if on_epoch and loss is not None:
                    on_epoch(epoch + 1, loss)

    def vectors(self) -> Vectors:
        matrix = self.weights.inputs[:, : self.options.dim]
        losses = tuple((self.sums[:, 0] / self.sums[:, 1].clamp_min(1)).tolist())
        if self.pieces is None:
            return Vectors(self.vocab, matrix, self.corpus.analyser, losses)
        words, pieces = bag_means(matrix, self.weights.bags), matrix[: len(self.pieces)].clone()
        return SubwordVectors(self.vocab, words, self.corpus.analyser, losses, self.pieces, pieces)

    def _weights(self, seed: int) -> Weights:
        """Rows go by falling frequency, so the hot ones come first."""
        options, size = self.options, len(self.vocab)
        words = np.arange(size, dtype=np.int32)[:, None]
        shared = len(self.pieces) if self.pieces else 0
        bags = (
            np.hstack([words + shared, self.pieces.of(self.vocab.terms)]) if self.pieces else words
        )
        kinds = 2 if options.loss == "both" else 1  # then words and nodes take turns
        targets = [2 * kinds * words + 1] if options.loss != "hs" else []
        if options.loss != "ns":
            paths = huffman_paths(self.vocab.counts)
            targets.append(
                np.where(paths < 0, -1, 2 * (kinds * (paths >> 1) + kinds - 1) + paths % 2)
            )
        width = math.ceil(options.dim / 16) * 16  # whole cache lines; the padding stays zero
        copies = 1 if ranks.share()[1] == 1 else 2
        needed = 4 * width * (shared + size + kinds * size) * copies
        runtime.require(needed, self.device, "training", "raise --min-count or lower --dim")
        inputs = _zeros(shared + size, width, self.device)
        inputs.uniform_(
            -1 / options.dim,
            1 / options.dim,
            generator=torch.Generator(self.device).manual_seed(seed),
        )
        inputs[:, options.dim :] = 0
        outputs = _zeros(kinds * size, width, self.device)
        hot = max(256, self.step // 4) if self.in_steps else 0
        hot_rows = inputs[: hot and shared + hot].clone(), outputs[: kinds * hot].clone()
        tables = (torch.from_numpy(x).to(self.device) for x in (bags, np.hstack(targets)))
        return Weights(inputs, outputs, *hot_rows, *tables)

    def _own_batches(self) -> Iterator[int]:
        """The batches that are left for this rank: the ranks take turns, anew in each epoch."""
        (rank, world), batches = ranks.share(), self.feed.batches
        for epoch in range(self.done // batches, self.options.epochs):
            yield from range(max(self.done, epoch * batches) + rank, (epoch + 1) * batches, world)

    def _room_for_text(self) -> int:
        """The bytes in which the corpus may stay on the device, if it will be needed again."""
        if self.device.type == "cpu" or self.options.epochs == 1:
            return 0
        return runtime.budget(self.device) // 2 - sum(tensor.nbytes for tensor in self.weights)

    def _learn(self, number: int, text: Passage, start: float, stop: float) -> Tensor:
        """Learn from one batch, which covers the run from `start` to `stop` (0 to 1)."""
        first, last = (self.options.rate * (1 - 0.996 * share) for share in (start, stop))
        batch = self.sampler.batch(number, text, self.options.window, self.pool, (first, last))
        if self.options.loss == "both":
            batch.negatives.mul_(2)
        totals = batch.rates.new_empty(len(batch.rates), 2)
        if self.in_steps:
            for rows, frozen in self.weights.hot_rows:  # a merge or a checkpoint changes them
                frozen.copy_(rows)
            # A step takes tiles from all over the batch, so a burst of one rare word is spread out.
            steps = math.ceil(len(batch.rates) / math.ceil(self.step / TILE))
            for step in range(steps):
                learn(self.weights, batch, self.config, step, steps, totals)
                clip_updates(self.weights, CLIP * (first + last) / 2)
        else:
            learn(self.weights, batch, self.config, 0, 1, totals)
        return totals.sum(0, dtype=torch.float64)

    def _checked_loss(self, epoch: int) -> float:
        total, positives = self.sums[epoch].tolist()
        loss = total / max(1, positives)
        # An untrained model loses ln 2 on each pair.
        negatives = self.config.negatives_per_centre * self.config.negative_weight
        chance = math.log(2) * (self.weights.targets.shape[1] + negatives)
        if not loss < 3 * chance or not math.isfinite(float(self.weights.inputs.sum())):
            raise InputError(
                f"training diverged in epoch {epoch + 1} (loss {loss:.3g}); lower --rate"
            )
        return loss

    def _state(self) -> dict[str, Tensor]:
        return {"inputs": self.weights.inputs, "outputs": self.weights.outputs, "sums": self.sums}

    def _save(self, path: StrPath) -> None:
        meta = {"fingerprint": self.identity, "done": self.done, "batches": self.feed.batches}
        with store.writing(
            path, "checkpoint", meta | {"corpus": self.corpus.fingerprint}
        ) as folder:
            store.save_tensors(folder, self._state())

    def _resume(self, path: StrPath) -> None:
        check_output(path, "checkpoint")
        if not store.published(path):
            return
        folder, meta = store.read(path, "checkpoint")
        if meta["fingerprint"] != self.identity:
            raise InputError(f"{path}: is a checkpoint of another corpus or other settings")
        # Another device or number of ranks cuts an epoch otherwise, so it starts that one again.
        epoch, index = divmod(meta["done"], meta["batches"])
        self.done = epoch * self.feed.batches + index * (meta["batches"] == self.feed.batches)
        stored = store.load_tensors(folder)
        for name, tensor in self._state().items():
            tensor.copy_(stored.pop(name))
        log.info(f"{path}: resuming after {self.done / self.feed.batches:.2f} epochs")


def _batch_size(words: int, device: torch.device) -> int:
    """The tokens that are sampled at once, in a run of so many words."""
    # A power of two, so that a little more or less free memory cuts an epoch in the same way.
    fitting = min(ranks.gather(runtime.block_size(device, SAMPLING_BYTES))).bit_length() - 1
    size, world = 1 << min(fitting, 20 if device.type == "cpu" else 24), ranks.share()[1]
    # Ranks merge their work after each batch, which must happen often enough in a short run.
    return size if world == 1 else min(size, words // (256 * world))


def step_size(words: float, device: torch.device) -> int:
    """Words in flight: they grow with the run, so that there are always some thousands of steps."""
    largest = 2048 if device.type == "cpu" else LARGEST_STEP
    return int(np.clip(words / 4000, 256, largest))


def _negatives(options: Training, in_steps: bool) -> tuple[int, int]:
    """How many negatives a tile draws, and how many of those each centre meets."""
    if options.loss == "hs":
        return 0, 0
    if in_steps:  # matrix products take the whole pool at no extra cost
        return (32, 32) if options.negative <= 8 else (64, 64)
    if options.model == "cbow":  # the kernel takes rows eight at a time, the positive included
        return 4 * (options.negative | 7), options.negative | 7
    # Unshared, a Skip-gram centre meets `negative` for each context; under half loses quality.
    return (min(128, max(8, options.negative * (options.window + 1) * 3 // 5)),) * 2


def _zeros(rows: int, width: int, device: torch.device) -> Tensor:
    """A matrix that starts on a cache line. On the CPU it is numpy's, which asks for huge pages."""
    if device.type != "cpu":
        return torch.zeros(rows, width, dtype=torch.float32, device=device)
    flat = np.zeros(rows * width + 16, np.float32)
    return torch.from_numpy(flat[-flat.ctypes.data // 4 % 16 :][: rows * width]).view(rows, width)


def _merge(weights: Tensor, old: Tensor) -> None:
    """Combine what the ranks added to each row since `old`, which is used up.

    Steps in different directions add up. Where the ranks all made the same step, it is made once.
    """
    steps = weights.sub_(old)
    apart = ranks.add_up(steps.norm(dim=1).square())
    together = ranks.add_up(steps).norm(dim=1).square()
    steps.mul_((apart / together.clamp_min(1e-30)).clamp_max(1)[:, None]).add_(old)
