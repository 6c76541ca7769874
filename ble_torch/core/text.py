"""A corpus as it was written, function words and punctuation included."""

import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ble_torch.core.corpus import Corpus
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError
from ble_torch.text.analyser import fold
from ble_torch.text.documents import BLOCK
from ble_torch.text.scanner import DOCUMENT, MARKS, PARAGRAPH, Scanner, sentences
from ble_torch.text.scripts import CONTENT_MARK

LONGEST_EXAMPLE = 240  # characters


class Example(NamedTuple):
    sentence: str = ""
    document: str = ""  # its file's name, if the corpus knows it


class Block(NamedTuple):
    """Whole lines of a part's text file. The last four fields say where they start."""

    part: int
    byte: int
    line: int
    place: int  # in `Text.stream`
    word: int  # in `Text.words`


class Text:
    """`stream` [N] numbers the `forms`, whose first ids are the scanner's marks. `words` [M] has
    the content words alone, as ids in the corpus's vocabulary. Both lie in temporary files, so go
    through them by `blocks`."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self._blocks = corpus, list[Block]()
        scanner, words = Scanner(corpus.analyser), 0
        self.forms: list[str] = list(MARKS)
        self.form_words = np.full(len(MARKS), -1, np.int32)  # [F] ids in the vocabulary, or -1
        self.form_counts = np.zeros(len(MARKS), np.int64)
        with tempfile.TemporaryFile() as stream, tempfile.TemporaryFile() as content:
            for number, part in enumerate(corpus.parts):
                for byte, line, lines in _read_blocks(part.text_file):
                    self._blocks.append(Block(number, byte, line, stream.tell() // 4, words))
                    ids = scanner.scan(lines)
                    self._add_forms(list(scanner.forms)[len(self.forms) :], ids)
                    found = self.form_words[ids]
                    stream.write(ids.data)
                    words += content.write(found[found >= 0].data) // 4
            if not words:
                raise InputError(
                    "a selection has no running text, so it serves as a general corpus only"
                )
            self.stream, self.words = _mapped(stream), _mapped(content)

    @property
    def fingerprint(self) -> str:
        return self.corpus.fingerprint

    @cached_property
    def lemmas(self) -> Vocab:
        """The units that terms are made of, with their counts: see `Analyser.lemma`."""
        counts: dict[str, int] = {}
        for lemma, count in zip(self._lemma_of_forms, self.form_counts.tolist()):
            if lemma:
                counts[lemma] = counts.get(lemma, 0) + count
        return Vocab.from_counts(counts, dict(zip(counts, counts)))

    @cached_property
    def form_lemmas(self) -> np.ndarray:
        """[F] ids in `lemmas`; -1 for punctuation and marks."""
        return self.lemmas.ids(self._lemma_of_forms)

    @cached_property
    def caseless(self) -> np.ndarray:
        """[F] one id for the forms that differ only in case."""
        folded = list(map(fold, self.forms))
        return Vocab.from_terms(folded).ids(folded)

    def blocks(self) -> Iterator[tuple[Block, np.ndarray]]:
        """The stream in runs of whole lines, of at most a few million forms each."""
        stops = [block.place for block in self._blocks[1:]] + [len(self.stream)]
        for block, stop in zip(self._blocks, stops):
            yield block, self.stream[block.place : stop]

    def examples(self, places: np.ndarray) -> list[Example]:
        """The sentence around each of some places in the stream."""
        found = [Example()] * len(places)
        for block, ids in self.blocks():
            mine = np.flatnonzero((places >= block.place) & (places < block.place + len(ids)))
            if not len(mine):
                continue
            part = self.corpus.parts[block.part]
            lines = next(_read_blocks(part.text_file, block.byte))[2].split(b"\n")
            sentence_ends = np.flatnonzero(ids < len(MARKS))
            line_ends = np.flatnonzero((ids == PARAGRAPH) | (ids == DOCUMENT))
            inside = places[mine] - block.place
            numbers = line_ends.searchsorted(inside)
            line_starts = np.append(0, line_ends + 1)[numbers]
            earlier = sentence_ends.searchsorted(inside) - sentence_ends.searchsorted(line_starts)
            split = {
                line: sentences(lines[line].decode().replace(CONTENT_MARK, ""))
                for line in set(numbers.tolist())
            }
            firsts, names = part.documents
            for i, line, sentence, form in zip(mine, numbers, earlier, ids[inside]):
                found[i] = Example(
                    _around(split[line][min(sentence, len(split[line]) - 1)], self.forms[form]),
                    names[bisect_right(firsts, block.line + line) - 1] if names else "",
                )
        return found

    def _add_forms(self, new: list[str], ids: np.ndarray) -> None:
        keys = map(self.corpus.analyser.key, new)
        self.forms += new
        self.form_words = np.append(self.form_words, self.corpus.vocab.ids(keys).astype(np.int32))
        counts = np.bincount(ids, minlength=len(self.forms))
        self.form_counts = np.pad(self.form_counts, (0, len(new))) + counts

    @cached_property
    def _lemma_of_forms(self) -> list[str]:
        keys, lemma = self.corpus.vocab.terms, self.corpus.analyser.lemma
        pairs = list(zip(self.forms, self.form_words.tolist()))[len(MARKS) :]
        return [""] * len(MARKS) + [
            keys[word] if word >= 0 else lemma(form) for form, word in pairs
        ]


def _read_blocks(path: Path, byte: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """Runs of whole lines, each after the number of its first byte and of its first line."""
    line = 0
    with path.open("rb") as file:
        file.seek(byte)
        while lines := file.read(BLOCK) + file.readline():
            yield byte, line, lines
            byte, line = byte + len(lines), line + lines.count(b"\n")


def _mapped(file: IO[bytes]) -> np.ndarray:
    """The mapping outlives the file. It is copy-on-write, since torch takes no read-only memory."""
    file.flush()
    return np.asarray(np.memmap(file, np.int32, mode="c"))


def _around(text: str, form: str) -> str:
    """A sentence, cut down to the surroundings of a form."""
    start = max(0, min(text.find(form) - LONGEST_EXAMPLE // 2, len(text) - LONGEST_EXAMPLE))
    return (
        "…" * (start > 0)
        + text[start : start + LONGEST_EXAMPLE]
        + "…" * (start + LONGEST_EXAMPLE < len(text))
    )
