"""The choice of terms against ACTER's lists (Rigouts Terryn, Hoste and Lefever, 2020).

The `terms` suite scores each domain with a model fitted on the other two.
`python -m benchmarks.terms DATA` refits the weights that ship, on all three.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import click
import simplemma
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import LANGS, Inputs
from ble_torch.core.text import Text
from ble_torch.terminology.candidates import find_candidates
from ble_torch.terminology.choice import choose
from ble_torch.terminology.features import GENERAL, Features, featurise
from ble_torch.terminology.scorer import TermScorer

DOMAINS = "corruption", "dressage", "wind-energy"
CPU = torch.device("cpu")
STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 800, 1024, 0.01, 1.0
DROPOUT = 0.1  # of single features
WITHOUT_GENERAL = 0.1  # the share of examples shown as if their language had no frequency table


class Annotated(NamedTuple):
    domain: str
    text: Text
    gold: list[str]
    features: Features
    labels: Tensor  # [entries] whether each is on the list


def read_annotated(data: Path) -> list[Annotated]:
    found = []
    for domain in DOMAINS:
        for lang in LANGS:
            folder = data / "terms" / domain
            text = Text(ble.Corpus.build(folder / f"{lang}.txt.xz", lang))
            lines = (folder / f"terms-{lang}.tsv").read_text("utf-8").splitlines()
            gold, analyser = [line.partition("\t")[0] for line in lines], text.corpus.analyser
            listed = {analyser.identity(analyser.term(term)) for term in gold}
            candidates = find_candidates(text, CPU)
            labels = torch.tensor([analyser.identity(x[0]) in listed for x in candidates.variants])
            found.append(Annotated(domain, text, gold, featurise(text, candidates), labels))
    return found


def fit(texts: Sequence[Annotated], seed: int = 0) -> TermScorer:
    generator = torch.Generator().manual_seed(seed)
    scorer = TermScorer([name for name in texts[0].features if name != "debris"])
    features = {name: torch.cat([x.features[name] for x in texts]) for name in scorer.names}
    labels = torch.cat([x.labels for x in texts]).float()
    # Most candidates occur once and are no terms. Few of those are drawn, and they weigh more.
    rates = torch.where((labels == 0) & (features["once"] > 0), 0.15, 1)
    drawn = torch.rand(len(rates), generator=generator) < rates
    features = {name: values[drawn] for name, values in features.items()}
    labels, weights = labels[drawn, None], 1 / rates[drawn, None]
    # Annotators differ in how many words and phrases they mark. An offset for each takes that up.
    numbers = torch.cat(
        [torch.full_like(x.labels, i, dtype=torch.int64) for i, x in enumerate(texts)]
    )
    groups = 2 * numbers[drawn, None] + (features["words"][:, None] > 1)
    offsets = torch.zeros(2 * len(texts), requires_grad=True)
    scorer.std, scorer.mean = torch.std_mean(torch.stack(list(features.values())), 1)
    scorer.std.clamp_min_(0.1)
    inputs, is_general = scorer.inputs(features), torch.tensor([GENERAL in x for x in scorer.names])

    decayed = [scorer.hidden_weight, scorer.output_weight]
    for weight in decayed:
        torch.nn.init.normal_(weight, std=0.05, generator=generator)
    torch.nn.init.constant_(scorer.output_bias, -2)
    biases: dict[str, Any] = {
        "params": [scorer.hidden_bias, scorer.output_bias, offsets],
        "weight_decay": 0,
    }
    optimiser = torch.optim.AdamW(
        [{"params": decayed}, biases], LEARNING_RATE, weight_decay=WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(labels), (BATCH,), generator=generator)
        hidden = torch.rand(BATCH, len(scorer.names), generator=generator) < DROPOUT
        hidden |= is_general & (torch.rand(BATCH, 1, generator=generator) < WITHOUT_GENERAL)
        logits = scorer(inputs[rows].masked_fill(hidden, 0) / (1 - DROPOUT)) + offsets[groups[rows]]
        optimiser.zero_grad()
        loss = binary_cross_entropy_with_logits(
            logits, labels[rows].expand_as(logits), weights[rows]
        )
        loss.backward()
        optimiser.step()
        schedule.step()
    return scorer


def precisions(chosen: Iterable[str], gold: Iterable[str], lang: str) -> dict[str, float]:
    """Both sides are lower-cased and lemmatised word by word, and repeats count once."""

    def distinct(terms: Iterable[str]) -> list[str]:
        split = (re.findall(r"\w+(?:-\w+)*'?", term.lower().replace("’", "'")) for term in terms)
        lemmas = (" ".join(simplemma.lemmatize(word, lang) for word in words) for words in split)
        return list(dict.fromkeys(map(str.lower, lemmas)))

    listed = set(distinct(gold))
    hits = [term in listed for term in distinct(chosen)]
    sizes = {"first 300": 300, "the list's length": len(listed)}
    return {name: 100 * sum(hits[:size]) / size for name, size in sizes.items()}


def run(bench: Bench, inputs: Inputs) -> None:
    if not inputs.data:
        print("terms needs the evaluation data")
        return
    texts, rows = read_annotated(inputs.data), []
    for domain in DOMAINS:
        scorer = fit([x for x in texts if x.domain != domain])
        for held_out in (x for x in texts if x.domain == domain):
            entries = choose(held_out.text, 2 * len(held_out.gold), CPU, scorer=scorer).values()
            lang = held_out.text.corpus.lang
            rows.append(precisions((entry.term for entry in entries), held_out.gold, lang))
            bench.score("terms", domain, lang, rows[-1])
    bench.score("terms", "mean", "", {name: mean(row[name] for row in rows) for name in rows[0]})


@click.command()
@click.argument("data", envvar="BLE_DATA", type=Path)
def refit(data: Path) -> None:
    """Fit the scorer of terms on DATA/terms, and save it in the package."""
    fit(read_annotated(data)).save()


if __name__ == "__main__":
    refit()
