"""The verb that lists one language's terms."""

import click

from ble_torch.cli import common
from ble_torch.cli.common import INPUT, Run, computes
from ble_torch.messages import log


@click.command()
@click.argument("corpus", type=INPUT)
@common.text_options
@common.pos
@common.choice_options
@click.option(
    "--no-encoder",
    is_flag=True,
    expose_value=False,
    help="Terms are chosen without one in any case.",
)
@common.cache_options
@common.output
@computes()
def terms(
    run: Run,
    corpus: str,
    lang: str | None,
    pretokenized: bool,
    pos: tuple[str, ...],
    max_terms: int,
    exclude: str | None,
    cache: str | None,
    no_cache: bool,
    output: str,
) -> None:
    """List the terms of a corpus, the best first.

    .tsv .csv .xlsx .jsonl; the list serves as --terms.
    """
    import ble_torch as ble
    from ble_torch.formats.output import ENTRY_FORMATS, choose_format

    choose_format(output, ENTRY_FORMATS)
    run.check_output(output, "ranking")
    folder = common.cache_folder(cache, no_cache)
    text = run.corpus(corpus, lang, folder, pretokenized=pretokenized, pos=pos)
    entries = ble.terms(text, max_terms, exclude=exclude or (), device=run.device)
    ble.write(entries, output)
    log.info(f"listed {len(entries):,} terms")
