"""Compares text with its declared language, and leaves out the paragraphs in another.

The detector is too slow to read a whole corpus, and errs on headings and jargon. So the words of
the paragraphs that it is sure of are counted as the text goes by. A paragraph made of words that
are familiar from the declared language is not shown to it, and a short one is dropped only if its
words agree with the detector.
"""

import re
from collections import Counter
from itertools import islice, pairwise, starmap
from typing import NamedTuple

import numpy as np

from ble_torch.messages import InputError, log
from ble_torch.text.analyser import closed_class
from ble_torch.text.identify import Identified, identify
from ble_torch.text.scanner import DOCUMENT, MARKS, PARAGRAPH
from ble_torch.text.tags import language_name

# Tuned on technical, medical and parliamentary text; docs/languages.md has the error rates.
BATCH = 1 << 16  # forms between updates of what is familiar
SHORTEST = 16  # bytes; a shorter paragraph is always kept
FAMILIAR_SHARE = 0.75  # of a paragraph's words, from which it is kept unread
OWN_SHARE, FOREIGN_SHARE = 0.9, 0.2  # in the declared language; between them a paragraph is mixed
# The detector needs no second opinion from this length, and this product of length and score.
SURE_LETTERS, SURE_EVIDENCE = 100, 60_000
TELLING = 4  # how many times more usual a word must be on one side, to speak for that side
WARNING_SHARE = 0.1  # of the tokens, from which dropping them is a warning
FEWEST_TO_REFUSE = 50  # tokens in another language
_CODE = re.compile(rb"(?<![!-~])[!-~]*?[_/=@\\][!-~]*")  # addresses, formulas and identifiers


class _Lines(NamedTuple):
    """Where each line [P] lies in a block's stream of forms, and in its bytes."""

    ends: np.ndarray
    lengths: np.ndarray
    tokens: np.ndarray  # the length without marks
    byte_ends: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, block: bytes, stream: np.ndarray) -> "_Lines":
        marks = np.flatnonzero(stream < len(MARKS))
        ends = marks[(stream[marks] == PARAGRAPH) | (stream[marks] == DOCUMENT)] + 1
        lengths = np.diff(ends, prepend=0)
        tokens = lengths - np.diff(marks.searchsorted(ends), prepend=0)
        byte_ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
        return cls(ends, lengths, tokens, byte_ends, np.diff(byte_ends, prepend=0))

    def part(self, span: slice) -> "_Lines":
        return _Lines(*(column[span] for column in self))


