"""The command line. Modules here import the library inside their commands, so `--help` is quick."""

import atexit
import gc
import io
import os
import sys

import click

from ble_torch import __version__
from ble_torch.cli import corpora, demo, rankings, terms, vectors
from ble_torch.messages import InputError


@click.group(
    commands=[
        demo.demo,
        corpora.prepare,
        corpora.select,
        corpora.mine,
        terms.terms,
        rankings.extract,
        rankings.evaluate,
        rankings.experiment,
        rankings.export,
        vectors.train,
        vectors.align,
        vectors.translate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def verbs() -> None:
    """Bilingual terminology extraction from comparable corpora."""


def main() -> None:
    # Idle OpenMP threads spin by default, on the cores that the kernels' own threads need.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # Collections otherwise walk torch's modules and the lemma tables again and again.
    gc.set_threshold(50_000, 50, 50)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are files, whatever the locale
    try:
        verbs(prog_name="ble-torch")
    except (InputError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        click.echo(f"error: {f'{error.filename}: {error.strerror}' if named else error}", err=True)  # type: ignore[union-attr]
        sys.exit(2)
