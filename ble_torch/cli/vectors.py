"""Verbs on word vectors: train, align and translate."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ble_torch.cli import common
from ble_torch.cli.common import INPUT, Run, computes
from ble_torch.messages import log


@click.command()
@click.argument("corpus", type=INPUT)
@common.text_options
@click.option("--model", type=click.Choice(["cbow", "skipgram"]), default="cbow")
@click.option(
    "--loss",
    type=click.Choice(["ns", "hs", "both"]),
    default="ns",
    help="Negative sampling, hierarchical softmax, or both.",
)
@click.option("--dim", default=100)
@click.option("--window", default=10)
@click.option("--negative", default=5)
@click.option("--sample", default=1e-3)
@click.option("--epochs", default=15)
@click.option("--min-count", default=5)
@click.option("--rate", default=0.025, help="The first learning rate.")
@click.option("--subwords", is_flag=True, help="A word is the mean of itself and its pieces.")
@click.option("--checkpoint", metavar="FOLDER", help="Save progress here, and resume from it.")
@common.output
@computes(shared=True)
def train(
    run: Run, corpus: str, lang: str | None, pretokenized: bool, output: str, **options: Any
) -> None:
    """Train word2vec vectors, and write them as .vec, .bin or .glove."""
    from ble_torch.embeddings.trainer import word2vec
    from ble_torch.formats.output import VECTOR_FORMATS, choose_format, write

    choose_format(output, VECTOR_FORMATS)
    run.check_output(output, "file")
    if checkpoint := options["checkpoint"]:
        if Path(checkpoint).resolve() == Path(output).resolve():
            raise click.UsageError("--checkpoint and --output need a name each")
        run.check_output(checkpoint, "checkpoint")
    vectors = word2vec(
        run.corpus(corpus, lang, pretokenized=pretokenized),
        device=run.device,
        seed=run.seed,
        on_epoch=lambda epoch, loss: log.info(f"epoch {epoch}: loss {loss:.4f}"),
        **options,
    )
    if run.writes:
        write(vectors, output)


@click.command()
@click.argument("source", type=INPUT)
@click.argument("target", type=INPUT)
@click.option(
    "--dictionary",
    type=INPUT,
    multiple=True,
    metavar="FILE",
    help="Without one, identical strings are the start.",
)
@click.option(
    "--langs",
    nargs=2,
    metavar="SOURCE TARGET",
    help="Lemmatise look-ups, for vectors trained on raw text.",
)
@click.option(
    "--mapping",
    type=click.Choice(["orthogonal", "unconstrained", "whitened"]),
    default="orthogonal",
)
@click.option(
    "--normalise", type=click.Choice(["none", "unit", "unit+centre"]), default="unit+centre"
)
@click.option("--pairs", default=5000, help="The most frequent dictionary pairs to use.")
@click.option(
    "--self-learning", type=int, metavar="ROUNDS", help="[default: 0, or 5 with under 100 pairs]"
)
@click.option(
    "--limit", type=common.size, metavar="N", help="Read only the first vectors of each file."
)
@common.folder_output
@computes()
def align(
    run: Run,
    source: str,
    target: str,
    dictionary: tuple[str, ...],
    langs: tuple[str, str] | None,
    limit: int | None,
    output: str,
    **options: Any,
) -> None:
    """Map two vector files into one space, and save the model."""
    from ble_torch.core.lexicon import read_lexicon
    from ble_torch.formats.vectors import read_vectors
    from ble_torch.nn import BilingualEmbedding
    from ble_torch.ops.runtime import pick_device
    from ble_torch.text.analyser import Analyser

    run.check_output(output, "model")
    lexicons = [read_lexicon(path, langs) for path in dictionary]
    analysers = map(Analyser, langs) if langs else [Analyser(pretokenized=True)] * 2
    x, z = (
        replace(vectors, matrix=vectors.dense.to(pick_device(run.device)), analyser=analyser)
        for vectors, analyser in zip(
            (read_vectors(path, limit) for path in (source, target)), analysers
        )
    )
    model = BilingualEmbedding.align(
        x, z, lexicons, **{k: v for k, v in options.items() if v is not None}
    )
    model.save(output)
    log.info(f"{output}: {len(x):,} source and {len(z):,} target terms")


@click.command()
@click.argument("model", type=INPUT)
@click.argument("words", nargs=-1)
@click.option(
    "--terms", type=INPUT, metavar="FILE", help="One term a line, or a table's first column."
)
@click.option("--top", type=click.IntRange(1), default=10)
@click.option("--csls/--cosine", default=True)
@common.output
@computes()
def translate(
    run: Run,
    model: str,
    words: tuple[str, ...],
    terms: str | None,
    top: int,
    csls: bool,
    output: str,
) -> None:
    """Look words up in a model that align saved."""
    from ble_torch.core.seeds import fit_terms
    from ble_torch.formats.output import write
    from ble_torch.nn import BilingualEmbedding
    from ble_torch.ops.runtime import pick_device
    from ble_torch.termbases.read import read_term_list

    if not words and not terms:
        raise click.UsageError("give some words, or --terms")
    run.check_ranking_output(output)
    loaded = BilingualEmbedding.load(model).to(pick_device(run.device))
    asked, source = list(words), loaded.source
    if terms:
        listed = read_term_list(terms, (source.analyser.lang, loaded.target.analyser.lang))
        asked += fit_terms(listed, (source.vocab, source.analyser))
    write(loaded.translate(asked, top, csls), output)
