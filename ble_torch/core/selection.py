"""Keeps the part of a large corpus that is closest to a specialised one."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ble_torch.core import store
from ble_torch.core.corpus import Corpus
from ble_torch.core.merge import TEXT, write_units
from ble_torch.core.outputs import check_output
from ble_torch.core.vocab import Vocab
from ble_torch.limits import size
from ble_torch.messages import InputError, progress
from ble_torch.ops import runtime
from ble_torch.ops.sparse import offsets_of
from ble_torch.text.files import StrPath

BINS = 1 << 16
FIXED_POINT = 1 << 30  # merits are added up as integers, which any order of adding leaves the same
PRIOR = 8  # words of average text added to each paragraph, so that short ones do not win by luck


def select(
    general: Corpus,
    like: Corpus | None,
    words: int | str,
    path: StrPath,
    *,
    device: str | torch.device | None = None,
    seed: int = 0,
) -> Corpus:
    """Store at `path` the paragraphs, of about `words` content words in all, with the greatest
    cross-entropy difference between unigram models of `general` and of `like`.

    Without `like`, the sample is random. Memory does not grow with the corpus.
    """
    words = size(words) if isinstance(words, str) else words
    if words < 1 or len(general.parts) > 1:
        raise InputError("selection takes one prepared corpus, and at least 1 word")
    homes = [part.folder.parent for corpus in (general, like) if corpus for part in corpus.parts]
    check_output(path, "corpus", homes, general.lang)
    device, vocab, part = runtime.pick_device(device), general.vocab, general.parts[0]
    if like:
        if like.analyser != general.analyser:
            raise InputError(f"the corpora are analysed as {general.analyser} and {like.analyser}")
        ratios = like.vocab.counts_of(vocab.terms) / like.size / (vocab.counts / general.size)
        logs = np.log(0.5 * ratios + 0.5)
        merits = torch.from_numpy(logs * FIXED_POINT).long().to(device)
        average = float(logs @ vocab.counts / general.size)

    def scored() -> Iterator[tuple[np.ndarray, np.ndarray, Tensor]]:
        random = torch.Generator().manual_seed(seed)
        for tokens, offsets in progress("selecting", general.blocks(vocab, 1 << 22, "paragraph")):
            if like:
                ends = torch.from_numpy(offsets).to(device)
                running = offsets_of(merits[torch.from_numpy(tokens).to(device)])
                sums = running[ends].diff().double() / FIXED_POINT
                means = (sums + PRIOR * average) / (ends.diff() + PRIOR)
                scores = means.sigmoid().cpu()
            else:
                scores = torch.rand(len(offsets) - 1, generator=random)
            yield tokens, offsets, (scores * (BINS - 1)).long()

    sizes = sum(np.bincount(bins, np.diff(offsets), BINS) for _, offsets, bins in scored())
    above = np.append(np.cumsum(np.flip(sizes))[::-1], 0)
    edge = max(0, int(np.count_nonzero(above >= words)) - 1)

    def chosen() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The kept tokens, and where they stand in the corpus."""
        room, start = words - above[edge + 1], 0
        for tokens, offsets, bins in scored():
            lengths = np.diff(offsets)
            tied = lengths * (bins.numpy() == edge)
            keep = (bins.numpy() > edge) | (tied > 0) & (tied.cumsum() - tied < room)
            places = np.flatnonzero(np.repeat(keep, lengths))
            yield tokens[places], places + start
            room, start = room - tied.sum(), start + len(tokens)

    counts = sum(np.bincount(tokens, minlength=len(vocab)) for tokens, _ in chosen())
    kept = {term: count for term, count in zip(vocab.terms, np.asarray(counts).tolist()) if count}
    new = Vocab.from_counts(kept, dict(zip(vocab.terms, vocab.forms)))
    table, total = new.ids(vocab.terms).astype(np.int32), sum(kept.values())

    def steps() -> Iterator[np.ndarray]:
        for tokens, places in chosen():
            ends = np.flatnonzero(np.diff(part.offsets().searchsorted(places, "right"), append=-1))
            paragraphs = part.offsets("paragraph").searchsorted(places[ends], "right")
            # The marks that end a sentence and a document; each paragraph becomes a document.
            marks = np.where(np.diff(paragraphs, append=-1), -4, -2)
            yield np.insert(table[tokens], ends + 1, marks)

    tally = {"tokens:kept": total, "tokens:not selected": general.size - total}
    fingerprint = store.fingerprint(general.fingerprint, like and like.fingerprint, words, seed)
    meta = {"fingerprint": fingerprint, "analyser": str(general.analyser), "tally": tally}
    with store.writing(path, "corpus", meta) as folder:
        new.save(folder)
        write_units(steps(), folder)
        (folder / TEXT).touch()
    return Corpus.load(path)
