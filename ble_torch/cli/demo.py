"""The demo: the main job on real text, with nothing to set up."""

import itertools
import time

import click

from ble_torch.cli.common import Run, computes
from ble_torch.messages import InputError, log

HELD_OUT = 150


@click.command()
@click.option(
    "--generated", is_flag=True, help="Use a made-up pair of languages, and download nothing."
)
@click.option("-o", "--output", help="Also write the ranking, such as report.html.")
@computes()
def demo(run: Run, generated: bool, output: str | None) -> None:
    """Translate terms of LibreOffice's French help, from its English help and a dictionary."""
    import ble_torch as ble
    from ble_torch.core.cache import default_folder
    from ble_torch.evaluation import debian
    from ble_torch.evaluation.synthetic import Languages
    from ble_torch.methods.fusion.words import training_words

    if output:
        run.check_ranking_output(output)
    clock = [time.perf_counter()]
    folder = None
    try:
        if not generated:
            log.info("fetching about 6 MB of Debian packages, unless they are cached")
            folder = debian.fetch(default_folder() / "demo")
    except (InputError, OSError) as error:
        click.echo(f"No real text: {error}. Running on a generated pair of languages instead.")
    clock.append(time.perf_counter())
    if folder:
        source, target = (ble.Corpus.build(folder / lang, lang) for lang in ("fr", "en"))
        lexicons = [ble.read_lexicon(path) for path in sorted(folder.glob("dictionaries/*.index"))]
        lexicons[0] = lexicons[0].swapped()  # eng-fra
    else:
        languages = Languages()
        source, target = (
            ble.Corpus.build(languages.sentences(side, 100_000), pretokenized=True)
            for side in (0, 1)
        )
        lexicons = [languages.lexicon]
    task = ble.Task(source, target, lexicons, device=run.device, seed=run.seed)
    clock.append(time.perf_counter())

    held_out = set(training_words(task)[: 3 * HELD_OUT : 3].tolist())
    forms = [vocab.forms for vocab in task.vocabs]
    gold = ble.Lexicon(
        (forms[0][a], forms[1][b]) for a, b in task.pairs().tolist() if a in held_out
    )
    click.echo(
        f"{source.size:,} and {target.size:,} content words; "
        f"{len(held_out)} domain terms are taken out of the dictionary.\n"
    )
    rankings = {
        method: ble.extract(task, gold.sources, method, hold_out=True, explain=method == "fusion")
        for method in ("sa", "fusion")
    }
    clock.append(time.perf_counter())

    for term in gold.sources[:: max(1, len(held_out) // 15)]:
        found = ", ".join(f"{c.target} ({c.score:.2f})" for c in rankings["fusion"][term][:3])
        click.echo(f"  {term:18} {found}")
    click.echo()
    for method, ranking in rankings.items():
        scores = ble.evaluate(ranking, gold)
        click.echo(
            f"  {method:7} MAP {scores.map:.1f}, "
            f"on non-cognates {scores.non_cognate_map or 0:.1f}; "
            f"P@1 {scores.precision(1):.1f}"
        )
    fetching, preparing, ranking_time = (b - a for a, b in itertools.pairwise(clock))
    click.echo(
        f"\nOn {task.device}: fetching {fetching:.1f} s, preparing {preparing:.1f} s, "
        f"training and ranking {ranking_time:.1f} s."
    )
    if output:
        ble.write(rankings["fusion"], output, curve=ble.evaluate(rankings["fusion"], gold).curve())
