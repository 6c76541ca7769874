"""The papers' grids of methods, on the user's corpora."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, get_args

import torch
from torch import Tensor

from ble_torch.core.corpus import Corpus
from ble_torch.core.lexicon import Lexicon, LexiconLike
from ble_torch.core.seeds import fit_to_corpora
from ble_torch.core.task import Task
from ble_torch.evaluation.metrics import Scores, evaluate, signature
from ble_torch.messages import InputError, log, progress
from ble_torch.methods.extract import extract
from ble_torch.mining.semantic import Measure
from ble_torch.mining.wordnet import load_wordnet

TABLES = ("1.2", "1.3", "1.4", "2.2", "2.3", "variants", "fusion")
DEPTH = 500  # as far as the second paper's figure goes
MODELS = ("cbow", "sg", "concat")
RULES = ("mr", "ar", "cv+mr", "cv+ar", "cv+mr+ar")


class Run(NamedTuple):
    """A method, with the general corpus of this name beside the specialised one, or `alone`."""

    method: str
    general: str = ""
    alone: bool = False


@dataclass(frozen=True)
class Grid:
    """Runs by row and column. Each is tested against `baseline`."""

    name: str
    title: str
    baseline: Run
    rows: dict[str, dict[str, Run]]


@dataclass(frozen=True)
class Results:
    grids: list[Grid]
    scores: dict[Run, Scores] = field(repr=False)


def experiment(
    task: Task,
    gold: LexiconLike,
    generals: Mapping[str, tuple[Corpus, Corpus]] | None = None,
    tables: Sequence[str] = TABLES,
    wordnet: str = "",
) -> Results:
    """Run the grids with the gold terms out of the dictionary.

    Each intermediate result is computed once. With a cache folder in the task, an interrupted
    experiment resumes at the run where it stopped.
    """
    generals = generals or {}
    if unknown := set(tables) - set(TABLES):
        raise InputError(f"there is no table {', '.join(unknown)}; choose from {', '.join(TABLES)}")
    gold = fit_to_corpora(gold, *task.sides)
    semantic = f",wordnet={wordnet}" if wordnet else ""
    try:
        if {"2.2", "2.3"} & set(tables):
            load_wordnet(wordnet)
        measures = {
            m: f":semantic={m}{semantic}"
            for m in get_args(Measure)
            if task.corpora[1].lang in ("en", "und") or wordnet
        }
    except InputError as error:
        if wordnet:
            raise
        log.warning(f"semantic similarity is left out. {error}")
        measures = {}
    grids = [
        grid
        for grid in _grids(list(generals), measures)
        if grid.name in tables and any(grid.rows.values())
    ]
    task = task.without(gold.sources)
    tasks = {("", False): task.beside()}
    for name, (source, target) in generals.items():
        tasks[name, False] = task.beside((source, target))
        tasks[name, True] = task.on((source, target))
    runs = {
        run: None
        for grid in grids
        for row in grid.rows.values()
        for run in (grid.baseline, *row.values())
    }
    scores = {
        run: _score(tasks[run[1:]], run.method, gold)
        for run in progress("experiment", runs, unit="run")
    }
    return Results(grids, scores)


def _score(task: Task, method: str, gold: Lexicon) -> Scores:
    stored = task.stored(_run, task, method, gold.pairs)
    arrays = {name: tensor.cpu().numpy() for name, tensor in stored.items()}
    return Scores(**arrays, signature=signature([corpus.analyser for corpus in task.corpora], gold))


def _run(task: Task, method: str, pairs: list[tuple[str, str]]) -> dict[str, Tensor]:
    gold = Lexicon(pairs)
    found = evaluate(extract(task, gold.sources, method, DEPTH, explain=False), gold)
    names = "ranks", "answered", "cognate", "in_dictionary"
    return {name: torch.from_numpy(getattr(found, name)) for name in names}


def _grids(generals: list[str], measures: dict[str, str]) -> Iterator[Grid]:
    own, sa = "specialised", Run("sa")
    rows = {own: {m: Run(m) for m in MODELS}}
    rows |= {g: {m: Run(m, g, alone=True) for m in MODELS} for g in generals}
    rows |= {f"union with {g}": {m: Run(f"g{m}", g) for m in MODELS} for g in generals}
    rows |= {
        f"joined to the union with {g}": {m: Run(f"s{m}", g) for m in MODELS} for g in generals
    }
    yield Grid(
        "1.2", "Paper 1, Table 2: word2vec on each combination of corpora", Run("cbow"), rows
    )

    rows = {}
    for normalise, mapping in product(
        ("none", "unit", "unit+centre"), ("unconstrained", "orthogonal")
    ):
        options = f":mapping={mapping},normalise={normalise}" * (
            (mapping, normalise) != ("orthogonal", "unit+centre")
        )
        options += ",join=raw" * (normalise == "none")
        rows[f"{mapping}, {normalise}"] = {own: Run(f"concat{options}")} | {
            g: Run(f"sconcat{options}", g) for g in generals
        }
    yield Grid(
        "1.3",
        "Paper 1, Table 3: mappings of the joined CBOW and Skip-gram vectors",
        Run("concat"),
        rows,
    )

    rows = {"sa": {own: sa} | {g: Run("sa", g, alone=True) for g in generals}}
    rows |= {m: {g: Run(m, g) for g in generals} for m in ("gsa", "ssa") if generals}
    rows |= {f"g{m}": {own: Run(m)} | {g: Run(f"g{m}", g) for g in generals} for m in MODELS}
    rows |= {f"s{m}": {g: Run(f"s{m}", g) for g in generals} for m in MODELS if generals}
    yield Grid("1.4", "Paper 1, Table 4: context vectors and word2vec, by general corpus", sa, rows)

    rows = {m: {name: Run(m + options) for name, options in measures.items()} for m in ("mr", "ar")}
    yield Grid("2.2", "Paper 2, Table 2: WordNet measures", sa, rows)

    rows = {"context": {m: Run(m) for m in ("sa", *RULES)}}
    rows |= {"semantic (wup)": {m: Run(m + measures["wup"]) for m in RULES}} if measures else {}
    yield Grid("2.3", "Paper 2, Table 3: context vectors, rules and meta-rules", sa, rows)

    variants = (
        "sa:clip=true",
        "mr:divide=false",
        "mr:divide=false,min_confidence=0",
        "mr:min_confidence=0",
        "mr:min_support=5",
        "mr:max_support=0.001",
        "mr:unit=document",
        "cv+mr+ar:divide=false",
    )
    rows = {m: {own: Run(m)} for m in variants}
    rows |= {
        m: {g: Run(m, g) for g in generals} for m in ("scbow:join=raw", "ssg:join=raw") if generals
    }
    yield Grid("variants", "Choices that the papers leave open", sa, rows)

    rows = {
        m: {own: Run(m)} | {g: Run(m, g) for g in generals if m != "spelling"}
        for m in ("spelling", "subword", "fusion")
    }
    yield Grid("fusion", "Beyond the papers", sa, rows)
