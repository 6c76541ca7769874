"""Options and set-up that the verbs share."""

import functools
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ble_torch.limits import cores
from ble_torch.messages import log

if TYPE_CHECKING:
    from ble_torch.core.corpus import Corpus

Command = Callable[..., None]


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(
        lambda f, option: option(f), reversed(decorators), command
    )


def size(text: str | int) -> int:
    """A number such as 500k, 20M or 8G."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", str(text).lower())
    if not found or not float(found[1]):
        raise ValueError(f"'{text}' is not a size such as 20M or 8G")
    return int(float(found[1]) * 1000 ** " kmgt".index(found[2] or " "))


output = click.option("-o", "--output", default="-", help="The extension picks the format.")
folder_output = click.option("-o", "--output", required=True, metavar="FOLDER")
pretokenized = click.option(
    "--pretokenized", is_flag=True, help="Take white-space tokens as they are, a sentence a line."
)
text_options = options(
    click.option("--lang", help="The language of raw text, such as fr."),
    pretokenized,
)
pos = click.option(
    "--pos",
    metavar="TAGS",
    callback=lambda _c, _p, tags: tuple(tags.upper().split(",")) if tags else (),
    help="Of CoNLL-U input, keep these tags; the second paper keeps NOUN,PROPN,VERB.",
)
cache_options = options(
    click.option(
        "--cache",
        metavar="FOLDER",
        help="Where to keep fitted models.  [default: ~/.cache/ble_torch]",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write them."),
)


@dataclass(frozen=True)
class Run:
    """What a computing verb was told about how to run."""

    device: str | None
    threads: int | None
    seed: int

    @property
    def writes(self) -> bool:
        """Under torchrun, every rank computes and the first one writes."""
        return os.environ.get("RANK", "0") == "0"

    def corpus(
        self, path: str, lang: str | None, cache: Path | None = None, **reading: Any
    ) -> "Corpus":
        """A prepared corpus, or text to prepare: once, if there is a cache."""
        from ble_torch.core.cache import cached_corpus

        return cached_corpus(cache, path, lang, workers=self.threads, **reading)


def computes(uses_torch: bool = True) -> Callable[[Command], Command]:
    """Add the shared options to a verb, which gets a `Run` as its first argument."""

    def decorate(command: Command) -> Command:
        @options(
            click.option(
                "--device", help="cpu, cuda, cuda:1, ...  [default: CUDA where available]"
            ),
            click.option(
                "--threads", type=click.IntRange(1), help="[default: all that this job may use]"
            ),
            click.option("--seed", type=click.IntRange(0), default=0),
            click.option(
                "--backend",
                type=click.Choice(["auto", "torch"]),
                default="auto",
                help="torch uses no fused kernel.",
            ),
            click.option(
                "--memory",
                type=size,
                metavar="SIZE",
                help="A budget such as 8G.  [default: most of what is free]",
            ),
            click.option(
                "--deterministic",
                is_flag=True,
                help="Run slower, to get the same bytes from the same seed.",
            ),
            click.option("-q", "--quiet", is_flag=True, help="Print no progress, only warnings."),
        )
        @functools.wraps(command)
        def run(
            device: str | None, threads: int | None, seed: int, quiet: bool, **given: Any
        ) -> None:
            settings = {name: given.pop(name) for name in ("backend", "memory", "deterministic")}
            context = Run(device, threads, seed)
            show_messages(quiet or not context.writes)
            with ExitStack() as stack:
                if uses_torch:
                    stack.enter_context(_torch(context, settings))
                elif not context.writes:
                    return
                command(context, **given)

        return run

    return decorate


def show_messages(quiet: bool) -> None:
    from tqdm import tqdm

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            prefix = "warning: " * (record.levelno >= logging.WARNING)
            tqdm.write(prefix + record.getMessage(), sys.stderr)

    log.handlers, log.propagate = [Handler()], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def cache_folder(cache: str | None, no_cache: bool) -> Path | None:
    from ble_torch.core.cache import default_folder

    folder = Path(cache or default_folder())
    try:
        if not no_cache:
            folder.mkdir(parents=True, exist_ok=True)
            os.utime(folder)
            return folder
    except OSError as error:
        log.warning(f"{folder}: cannot be written ({error.strerror}), so nothing is cached")
    return None


@contextmanager
def _torch(run: Run, settings: dict[str, Any]) -> Iterator[None]:
    from datetime import timedelta

    import torch
    import torch.distributed as dist

    from ble_torch.ops import runtime

    if "LOCAL_RANK" in os.environ and run.device in (None, "cuda") and torch.cuda.is_available():
        torch.cuda.set_device(runtime.pick_device(f"cuda:{os.environ['LOCAL_RANK']}"))
    device = runtime.pick_device(run.device)
    if run.threads or cores() < torch.get_num_threads():
        torch.set_num_threads(run.threads or cores())
    if together := int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        dist.init_process_group(
            "nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2)
        )
    with runtime.settings(**settings):
        yield
    if together:
        dist.barrier()
        dist.destroy_process_group()
