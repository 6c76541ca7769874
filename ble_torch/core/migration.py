"""Brings what format 1 stored to today's keys, in memory or in a temporary folder.

Format 1 cut text into words and lemmatised them by other rules, and kept only the start of it.
"""

from collections import Counter
from pathlib import Path
from typing import Any

from ble_torch.core import store
from ble_torch.core.merge import merge
from ble_torch.core.shards import Scanned, Shard
from ble_torch.core.vocab import Vocab
from ble_torch.text.analyser import Analyser
from ble_torch.text.documents import BLOCK
from ble_torch.text.scanner import Scanner
from ble_torch.text.scripts import CONTENT_MARK

EXCERPT = "excerpt.txt"
# The bytes at which the excerpt was cut: in all, and for any but the first group of files.
EXCERPT_BYTES, GROUP_BYTES = 1 << 26, 1 << 24
MAX_FORMS = 5_000_000


def is_outdated(path: Path, analyser: Analyser) -> bool:
    """Whether a stored corpus or model has the keys of format 1. Pretokenized keys are the same."""
    return not analyser.pretokenized and store.header(path).get("version") == 1


def has_whole_text(folder: Path, meta: dict[str, Any]) -> bool:
    limit = EXCERPT_BYTES if meta["tally"].get("files:kept", 0) <= 1 else GROUP_BYTES
    return 0 < (folder / EXCERPT).stat().st_size < limit


def prepare_again(
    folder: Path, meta: dict[str, Any], analyser: Analyser, new: Path
) -> Counter[str]:
    """Write the data files of a corpus that has its whole text to `new`, and return its tally.

    No paragraph is left out for its language, since none was before.
    """
    job, scanner = Scanned(new / "shards", Counter()), Scanner(analyser)
    job.folder.mkdir()
    shard = Shard(job.folder / "0.i32")
    with (
        (folder / EXCERPT).open("rb") as excerpt,
        shard.stem.open("wb") as stream,
        shard.text_file.open("wb") as text,
    ):
        while lines := excerpt.read(BLOCK) + excerpt.readline():
            stream.write(scanner.scan(lines).data)
            text.write(lines)
    store.write_lines(shard.stem.with_suffix(".txt"), list(scanner.forms))
    dedupe = "paragraphs:kept" in meta["tally"]
    tally = merge([job], analyser, new, str(folder.parent), dedupe, MAX_FORMS)
    read = {key: n for key, n in meta["tally"].items() if key.startswith(("files", "records"))}
    return Counter(read) + tally


def rekeyed(vocab: Vocab, analyser: Analyser) -> Vocab:
    """The same rows, under the keys that their forms have now. Some may share a key."""
    return Vocab(list(map(analyser.term, vocab.forms)), vocab.counts, vocab.forms)


def rekeyed_rows(vocab: Vocab, analyser: Analyser) -> Vocab:
    """Like `rekeyed`, for rows with vectors, which cannot be merged. Of those that share a key,
    one gets it, and the others answer to their own form."""
    keys = rekeyed(vocab, analyser).terms
    owners = {key: row for row, key in reversed(list(enumerate(keys)))}
    owners |= {key: row for row, key in enumerate(keys) if key == vocab.terms[row]}
    terms = [
        key if owners[key] == row else form + CONTENT_MARK * (form in owners)
        for row, (key, form) in enumerate(zip(keys, vocab.forms))
    ]
    return Vocab(terms, vocab.counts, vocab.forms)
