"""Options and set-up that the verbs share."""

import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ble_torch.limits import cores, size
from ble_torch.messages import log

if TYPE_CHECKING:
    from ble_torch.core.corpus import Corpus

Command = Callable[..., None]


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(
        lambda f, option: option(f), reversed(decorators), command
    )


# The type of each parameter that names something to read, so that no output can take its place.
INPUT = click.Path(readable=False, allow_dash=True)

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
choice_options = options(
    click.option(
        "--max-terms", type=click.IntRange(1), default=1000, help="How many terms to choose."
    ),
    click.option("--exclude", type=INPUT, metavar="FILE", help="A stop list: terms to leave out."),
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
    inputs: tuple[str, ...] = ()

    @property
    def writes(self) -> bool:
        """Under torchrun, only the first rank writes."""
        return os.environ.get("RANK", "0") == "0"

    def check_output(self, path: str, kind: str, lang: str | None = None) -> None:
        """Call it first, so that an output that cannot be written costs no work."""
        from ble_torch.core.outputs import check_output

        if self.writes:
            check_output(path, kind, self.inputs, lang)

    def check_ranking_output(self, path: str, format: str | None = None) -> None:
        from ble_torch.formats.output import RANKING_FORMATS, choose_format

        choose_format(path, RANKING_FORMATS, format)
        self.check_output(path, "ranking")

    def corpus(
        self, path: str, lang: str | None, cache: Path | None = None, **reading: Any
    ) -> "Corpus":
        """A prepared corpus, or text to prepare: once, if there is a cache."""
        from ble_torch.core.cache import cached_corpus

        return cached_corpus(cache, path, lang, workers=self.threads, **reading)


def computes(uses_torch: bool = True, shared: bool = False) -> Callable[[Command], Command]:
    """Add the shared options to a verb, which gets a `Run` as its first argument.

    Under torchrun, all ranks take part in a `shared` verb. From any other, all but the first leave
    at once, since ranks that wait for it would time out.
    """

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
            parameters = click.get_current_context().command.params
            inputs = _flattened([given[str(x.name)] for x in parameters if x.type is INPUT])
            context = Run(device, threads, seed, tuple(inputs))
            show_messages(quiet or not context.writes)
            if shared or context.writes:
                with _torch(context, settings, shared) if uses_torch else nullcontext():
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


def _flattened(value: Any) -> Iterator[str]:
    """The paths in an option's value, which may be missing, repeated or a pair."""
    if isinstance(value, str):
        yield value
    else:
        for item in value or ():
            yield from _flattened(item)


@contextmanager
def _torch(run: Run, settings: dict[str, Any], shared: bool) -> Iterator[None]:
    from datetime import timedelta

    import torch
    import torch.distributed as dist

    from ble_torch.ops import runtime

    if "LOCAL_RANK" in os.environ and run.device in (None, "cuda") and torch.cuda.is_available():
        torch.cuda.set_device(runtime.pick_device(f"cuda:{os.environ['LOCAL_RANK']}"))
    device = runtime.pick_device(run.device)
    if run.threads or cores() < torch.get_num_threads():
        torch.set_num_threads(run.threads or cores())
    distributed = shared and int(os.environ.get("WORLD_SIZE", 1)) > 1
    if together := distributed and not dist.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        # A rank may wait for hours while another prepares text. If one dies, torchrun ends all.
        dist.init_process_group(
            "nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=7)
        )
    with runtime.settings(**settings, distributed=distributed):
        yield
    if together:
        dist.barrier()
        dist.destroy_process_group()
