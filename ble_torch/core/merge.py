"""The second pass of preparing a corpus: shards become one vocabulary and one array of terms."""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack
from itertools import compress, islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ble_torch.core import store
from ble_torch.core.shards import Scanned, Shard
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError, log, progress
from ble_torch.text.analyser import Analyser
from ble_torch.text.foreign import check_language
from ble_torch.text.scanner import DOCUMENT, MARKS, NAME, PARAGRAPH, UNITS

TALLIED = ("files", "records", "paragraphs", "tokens")  # what a corpus reports on
TEXT = "text.txt"
_NAME_LINE = re.compile(NAME.encode() + rb"([!-~]*)\n")
STEP = 1 << 20  # forms handled at a time
REMEMBERED = 1 << 25  # paragraphs among which a repeat is noticed


def merge(
    jobs: list[Scanned], analyser: Analyser, folder: Path, name: str, dedupe: bool, max_forms: int
) -> Counter[str]:
    """Write a corpus's data files, and return the tally of what was kept and dropped."""
    shards = [shard for job in jobs for shard in job.shards]
    tally: Counter[str] = sum((job.tally for job in jobs), Counter())
    check_language(tally, analyser.lang, name)
    if dedupe:
        shards = _drop_repeats(shards, folder, tally)
    elif tally["paragraphs:in another language"]:
        tally["paragraphs:kept"] = tally["seen:paragraphs kept"]
    tally = Counter({key: n for key, n in tally.items() if key.startswith(TALLIED)})
    counts, total = _count_forms(shards, max_forms)
    if sum(counts.values()) < total:  # pruning lost some occurrences of the survivors too
        counts, _ = _count_forms(shards, max_forms, only=counts)
    keys = dict(zip(counts, map(analyser.key, counts)))
    vocab = _vocabulary(counts, keys, analyser)
    if not len(vocab):
        dropped = ", ".join(f"{n} {what.replace(':', ': ')}" for what, n in tally.items())
        raise InputError(f"{name}: holds no words" + f" ({dropped})" * bool(dropped))
    if not analyser.pretokenized and not analyser.lemmatises:
        log.warning(
            f"{name}: there is no lemmatiser for '{analyser.lang}', so terms are surface forms"
        )
    kept, counted = int(vocab.counts.sum()), sum(counts.values())
    tally["tokens:kept"] = kept
    tally["tokens:function words, numbers and punctuation"] = counted - kept
    tally["tokens:too rare for the vocabulary limit"] = total - counted
    vocab.save(folder)
    write_units(_as_terms(shards, dict(zip(keys, vocab.ids(keys.values()).tolist()))), folder)
    _write_text(shards, folder)
    for file in folder.glob("unique-*"):
        file.unlink()
    return +tally


def _steps(shard: Shard) -> Iterator[np.ndarray]:
    stream = shard.stream
    return (stream[start : start + STEP] for start in range(0, len(stream), STEP))


def _count_forms(
    shards: list[Shard], limit: int, only: Container[str] | None = None
) -> tuple[dict[str, int], int]:
    """Counts of at most `limit` forms, the rarest giving way, and the number of all tokens."""
    counts: dict[str, int] = {}
    total = 0
    for shard in progress("counting", shards, unit="shard"):
        forms = shard.forms
        found = np.zeros(len(forms), np.int64)
        for step in _steps(shard):
            found += np.bincount(step, minlength=len(forms))
        found[: len(MARKS)] = 0
        total += int(found.sum())
        for form, count in zip(forms, found.tolist()):
            if count and (only is None or form in only):
                counts[form] = counts.get(form, 0) + count
        if len(counts) > limit:
            ranked = sorted(counts, key=counts.__getitem__, reverse=True)
            counts = {form: counts[form] for form in ranked[:limit]}
    return counts, total


def _vocabulary(counts: dict[str, int], keys: dict[str, str], analyser: Analyser) -> Vocab:
    totals: dict[str, int] = {}
    shown: dict[str, str] = {}
    variants: dict[str, dict[str, int]] = defaultdict(dict)
    for form, key in keys.items():
        if key:
            totals[key] = totals.get(key, 0) + counts[form]
            first = shown.setdefault(key, form)
            if first is not form or len(form) > len(key):  # a lone form may still have a particle
                variants[key] |= {first: counts[first], form: counts[form]}
    shown |= {key: analyser.usual_form(key, forms) for key, forms in variants.items()}
    return Vocab.from_counts(totals, shown)


