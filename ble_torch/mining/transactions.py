"""A corpus as transactions, and thresholds on their number."""

import math
from fractions import Fraction

import torch

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.ops import runtime
from ble_torch.ops.sparse import Sparse


def transactions(corpus: Corpus, vocab: Vocab, unit: str, device: torch.device) -> Sparse:
    """Which terms each sentence, paragraph or document holds: ones in [units, V]."""
    needed = 48 * int(corpus.vocab.counts_of(vocab.terms).sum())
    runtime.require(
        needed, device, "mining", "raise --min-support, or mine a selection of the text"
    )
    blocks = []
    for block in corpus.blocks(vocab, runtime.block_size(device, 64), unit):
        tokens, offsets = (torch.from_numpy(array).to(device) for array in block)
        rows = torch.repeat_interleave(offsets.diff(), output_size=len(tokens))
        found = Sparse.from_entries(rows, tokens, None, (len(offsets) - 1, len(vocab)))
        blocks.append(found.with_values(torch.ones_like(found.columns)))
    return Sparse.stack(blocks)


def exactly(number: float) -> Fraction:
    """The decimal that the user wrote, so that 0.07 of 100 is 7 and not a hair more."""
    return Fraction(str(number)).limit_denominator(10**9)


def as_count(support: float, total: int, upper: bool = False) -> int:
    """A support of 1 or more is a count; a smaller one is a share of all transactions."""
    value = exactly(support) * (total if support < 1 else 1)
    return math.floor(value) if upper else math.ceil(value)
