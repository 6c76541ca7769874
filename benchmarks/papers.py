"""The papers' tables on each domain, with each run in one table only."""

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import DOMAINS, LANGS, Inputs
from ble_torch.evaluation.experiment import Run
from ble_torch.evaluation.tables import cell

SECTIONS = {
    "1.4": "embeddings",
    "1.2": "embeddings",
    "1.3": "mappings",
    "2.3": "rules",
    "2.2": "wordnet",
    "variants": "variants",
}
FREQUENT = 100  # uses of a term


def run(bench: Bench, inputs: Inputs) -> None:
    for name in DOMAINS if inputs.data else ():
        task, gold = inputs.task(name), ble.read_lexicon(inputs.gold(name))
        source, target = (inputs.corpus("general", lang) for lang in LANGS)
        results = ble.experiment(task, gold, {"general": (source, target)}, list(SECTIONS))
        grids, seen = {grid.name: grid for grid in results.grids}, set()
        for table, section in SECTIONS.items():
            for run in (run for row in grids[table].rows.values() for run in row.values()):
                if run not in seen:
                    seen.add(run)
                    text = cell(results.scores[run], results.scores[Run("sa")], star=r"\*")
                    label = f"`{run.method}`" + " on general text alone" * run.alone
                    bench.score(section, name, label, {"MAP": text})

        counts = task.corpora[0].vocab.counts_of([task.key(term) for term in gold.sources])
        for method in "sa", "mr", "cv+mr+ar":
            scores = results.scores[Run(method)].reciprocal[counts >= FREQUENT]
            label = f"`{method}`, on terms seen {FREQUENT} times"
            bench.score("variants", name, label, {"MAP": float(scores.mean())})