def _as_terms(shards: list[Shard], ids: dict[str, int]) -> Iterator[np.ndarray]:
    for shard in progress("writing", shards, unit="shard"):
        table = np.array([ids.get(form, -1) for form in shard.forms], "<i4")
        table[: len(MARKS)] = -2 - np.arange(len(MARKS))
        for step in _steps(shard):
            terms = table.take(step)
            yield terms.compress(terms != -1)


def _write_text(shards: list[Shard], folder: Path) -> None:
    """Join the shards' lines, and note apart on which line each file starts."""
    names, line = {}, 0
    with (folder / TEXT).open("wb") as joined:
        for shard in shards:
            with shard.text_file.open("rb") as file:
                while block := file.read(4 * STEP) + file.readline():
                    for number, piece in enumerate(_NAME_LINE.split(block)):
                        if number % 2:
                            names[line] = unquote(piece.decode())
                        else:
                            joined.write(piece)
                            line += piece.count(b"\n")
    (folder / store.NAMES).write_text(json.dumps(list(names.items())))


def write_units(steps: Iterable[np.ndarray], folder: Path) -> None:
    """Write term ids, and where each non-empty unit starts. In `steps`, mark m stands as -2 - m."""
    with ExitStack() as stack:
        tokens = stack.enter_context((folder / "tokens.i32").open("wb"))
        offsets = [stack.enter_context((folder / f"{unit}s.i64").open("wb")) for unit in UNITS]
        written, last = 0, [0] * len(UNITS)
        for file in offsets:
            file.write(bytes(8))
        for step in steps:
            marks = np.flatnonzero(step < 0)
            positions = written + marks - np.arange(len(marks))
            for level, file in enumerate(offsets):
                ends = positions[step[marks] <= -2 - level]
                ends = ends[np.diff(ends, prepend=last[level]) > 0]
                file.write(ends.astype("<i8").data)
                last[level] = ends[-1] if len(ends) else last[level]
            tokens.write(step.compress(step >= 0).data)
            written += len(step) - len(marks)


def _drop_repeats(shards: list[Shard], folder: Path, tally: Counter[str]) -> list[Shard]:
    """Copies of the shards without the paragraphs that were seen before.

    A table of fixed size remembers 64-bit digests, so memory does not grow with the corpus.
    """
    seen = np.zeros(REMEMBERED, np.uint64)
    copies = []
    for number, shard in enumerate(progress("dropping repeats", shards, unit="shard")):
        names = shard.stem.with_suffix(".txt").read_bytes()
        codes = [zlib.crc32(form) | zlib.adler32(form) << 32 for form in names.split(b"\n")]
        table = np.array(codes, np.uint64)
        copy = Shard(folder / f"unique-{number}.i32")
        copy.stem.with_suffix(".txt").write_bytes(names)
        stream = shard.stream
        ends = np.flatnonzero((stream == PARAGRAPH) | (stream == DOCUMENT)) + 1
        with (
            copy.stem.open("wb") as file,
            shard.text_file.open("rb") as lines,
            copy.text_file.open("wb") as text,
        ):
            start = 0
            for group in np.array_split(ends, min(len(ends), len(stream) // STEP + 1)):
                step, lengths = stream[start : group[-1]], np.diff(group, prepend=start)
                start = group[-1]
                digests = _digests(table.take(step), lengths)
                new = np.zeros(len(group), bool)
                new[np.unique(digests, return_index=True)[1]] = True
                new &= seen[digests % REMEMBERED] != digests
                seen[digests % REMEMBERED] = digests
                empty = lengths == 1  # a lone mark stays, since it may end a document
                tally["paragraphs:kept"] += int((new & ~empty).sum())
                tally["paragraphs:repeated"] += int((~new & ~empty).sum())
                tally["tokens:in repeated paragraphs"] += int(
                    (step[~(keep := np.repeat(new | empty, lengths))] >= len(MARKS)).sum()
                )
                file.write(step[keep].data)
                text.writelines(compress(islice(lines, len(group)), (new | empty).tolist()))
        copies.append(copy)
    return copies


def _digests(codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A digest [P] of each paragraph, from its forms' codes [N] and their order."""
    starts = np.cumsum(lengths) - lengths
    places = (np.arange(len(codes)) - np.repeat(starts, lengths)).astype(np.uint64)
    mixed = (codes ^ places * np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xD6E8FEB86659FD93)
    return np.add.reduceat(mixed ^ mixed >> np.uint64(32), starts)