class ForeignFilter:
    """Filters the blocks of one scanner, whose table is `forms`.

    `tally` gets what was dropped and, under `seen:` and `suspected:`, what `check_language` needs.
    """

    def __init__(self, lang: str, forms: dict[str, int], tally: Counter[str]) -> None:
        self.lang, self.forms, self.tally = lang, forms, tally
        # By form: whether it is a word, and its uses in paragraphs whose language is sure.
        self.is_word, self.familiar = np.zeros((2, len(MARKS)), bool)
        self.own, self.foreign = np.zeros((2, len(MARKS)), np.int32)

    def __call__(self, block: bytes, stream: np.ndarray) -> tuple[bytes, np.ndarray]:
        """Whole lines and their form ids [N], without the lines in another language."""
        self._add_new_forms()
        lines = _Lines.of(block, stream)
        suspect, dropped = np.zeros((2, len(lines.ends)), bool)
        cuts = np.unique([*lines.ends.searchsorted(range(0, len(stream), BATCH)), len(lines.ends)])
        for batch in starmap(slice, pairwise(cuts)):
            suspect[batch], dropped[batch] = self._examine(block, stream, lines.part(batch))
        if (unsure := suspect & ~dropped).any():
            ids = stream[unsure.repeat(lines.lengths)]
            dropped[unsure] = self._words_are_foreign(ids, lines.lengths[unsure])

        self.tally["seen:all"] += int(lines.tokens.sum())
        self.tally["seen:paragraphs kept"] += int(np.count_nonzero(lines.tokens[~dropped]))
        if not dropped.any():
            return block, stream
        self.tally["paragraphs:in another language"] += int(dropped.sum())
        self.tally["tokens:in another language"] += int(lines.tokens[dropped].sum())
        kept = np.frombuffer(block, np.uint8)[~dropped.repeat(lines.sizes)]
        return kept.tobytes(), stream[~dropped.repeat(lines.lengths)]

    def _examine(
        self, block: bytes, stream: np.ndarray, lines: _Lines
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which lines [P] the detector calls foreign, and which of those it is sure of."""
        ids = stream[lines.ends[0] - lines.lengths[0] : lines.ends[-1]]
        words = _sums(self.is_word, ids, lines.lengths)
        judged = (lines.sizes > SHORTEST) & (words > 0)
        familiar = _sums(self.familiar, ids, lines.lengths) >= FAMILIAR_SHARE * words
        own, suspect, sure = np.zeros((3, len(words)), bool)
        for line in np.flatnonzero(judged & ~familiar).tolist():
            end = lines.byte_ends[line]
            found = self._identify(text := block[end - lines.sizes[line] : end])
            if not found.language:  # such as a table, which shows what is usual in this corpus
                own[line] = found.letters >= SURE_LETTERS / 2
            elif found.declared_share < FOREIGN_SHARE:
                if not _is_sure(found) and _function_words_favour(self.lang, found.language, text):
                    continue
                suspect[line], sure[line] = True, _is_sure(found)
                self.tally[f"suspected:{found.language}"] += int(lines.tokens[line])
            else:
                own[line] = found.declared_share >= OWN_SHARE
        self.tally["seen:own"] += int(lines.tokens[own | (judged & familiar)].sum())
        self._learn(ids[own.repeat(lines.lengths)], ids[sure.repeat(lines.lengths)])
        return suspect, sure

    def _identify(self, line: bytes) -> Identified:
        found = identify(line, self.lang)
        # Code looks like English, whatever the language of the sentence around it.
        if found.declared_share < FOREIGN_SHARE and (prose := _CODE.sub(b"", line)) != line:
            return identify(prose, self.lang)
        return found

    def _add_new_forms(self) -> None:
        new = list(islice(reversed(self.forms), len(self.forms) - len(self.is_word)))[::-1]
        self.is_word = np.append(self.is_word, np.array([f[0].isalpha() for f in new], bool))
        self.familiar, self.own, self.foreign = (
            np.pad(table, (0, len(new))) for table in (self.familiar, self.own, self.foreign)
        )

    def _learn(self, own: np.ndarray, foreign: np.ndarray) -> None:
        np.add.at(self.own, own, np.int32(1))
        np.add.at(self.foreign, foreign, np.int32(1))
        ids = np.concatenate([own, foreign])
        # Twice, since one use may be a quotation.
        self.familiar[ids] = self.is_word[ids] & (self.own[ids] > TELLING * self.foreign[ids] + 1)

    def _words_are_foreign(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """For each paragraph [P], whether its words clearly speak for another language."""
        own, foreign = (uses / max(1, uses.sum()) for uses in (self.own, self.foreign))
        against = _sums(self.is_word & (foreign > TELLING * own), ids, lengths)
        in_favour = _sums(self.is_word & (own > TELLING * foreign), ids, lengths)
        return against >= 2 + 2 * in_favour


def _function_words_favour(declared: str, found: str, line: bytes) -> bool:
    """The detector may take a short line of cognates for English, but its grammar does not lie."""
    own, other = closed_class(declared), closed_class(found)
    words = set(line.decode().lower().split())
    return bool(other) and len(words & own) >= 2 + len(words & other)


def _is_sure(found: Identified) -> bool:
    return found.letters >= SURE_LETTERS and found.letters * found.score >= SURE_EVIDENCE


def _sums(table: np.ndarray, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum of `table` over each paragraph's ids [P]."""
    return np.add.reduceat(table.take(ids), lengths.cumsum() - lengths, dtype=np.int32)


def check_language(tally: Counter[str], lang: str, name: str) -> None:
    """Refuse a corpus that the filter found to be in another language, and warn of a large loss."""
    suspected = {
        key.partition(":")[2]: n for key, n in tally.items() if key.startswith("suspected:")
    }
    foreign, tokens = sum(suspected.values()), tally["seen:all"]
    found = max(suspected, key=suspected.__getitem__, default=lang)
    # A crawl is expected to hold many languages, and the declared one may be a small part.
    excess = 100 if tally["records:kept"] else 4
    if foreign > max(tokens / 2, excess * tally["seen:own"]):
        message = f"{name}: was given as {language_name(lang)}, but is in {language_name(found)}"
        if foreign >= FEWEST_TO_REFUSE:
            raise InputError(message)
        log.warning(message)
    elif (share := tally["tokens:in another language"] / max(1, tokens)) >= WARNING_SHARE:
        log.warning(f"{name}: {share:.0%} of the text is left out, mostly {language_name(found)}")
