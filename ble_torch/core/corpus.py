"""A corpus: term ids on disk, with the offsets of sentences, paragraphs and documents."""

import contextlib
import errno
import json
import os
import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ble_torch.core import migration, shards, store
from ble_torch.core.merge import TALLIED, TEXT, merge
from ble_torch.core.outputs import check_output
from ble_torch.core.vocab import Vocab
from ble_torch.limits import cores
from ble_torch.messages import InputError, log
from ble_torch.text import crawl
from ble_torch.text.analyser import Analyser
from ble_torch.text.documents import Reader
from ble_torch.text.files import StrPath
from ble_torch.text.folders import find_files
from ble_torch.text.scanner import UNITS

HARMLESS = ("files:kept", "files:empty", "files:hidden")  # any other outcome of a file loses text
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FILE_NAME = re.compile(r"\S*[/\\]\S*|.*\S\.[a-z][a-z\d]{1,6}")


class Part:
    """One stored corpus. Its arrays are mapped anew for each use, so no pages stay resident."""

    def __init__(self, folder: Path, meta: dict[str, Any]) -> None:
        self.folder, self.meta = folder.resolve(), meta
        self.files = self.folder  # where its data is read from
        self.vocab = Vocab.load(folder)

    @property
    def as_stored(self) -> "Part":
        return self

    @property
    def distinct_vocab(self) -> Vocab:
        return self.vocab

    @property
    def tokens(self) -> np.ndarray:
        """Term ids [N], int32."""
        return store.memory_map(self.files / "tokens.i32", "<i4")

    @property
    def text_file(self) -> Path:
        """The text as it was written, a paragraph a line. Format 1 kept only its start."""
        whole = self.files / TEXT
        return whole if whole.exists() else self.files / migration.EXCERPT

    @cached_property
    def documents(self) -> tuple[list[int], list[str]]:
        """The line on which each file starts, and its name; nothing where they are not known."""
        file = self.files / store.NAMES
        found = json.loads(file.read_text()) if file.exists() else []
        return [line for line, _ in found], [name for _, name in found]

    def offsets(self, unit: str = "sentence") -> np.ndarray:
        """Where each unit starts, and the last one ends [units + 1], int64."""
        if unit not in UNITS:
            raise InputError(f"the unit is one of {', '.join(UNITS)}, not '{unit}'")
        return store.memory_map(self.files / f"{unit}s.i64", "<i8")


