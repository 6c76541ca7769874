"""Co-occurrence counts of a whole corpus, streamed within the memory budget."""

from functools import reduce

import torch

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.messages import progress
from ble_torch.ops import ranks, runtime
from ble_torch.ops.counting import cooccurrence, count_pairs
from ble_torch.ops.products import add
from ble_torch.ops.sparse import Sparse

ENTRY_BYTES = 48  # a count and its column, and three copies while blocks are merged
REMEDY = "raise --min-count, or use a method that counts for the specialised terms only"


def count_windows(
    corpus: Corpus, vocab: Vocab, window: int, device: torch.device, rows: int | None = None
) -> Sparse:
    """Counts [rows, V] for the first `rows` terms of `vocab`; the same on every rank."""
    rank, world = ranks.share()
    token_bytes = 40 if count_pairs.path(device) == "cpu" else 100 * window
    size = min(runtime.block_size(device, token_bytes, cpu_bytes=1 << 30), corpus.size // world + 1)
    size = min(ranks.gather(size))
    total, growth = None, 1.0
    with progress("counting", total=corpus.size // world, unit="word", unit_scale=True) as bar:
        for block in corpus.blocks(vocab, size, share=(rank, world)):
            tokens, offsets = (torch.from_numpy(array).to(device) for array in block)
            counts = cooccurrence(tokens, offsets, len(vocab), window, rows)
            if total is None and len(tokens):
                # Distinct pairs grow no slower than the square root of the text.
                growth = max(1, corpus.size / len(tokens)) ** 0.5
            total = counts if total is None else add(total, counts)
            expected = min(len(counts.values) * growth, len(counts) * len(vocab))
            runtime.require(
                int(ENTRY_BYTES * max(expected, len(total.values))), device, "counting", REMEDY
            )
            growth = 1.0
            bar.update(len(tokens))
    if world == 1 and total is not None:
        return total
    parts = ranks.gather(None if total is None else total.to("cpu"))
    return reduce(add, (part.to(device) for part in parts if part is not None))
