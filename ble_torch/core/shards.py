"""The first pass of preparing a corpus: input files become shards of numbered forms.

A job is a run of files. Jobs are independent, so they go to separate processes, and a finished
job is not done again after an interruption.
"""

import hashlib
import multiprocessing
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ble_torch.core import store
from ble_torch.messages import progress
from ble_torch.text.analyser import Analyser
from ble_torch.text.documents import BLOCK, Reader
from ble_torch.text.files import STDIN
from ble_torch.text.foreign import ForeignFilter
from ble_torch.text.identify import is_identifiable
from ble_torch.text.scanner import NAME, Scanner

JOB_BYTES = 1 << 24  # small files are grouped up to this size
SHARD_CHUNKS = 1 << 21  # distinct chunks at which a shard ends, which bounds a worker's memory
SHARD_FORMS = 1 << 26  # and its greatest length
HASHED_BYTES = 1 << 22  # a file up to this size is recognised by its content

Job = list[tuple[Path, bool]]


@dataclass(frozen=True)
class Shard:
    """A stream of form ids and marks, with the table of forms that the ids refer to, and the lines
    that they came from."""

    stem: Path

    @property
    def forms(self) -> list[str]:
        return store.read_lines(self.stem.with_suffix(".txt"))

    @property
    def text_file(self) -> Path:
        return self.stem.with_suffix(".utf8")

    @property
    def stream(self) -> np.ndarray:
        return store.memory_map(self.stem.with_suffix(".i32"), "<i4")


@dataclass(frozen=True)
class Scanned:
    """What one job leaves on disk."""

    folder: Path
    tally: Counter[str]

    @property
    def shards(self) -> list[Shard]:
        return [Shard(file) for file in sorted(self.folder.glob("*.i32"))]


def describe(job: Job) -> list[object]:
    """What must stay the same for the work on some files to be still good."""
    return [
        (str(path.resolve()), _version(path), in_folder)
        if path != STDIN and path.is_file()
        else os.urandom(8)
        for path, in_folder in job
    ]


def _version(path: Path) -> object:
    """Something that changes with a file's content, even if its modification time is set back."""
    status = path.stat()
    # No program can set the status change time, which saves reading a large file twice.
    # Windows has no such time.
    if status.st_size <= HASHED_BYTES or sys.platform == "win32":
        with suppress(OSError), path.open("rb") as file:  # the reader reports what cannot be read
            return hashlib.file_digest(file, "sha256").hexdigest()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def scan_files(files: Job, reader: Reader, work: Path, workers: int) -> list[Scanned]:
    jobs: list[Job] = [[]]
    size = 0
    for path, in_folder in files:
        if size >= JOB_BYTES:
            jobs.append([])
            size = 0
        jobs[-1].append((path, in_folder))
        size += 0 if path == STDIN else path.stat().st_size
    # Only a fork starts workers without running the caller's script again.
    if min(workers, len(jobs)) == 1 or sys.platform != "linux" or (STDIN, False) in files:
        return [_scan_job(job, reader, work) for job in jobs]
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _end_with_parent)
    try:
        futures = [pool.submit(_scan_job, job, reader, work, watched=False) for job in jobs]
        return list(map(Future.result, progress("reading", futures, unit="shard")))
    finally:
        pool.shutdown(cancel_futures=True)


def scan_texts(
    texts: Iterable[str],
    analyser: Analyser,
    folder: Path,
    tally: Counter[str],
    watched: bool = True,
) -> None:
    """Write shards to a folder. Paragraphs in another language are left out, and counted in
    `tally`."""
    checked = not analyser.pretokenized and is_identifiable(analyser.lang)
    blocks = _read_ahead(_blocks(texts))
    with progress("reading", unit="B", unit_scale=True) as bar:
        for number, first in zip(count(), blocks):
            scanner, stem = Scanner(analyser), folder / f"{number:06}"
            without_foreign = ForeignFilter(analyser.lang, scanner.forms, tally)
            with (
                stem.with_suffix(".i32").open("wb") as stream,
                Shard(stem).text_file.open("wb") as kept,
            ):
                for block in chain([first], blocks):
                    bar.update(len(block) * watched)
                    ids = scanner.scan(block)
                    if checked:
                        block, ids = without_foreign(block, ids)
                    stream.write(ids.data)
                    kept.write(block)
                    if len(scanner.starts) >= SHARD_CHUNKS or stream.tell() >= 4 * SHARD_FORMS:
                        break
            store.write_lines(stem.with_suffix(".txt"), list(scanner.forms))


def _scan_job(job: Job, reader: Reader, work: Path, watched: bool = True) -> Scanned:
    fingerprint = store.fingerprint(describe(job), reader, store.VERSIONS["corpus"])
    if done := store.read_if_fresh(work / fingerprint, "shard", fingerprint):
        return Scanned(done[0], Counter(done[1]["tally"]))
    reader = replace(reader, tally=Counter())
    meta = {"fingerprint": fingerprint, "tally": reader.tally}
    with store.writing(work / fingerprint, "shard", meta) as folder:
        texts = chain.from_iterable(_named(reader, *file) for file in job)
        scan_texts(texts, reader.analyser, folder, reader.tally, watched)
    return Scanned(folder, reader.tally)


def _named(reader: Reader, path: Path, in_folder: bool) -> Iterator[str]:
    """A file's text, after a line with its name, which keeps its place if lines are dropped."""
    yield f"{NAME}{quote(os.fsencode(path.name))}\n"
    yield from reader.read(path, in_folder)


def _blocks(texts: Iterable[str]) -> Iterator[bytes]:
    """Join small pieces, so that scanning pays its fixed cost rarely."""
    pieces, size = [], 0
    for text in texts:
        pieces.append(text.encode(errors="replace"))
        size += len(text)
        if size >= BLOCK // 2 and text.endswith("\n"):
            yield b"".join(pieces)
            pieces, size = [], 0
    yield b"".join(pieces) + b"\n"


def _read_ahead(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Decompress and decode the next block while this one is analysed."""
    with ThreadPoolExecutor(1) as pool:
        block = next(blocks, None)
        while block is not None:
            following = pool.submit(next, blocks, None)
            yield block
            block = following.result()


def _end_with_parent() -> None:
    """A worker would outlive a killed parent, and write into the run that resumes it."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