class MigratedPart(Part):
    """A corpus of format 1 under today's keys. What is stored is not changed."""

    def __init__(self, folder: Path, meta: dict[str, Any], analyser: Analyser) -> None:
        super().__init__(folder, meta | {"content": store.fingerprint(meta["content"], "migrated")})
        self._stored_meta = meta
        if migration.has_whole_text(folder, meta):
            self.files = Path(tempfile.mkdtemp(prefix="ble-corpus-"))
            weakref.finalize(self, shutil.rmtree, self.files, ignore_errors=True)
            self.meta["tally"] = migration.prepare_again(folder, meta, analyser, self.files)
            self.vocab = Vocab.load(self.files)
        else:
            self.vocab = migration.rekeyed(self.vocab, analyser)
            if self.text_file.stat().st_size:  # a selection has none, and needs none
                log.warning(
                    f"{folder.parent}: an earlier release kept only the start of this text; "
                    "prepare it again to have today's words and phrases from all of it"
                )

    @property
    def as_stored(self) -> Part:
        return Part(self.folder, self._stored_meta)

    @property
    def distinct_vocab(self) -> Vocab:
        """Adding merges the rows that now share a key."""
        return self.vocab + Vocab.from_terms([])


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text as term ids. `a + b` is the union, and indexing gives a sentence's ids."""

    parts: tuple[Part, ...]
    analyser: Analyser

    @classmethod
    def build(
        cls,
        source: StrPath | Iterable[StrPath] | Iterable[Sequence[str]],
        lang: str | None = None,
        *,
        pretokenized: bool = False,
        path: StrPath | None = None,
        dedupe: bool | None = None,
        max_forms: int = 5_000_000,
        workers: int | None = None,
        **reading: Any,
    ) -> "Corpus":
        """Prepare a corpus, or open one that was prepared.

        `source` is a file, folder or glob, a list of files or folders, or any iterable of sentences
        (strings or lists of words). The result is stored at `path`, or else in a temporary
        folder. `dedupe` drops repeated paragraphs, by default in crawl formats only. `reading`
        takes `text_field`, `pos`, `format` and `skip_damaged`. Paragraphs in another language
        than `lang` are left out.
        """
        paths, sentences = _paths_or_sentences(source)
        if len(paths) == 1 and store.exists(paths[0]):
            if path is not None:
                raise InputError(f"{paths[0]}: is already prepared")
            return cls.load(paths[0], lang)
        name = ", ".join(map(str, paths[:3])) or "the corpus"
        if lang is None and not pretokenized:
            raise InputError(
                f"{name}: raw text needs its language: --langs fr en for two corpora, "
                '--lang fr for one, or lang="fr" in Python'
            )
        analyser = Analyser(lang or "und", pretokenized)
        if path:
            check_output(path, "corpus", paths, analyser.lang)
        reader = Reader(analyser, **reading)
        files = list(find_files(paths))
        if dedupe is None:
            dedupe = any(reader.kind(file) in crawl.READERS for file, _ in files)
        inputs = shards.describe(files) if paths else os.urandom(8)
        fingerprint = store.fingerprint(inputs, reader, dedupe, max_forms, store.VERSIONS["corpus"])
        if path and (done := store.read_if_fresh(path, "corpus", fingerprint)):
            return cls((Part(*done),), analyser)
        meta: dict[str, Any] = {"fingerprint": fingerprint, "analyser": str(analyser)}
        with _workplace(path) as (target, work):
            if paths:
                jobs = shards.scan_files(files, reader, work, workers or cores())
            else:
                jobs = [shards.Scanned(work, Counter())]
                shards.scan_texts(sentences, analyser, work, jobs[0].tally)
            with store.writing(target, "corpus", meta) as folder:
                try:
                    meta["tally"] = merge(jobs, analyser, folder, name, dedupe, max_forms)
                except InputError:  # the text itself is refused, so there is nothing to resume
                    shutil.rmtree(work, ignore_errors=True)
                    raise
        corpus = cls((Part(folder, meta),), analyser)
        if path is None:
            weakref.finalize(corpus.parts[0], shutil.rmtree, target, ignore_errors=True)
        lost = any(key.startswith("files:") and key not in HARMLESS for key in meta["tally"])
        for line in corpus.report():
            (log.warning if lost and " files read " in line else log.info)(f"{name}: {line}")
        return corpus

    @classmethod
    def load(cls, path: StrPath, lang: str | None = None) -> "Corpus":
        """Open a prepared corpus, which must be in `lang` if that is given."""
        folder, meta = store.read(path, "corpus")
        analyser = Analyser.parse(meta["analyser"])
        if lang and analyser.lang not in ("und", Analyser(lang).lang):
            raise InputError(f"{path}: was prepared as '{analyser.lang}', not '{lang}'")
        outdated = migration.is_outdated(Path(path), analyser)
        part = MigratedPart(folder, meta, analyser) if outdated else Part(folder, meta)
        return cls((part,), Analyser(lang or analyser.lang, analyser.pretokenized))

    @property
    def lang(self) -> str:
        return self.analyser.lang

    @cached_property
    def vocab(self) -> Vocab:
        return reduce(Vocab.__add__, (part.distinct_vocab for part in self.parts))

    @property
    def as_stored(self) -> "Corpus":
        """The corpus without any migration, as the checkpoints of its time know it."""
        return Corpus(tuple(part.as_stored for part in self.parts), self.analyser)

    @cached_property
    def size(self) -> int:
        """The number of tokens."""
        return sum(len(part.tokens) for part in self.parts)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the content, wherever it is stored."""
        return store.fingerprint(self.analyser, [part.meta["content"] for part in self.parts])

    def report(self) -> list[str]:
        """Lines of the form `read = kept + dropped`, with each reason for dropping."""
        tally = sum((Counter(part.meta["tally"]) for part in self.parts), Counter[str]())
        lines = []
        for unit in TALLIED:
            counts = {key[len(unit) + 1 :]: n for key, n in tally.items() if key.startswith(unit)}
            if counts:
                terms = (f"{n:,} {why}" for why, n in ({"kept": 0} | counts).items())
                lines.append(f"{sum(counts.values()):,} {unit} read = {' + '.join(terms)}")
        return lines

    def blocks(
        self, vocab: Vocab, size: int, unit: str = "sentence", share: tuple[int, int] = (0, 1)
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of whole units of about `size` tokens: ids in `vocab` [N] and offsets [units + 1].

        Terms outside `vocab` are left out. `share=(i, n)` yields every n-th run, from the i-th.
        """
        for part in self.parts:
            table = vocab.ids(part.vocab.terms).astype(np.int32)
            starts = np.arange(0, len(part.tokens), size)
            cuts = np.unique(
                [*np.searchsorted(part.offsets(unit), starts), len(part.offsets(unit)) - 1]
            )
            for first, last in list(pairwise(cuts))[share[0] :: share[1]]:
                offsets = part.offsets(unit)[first : last + 1]
                tokens = table[part.tokens[offsets[0] : offsets[-1]]]
                offsets = offsets - offsets[0]
                absent = tokens < 0
                yield tokens[~absent], offsets - np.searchsorted(np.flatnonzero(absent), offsets)

    def __add__(self, other: "Corpus") -> "Corpus":
        if self.analyser != other.analyser:
            raise InputError(
                f"cannot join corpora analysed as {self.analyser} and {other.analyser}"
            )
        return Corpus(self.parts + other.parts, self.analyser)

    def __len__(self) -> int:
        return sum(len(offsets) - 1 for _, offsets, _ in self._sentences)

    def __getitem__(self, index: int) -> np.ndarray:
        index = range(len(self))[index]
        for tokens, offsets, table in self._sentences:
            if index < len(offsets) - 1:
                return table[tokens[offsets[index] : offsets[index + 1]]]
            index -= len(offsets) - 1
        raise IndexError(index)

    def __repr__(self) -> str:
        return f"Corpus({self.analyser}, {self.size:,} tokens, {len(self.vocab):,} terms)"

    @cached_property
    def _sentences(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        return [(p.tokens, p.offsets(), self.vocab.ids(p.vocab.terms)) for p in self.parts]


def _paths_or_sentences(source: Any) -> tuple[list[Path], Iterator[str]]:
    """Strings are sentences, unless they are a list of the names of files or folders."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)], iter(())
    items = iter(source)
    head = list(islice(items, 1))
    named = isinstance(source, list | tuple) and _are_names(source[:100])
    if named or (head and isinstance(head[0], os.PathLike)):
        return list(map(Path, chain(head, items))), iter(())
    lines = (item if isinstance(item, str) else " ".join(item) for item in chain(head, items))
    return [], (line.rstrip() + "\n" for line in lines)


def _are_names(items: Sequence[object]) -> bool:
    """Whether items are meant as paths, though some may be mistyped."""
    names = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    missing = [name for name in names if not os.path.exists(name)]
    return len(names) == len(items) and (
        2 * len(missing) <= len(names) or all(map(_FILE_NAME.fullmatch, missing))
    )


@contextlib.contextmanager
def _workplace(path: StrPath | None) -> Iterator[tuple[Path, Path]]:
    """The corpus's folder, and one for shards that outlives a failure if it holds finished work."""
    target = Path(path or tempfile.mkdtemp(prefix="ble-corpus-")).resolve()
    work = target.with_name(target.name + ".ble-partial")
    work.mkdir(parents=True, exist_ok=True)
    finished = False
    with _claim(work, path) if path else contextlib.nullcontext():
        try:
            yield target, work
            finished = True
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            # A failed write names no file, or one of ours that is about to be removed.
            advice = "" if path else "; set TMPDIR to a folder with more room"
            place = os.fspath(path or target.parent)
            raise OSError(error.errno, f"{error.strerror}{advice}", place) from None
        finally:
            if finished or not path or not any(work.glob(f"*/{store.META}")):
                shutil.rmtree(work, ignore_errors=True)
            if not finished and not path:
                shutil.rmtree(target, ignore_errors=True)
    with contextlib.suppress(OSError):
        work.rmdir()  # Windows keeps the folder for as long as its lock is held


def _claim(work: Path, path: StrPath) -> contextlib.AbstractContextManager[object]:
    """Keep other runs out of the folder for shards. The claim ends with its process."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path}: another run is preparing it; wait for that to end") from None
