"""Verbs on one corpus: prepare, select and mine."""

from pathlib import Path
from typing import Any

import click

from ble_torch.cli import common
from ble_torch.cli.common import INPUT, Run, computes
from ble_torch.messages import log

FORMATS = ["txt", "html", "wet", "warc", "jsonl", "parquet", "conllu"]


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=INPUT)
@common.text_options
@common.folder_output
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="For standard input, or files without the usual extension.",
)
@click.option("--text-field", default="text", help="Of JSON Lines and Parquet.")
@common.pos
@click.option(
    "--dedupe/--no-dedupe",
    default=None,
    help="Drop repeated paragraphs.  [default: in crawl formats]",
)
@click.option(
    "--max-forms",
    type=common.size,
    default="5M",
    metavar="N",
    help="Distinct written forms to keep; the rarest go.",
)
@click.option("--skip-damaged", is_flag=True, help="Count unreadable files, instead of stopping.")
@computes(uses_torch=False)
def prepare(run: Run, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Turn files, folders, globs or standard input (-) into a stored corpus."""
    from ble_torch.core.corpus import Corpus

    corpus = Corpus.build(map(Path, inputs), path=output, workers=run.threads, **options)
    log.info(f"{output}: {corpus}")


@click.command()
@click.argument("general", type=INPUT)
@click.option(
    "--like",
    type=INPUT,
    metavar="CORPUS",
    help="The specialised corpus. Without it, the sample is random.",
)
@click.option(
    "--words",
    type=common.size,
    required=True,
    metavar="N",
    help="Content words to keep, such as 50M.",
)
@common.text_options
@common.folder_output
@computes()
def select(
    run: Run,
    general: str,
    like: str | None,
    words: int,
    lang: str | None,
    pretokenized: bool,
    output: str,
) -> None:
    """Keep the part of a large corpus that is closest to a specialised one."""
    from ble_torch.core import selection

    run.check_output(output, "corpus", lang)
    crawl = run.corpus(general, lang, pretokenized=pretokenized)
    own = run.corpus(like, crawl.lang, pretokenized=crawl.analyser.pretokenized) if like else None
    chosen = selection.select(crawl, own, words, output, device=run.device, seed=run.seed)
    log.info(f"{output}: {chosen}")


@click.command()
@click.argument("source", type=INPUT)
@common.text_options
@common.pos
@click.option(
    "--min-support",
    type=click.FloatRange(0, min_open=True),
    required=True,
    help="A count, or a share if below 1.",
)
@click.option("--max-support", type=click.FloatRange(0, min_open=True))
@click.option(
    "--unit",
    type=click.Choice(["sentence", "paragraph", "document"]),
    default="sentence",
    help="A corpus's transactions.",
)
@click.option("--rules", is_flag=True, help="Write rules, as 'a b -> c (support, confidence)'.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.0)
@click.option(
    "--max-premise", type=click.IntRange(1), help="Items in a premise.  [default: any number]"
)
@click.option(
    "--limit", type=common.size, default="10M", metavar="N", help="Stop at this many closed sets."
)
@common.output
@computes(shared=True)
def mine(
    run: Run,
    source: str,
    min_support: float,
    max_support: float | None,
    unit: str,
    rules: bool,
    min_confidence: float,
    max_premise: int | None,
    limit: int,
    output: str,
    **reading: Any,
) -> None:
    """Mine closed itemsets or rules from a corpus or a FIMI .dat file."""
    from itertools import chain

    import torch

    from ble_torch.formats import itemsets
    from ble_torch.formats.output import choose_format, open_output
    from ble_torch.mining.rules import association_rules
    from ble_torch.mining.transactions import as_count, transactions
    from ble_torch.ops import closed_itemsets, runtime
    from ble_torch.text.files import extension

    choose_format(output, {".txt": "text"}, "text")
    run.check_output(output, "file")
    device = runtime.pick_device(run.device)
    if extension(source) in (".dat", ".fimi"):
        names, *arrays = itemsets.read_transactions(source)
        items, offsets = (torch.from_numpy(array).to(device) for array in arrays)
    else:
        corpus = run.corpus(source, **reading)
        found = transactions(corpus, corpus.vocab.cut(int(min_support)), unit, device)
        names, items, offsets = corpus.vocab.forms, found.columns, found.offsets
    least = as_count(min_support, len(offsets) - 1)
    most = as_count(max_support, len(offsets) - 1, upper=True) if max_support else None
    if most is not None and most < least:
        raise click.UsageError("--max-support is below --min-support")
    closed = closed_itemsets(items, offsets, least, None if rules else most, limit)
    log.info(f"{len(closed):,} closed sets in {len(offsets) - 1:,} transactions")
    if rules:
        lines = itemsets.rule_lines(
            chain(*association_rules(closed, min_confidence, most, max_premise)), names
        )
    else:
        lines = itemsets.itemset_lines(closed, names)
    if run.writes:
        with open_output(output) as file:
            file.writelines(lines)
