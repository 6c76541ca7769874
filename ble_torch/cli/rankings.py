"""Verbs on rankings: extract, evaluate, experiment and export."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ble_torch.cli import common
from ble_torch.cli.common import INPUT, Run, computes
from ble_torch.messages import log

if TYPE_CHECKING:
    from ble_torch.core.corpus import Corpus
    from ble_torch.core.lexicon import LexiconLike
    from ble_torch.core.task import Task

Pair = tuple[str, str]
EXPERIMENT_FILES = "results.md", "results.tex", "results.json", "precision.svg"
task_options = common.options(
    click.argument("corpora", type=INPUT, nargs=2, metavar="SOURCE TARGET"),
    click.option(
        "--langs",
        nargs=2,
        metavar="SOURCE TARGET",
        help="Such as fr en; prepared corpora know theirs.",
    ),
    click.option(
        "--dictionary",
        type=INPUT,
        multiple=True,
        metavar="FILE",
        help="In either direction; may be repeated.",
    ),
    click.option(
        "--general",
        type=INPUT,
        nargs=2,
        multiple=True,
        metavar="SOURCE TARGET",
        help="General corpora; may be repeated.",
    ),
    click.option(
        "--min-count",
        type=click.IntRange(1),
        help="Of queries and candidates.  [default: 5; less in a tiny corpus]",
    ),
    common.pretokenized,
    common.pos,
    common.cache_options,
)
output_options = common.options(
    common.output,
    click.option(
        "--format",
        type=click.Choice(["tsv", "csv", "jsonl", "xlsx", "html", "tbx", "omegat", "deepl"]),
    ),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        default=0.8,
        help="Of a glossary's unreviewed pairs.",
    ),
)
langs_option = click.option(
    "--langs",
    nargs=2,
    metavar="SOURCE TARGET",
    help="For a ranking that does not name its languages.",
)


def _lexicon(path: str, langs: Pair | None) -> "LexiconLike":
    """Read at once if the languages are named, so that a fault costs no work. Otherwise the
    corpora or the ranking will say which they are."""
    from ble_torch.core.lexicon import read_lexicon

    return read_lexicon(path, langs) if langs else path


def open_task(
    run: Run,
    corpora: Pair,
    langs: Pair | None,
    dictionary: tuple[str, ...],
    general: tuple[Pair, ...],
    min_count: int | None,
    pretokenized: bool,
    pos: tuple[str, ...],
    cache: str | None,
    no_cache: bool,
) -> "tuple[Task, dict[str, tuple[Corpus, Corpus]]]":
    """The task without general corpora, and those by name."""
    from ble_torch.core.task import Task

    folder = common.cache_folder(cache, no_cache)
    lexicons = [_lexicon(path, langs) for path in dictionary]
    own = [
        run.corpus(path, lang, folder, pretokenized=pretokenized, pos=pos)
        for path, lang in zip(corpora, langs or (None, None))
    ]
    task = Task(
        own[0],
        own[1],
        dictionary=lexicons,
        device=run.device,
        seed=run.seed,
        min_count=min_count,
        cache=folder,
    )
    generals = {}
    for pair in general:
        source, target = (
            run.corpus(path, like.lang, folder, pretokenized=like.analyser.pretokenized, pos=pos)
            for path, like in zip(pair, own)
        )
        path = Path(pair[0]).resolve()
        name = path.name.partition(".")[0]
        name = path.parent.name if name == own[0].lang else name
        generals[pair[0] if name in generals else name] = source, target
    return task, generals


@click.command()
@task_options
@click.option(
    "--terms",
    type=INPUT,
    metavar="FILE",
    help="One a line, or a table's first column.  [default: the domain's own]",
)
@common.choice_options
@click.option("--method", default="fusion", metavar="NAME[:OPTION=VALUE,...]")
@click.option("--top", type=click.IntRange(1), help="[default: 200 with --terms, else 10]")
@click.option(
    "--hold-out", is_flag=True, help="Remove the terms from the dictionary first, to evaluate."
)
@output_options
@computes(shared=True)
def extract(
    run: Run,
    terms: str | None,
    max_terms: int,
    exclude: str | None,
    method: str,
    top: int | None,
    hold_out: bool,
    output: str,
    format: str | None,
    min_confidence: float,
    **inputs: Any,
) -> None:
    """Rank translations for a domain's terms.

    Methods: fusion; sa gsa ssa; cbow sg concat, each also with g or s in front; ar mr cv+ar cv+mr
    cv+mr+ar; subword spelling encoder.
    """
    import ble_torch as ble
    from ble_torch.core.seeds import fit_terms
    from ble_torch.methods.presets import parse_method
    from ble_torch.termbases.read import read_term_list

    parse_method(method)
    run.check_ranking_output(output, format)
    listed = read_term_list(terms, inputs["langs"]) if terms and inputs["langs"] else None
    task, generals = open_task(run, **inputs)
    langs = task.corpora[0].lang, task.corpora[1].lang
    asked = fit_terms(listed or read_term_list(terms, langs), task.sides[0]) if terms else None
    ranking = ble.extract(
        task.beside(*generals.values()),
        asked,
        method,
        top,
        hold_out=hold_out,
        max_terms=max_terms,
        exclude=exclude or (),
    )
    if run.writes:
        ble.write(ranking, output, format, min_confidence=min_confidence)
        log.info(f"answered {len(ranking) - len(ranking.reasons):,} of {len(ranking):,} terms")


@click.command()
@click.argument("rankings", type=INPUT, nargs=-1, required=True)
@click.option("--gold", type=INPUT, required=True, metavar="FILE")
@click.option("--json", "as_json", is_flag=True)
@langs_option
@computes(uses_torch=False)
def evaluate(
    _: Run, rankings: tuple[str, ...], gold: str, as_json: bool, langs: Pair | None
) -> None:
    """Score rankings against a gold list. Each later one is tested against the first."""
    import ble_torch as ble
    from ble_torch.evaluation.significance import paired_t_test

    lexicon = _lexicon(gold, langs)
    scores = [ble.evaluate(ble.read_ranking(path, langs), lexicon) for path in rankings]
    rows: list[dict[str, Any]] = [
        {"ranking": path} | found.as_dict() for path, found in zip(rankings, scores)
    ]
    for row, found in zip(rows[1:], scores[1:]):
        row["p"] = paired_t_test(found.reciprocal, scores[0].reciprocal)
    if as_json:
        click.echo(json.dumps(rows if len(rows) > 1 else rows[0], indent=1))
        return
    for row in rows:
        low, high = row["interval"]
        precisions = "  ".join(f"P@{n} {row[f'p@{n}']:.1f}" for n in (1, 5, 10, 20))
        click.echo(
            f"{row['ranking']}\n  MAP {row['map']:.1f} (95%: {low:.1f} to {high:.1f})  {precisions}"
        )
        if row["non_cognates"]:
            click.echo(f"  MAP {row['non_cognate_map']:.1f} on {row['non_cognates']} non-cognates")
        if given := row["in_dictionary"]:
            click.echo(f"  MAP {row['in_dictionary_map']:.1f} on {given} terms in the dictionary")
            if others := row["terms"] - given:
                click.echo(f"  MAP {row['held_out_map']:.1f} on the other {others}")
        click.echo(f"  coverage {row['coverage']:.1f}% of {row['terms']} terms  {row['signature']}")
        if "p" in row:
            click.echo(f"  p = {row['p']:.2g} against {rankings[0]}")


@click.command()
@task_options
@click.option("--gold", type=INPUT, required=True, metavar="FILE")
@click.option(
    "--tables",
    default="1.2,1.3,1.4,2.2,2.3,variants,fusion",
    help="1.2 is the first paper's Table 2.",
)
@click.option("--wordnet", default="", metavar="FOLDER")
@click.option(
    "-o", "--output", metavar="FOLDER", help="Also write Markdown, LaTeX, JSON and a plot here."
)
@computes(shared=True)
def experiment(
    run: Run, gold: str, tables: str, wordnet: str, output: str | None, **inputs: Any
) -> None:
    """Run the papers' tables on your corpora. It resumes after an interruption."""
    import ble_torch as ble
    from ble_torch.evaluation.tables import as_json, curves, latex, markdown
    from ble_torch.formats.output import open_output
    from ble_torch.formats.plot import precision_plot

    if output:
        run.check_output(output, "folder")
        for name in EXPERIMENT_FILES if Path(output).exists() else ():
            run.check_output(str(Path(output) / name), "ranking")
    lexicon = _lexicon(gold, inputs["langs"])
    task, generals = open_task(run, **inputs)
    results = ble.experiment(task, lexicon, generals, tables.split(","), wordnet)
    if not run.writes:
        return
    click.echo(text := markdown(results))
    if output:
        plot = precision_plot(curves(results)) if curves(results) else None
        Path(output).mkdir(parents=True, exist_ok=True)
        for name, content in zip(EXPERIMENT_FILES, (text, latex(results), as_json(results), plot)):
            if content:
                with open_output(Path(output) / name) as file:
                    file.write(content)


@click.command()
@click.argument("ranking", type=INPUT)
@output_options
@click.option(
    "--gold", type=INPUT, metavar="FILE", help="Adds the precision curve to an HTML report."
)
@langs_option
@computes(uses_torch=False)
def export(
    run: Run,
    ranking: str,
    output: str,
    format: str | None,
    min_confidence: float,
    gold: str | None,
    langs: Pair | None,
) -> None:
    """Turn a ranking or a reviewed sheet into another format.

    .tsv .csv .jsonl; .xlsx to review; .html to browse; glossaries as .tbx, .txt (OmegaT) or
    .deepl.tsv.
    """
    import ble_torch as ble

    run.check_ranking_output(output, format)
    found = ble.read_ranking(ranking, langs)
    curve = ble.evaluate(found, _lexicon(gold, langs)).curve() if gold else []
    ble.write(found, output, format, curve=curve, min_confidence=min_confidence)
