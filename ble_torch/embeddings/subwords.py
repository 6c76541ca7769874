"""Pieces of words, so that rare and unseen terms get vectors."""

import io
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.vectors import Vectors
from ble_torch.core.vocab import Vocab

MOST_WORDS = 50_000  # per vocabulary, to learn the pieces from
MOST_PIECES = 24  # per word
SHORTEST, LONGEST = 3, 8  # characters, counting the marks for a word's start and end


@dataclass(frozen=True)
class Pieces:
    """A sentencepiece vocabulary. A word has all the pieces that occur in it, not one cut."""

    pieces: tuple[str, ...]

    @classmethod
    def learn(cls, vocabs: list[Vocab], size: int = 8000) -> "Pieces":
        """Pieces that are shared by the given vocabularies, with each word counted once."""
        import sentencepiece

        words = [_marked(term) for vocab in vocabs for term in vocab.terms[:MOST_WORDS]]
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(words),
            model_writer=model,
            model_type="bpe",
            vocab_size=size + len(set("".join(words))),
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=LONGEST,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            split_by_unicode_script=False,
            num_threads=1,
            minloglevel=2,
        )
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        found = processor.id_to_piece(list(range(3, len(processor))))
        # A character outside the alphabets is a syllable or a word, and so a piece by itself.
        return cls(tuple(p for p in found if len(p) >= SHORTEST or max(p) >= "\u2e80"))

    def __len__(self) -> int:
        return len(self.pieces)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {piece: i for i, piece in enumerate(self.pieces)}

    def of(self, terms: list[str]) -> np.ndarray:
        """The pieces of each term, the longest first: [V, MOST_PIECES] int32, padded with -1."""
        table = np.full((len(terms), MOST_PIECES), -1, np.int32)
        for row, word in zip(table, map(_marked, terms)):
            sizes = range(LONGEST, SHORTEST - 1 if max(word) < "\u2e80" else 0, -1)
            parts = [word[i : i + n] for n in sizes for i in range(len(word) - n + 1)]
            found = [self._index[part] for part in parts if part in self._index][:MOST_PIECES]
            row[: len(found)] = found
        return table


@dataclass(frozen=True, eq=False, repr=False)
class SubwordVectors(Vectors):
    """Vectors that give an unknown term the mean of its pieces [P, D]."""

    pieces: Pieces = Pieces(())
    piece_matrix: Tensor = field(default_factory=Tensor)

    def __getitem__(self, term: str) -> Tensor:
        if term in self:
            return super().__getitem__(term)
        return self.rows(Vocab.from_terms([self.analyser.term(term)]))[0]

    def rows(self, vocab: Vocab) -> Tensor:
        rows, missing = super().rows(vocab), np.flatnonzero(self.vocab.ids(vocab.terms) < 0)
        bags = torch.from_numpy(self.pieces.of([vocab.terms[i] for i in missing])).to(rows.device)
        rows[torch.from_numpy(missing).to(rows.device)] = bag_means(self.piece_matrix, bags)
        return rows


def bag_means(matrix: Tensor, bags: Tensor) -> Tensor:
    """The mean of each bag [V, G] of rows of matrix [R, D], where -1 is no row: [V, D]."""
    present = bags >= 0
    offsets = torch.nn.functional.pad(present.sum(1).cumsum(0), (1, 0))
    return torch.nn.functional.embedding_bag(
        bags[present].long(), matrix, offsets, include_last_offset=True
    )


def _marked(term: str) -> str:
    return "<" + term.replace(" ", "><") + ">"
