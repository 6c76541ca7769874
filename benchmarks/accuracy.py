"""The default method on each domain: accuracy, calibration and the cost of a cold run.

`ablation` leaves out signals and groups of them; `selection` compares choices of general text.
"""

import os
import time
from typing import Any

import numpy as np

import ble_torch as ble
from benchmarks.harness import Bench, peak_memory
from benchmarks.inputs import DOMAINS, LANGS, Inputs, verb
from ble_torch.methods.fusion import Fusion

GENERAL = "general_cbow+general_subword"
GROUPS = GENERAL, f"cbow+subword+{GENERAL}", f"relatives+cbow+subword+{GENERAL}"


def run(bench: Bench, inputs: Inputs) -> None:
    if not inputs.data:
        print("accuracy needs the evaluation data")
        return
    general = [inputs.data / "general" / f"{lang}.txt.xz" for lang in LANGS]
    for name in DOMAINS:
        texts = [inputs.data / name / f"{lang}.txt.xz" for lang in LANGS]
        words, phrases = (
            ble.read_lexicon(inputs.data / name / f"gold{kind}.tsv") for kind in ("", "-multiword")
        )
        terms, out = inputs.scratch / "terms.tsv", inputs.scratch / "ranking.tsv"
        ble.write(words + phrases, terms)
        flags = ["--langs", *LANGS, "--dictionary", inputs.dictionary(), "--terms", terms]
        flags += ["--hold-out", "--no-cache"]
        variants: dict[str, list[Any]] = {
            "with the general corpus": ["--general", *general],
            "without it": [],
        }
        if encoder := os.environ.get("BLE_ENCODER"):
            variants["without it, with the encoder"] = ["--method", f"fusion:encoder={encoder}"]
        for variant, extra in variants.items():
            start = time.perf_counter()
            with peak_memory() as peak:
                verb("extract", *texts, *flags, *extra, "-o", out, device=bench.devices[-1])
            seconds = round(time.perf_counter() - start)
            ranking = ble.read_ranking(out)
            found = ble.evaluate(ranking, words)
            scores = {
                "MAP": found.map,
                "non-cognates": found.non_cognate_map,
                "P@1": found.precision(1),
                "estimated P@1": ranking.about["estimated_p@1"],
                "multi-word MAP": ble.evaluate(ranking, phrases).map,
                "right at 0.9": _sure(ranking, words),
                "multi-word right at 0.9": _sure(ranking, phrases),
                "seconds": seconds,
                "peak GB": peak["peak_mb"] / 1000,
            }
            bench.score("accuracy", name, variant, scores)


def ablation(bench: Bench, inputs: Inputs) -> None:
    """Judged on held-out dictionary words, so that no gold list decides what stays."""
    for name in DOMAINS if inputs.data else ():
        task = inputs.task(name, tuple(inputs.corpus("general", lang) for lang in LANGS))
        for left_out in "", *Fusion().signals(task), *GROUPS:
            ranking = ble.extract(task, [], Fusion(rounds=1, without=left_out))
            scores = {"MAP": ranking.about["estimated_map"]}
            bench.score("ablation", name, left_out or "nothing", scores)


def selection(bench: Bench, inputs: Inputs) -> None:
    for name in DOMAINS if inputs.data else ():
        gold = ble.read_lexicon(inputs.gold(name))
        for variant in "closest 1M words", "random 1M words", "all":
            general = [inputs.corpus("general", lang) for lang in LANGS]
            if variant != "all":
                likes = [
                    inputs.corpus(name, lang) if "closest" in variant else None for lang in LANGS
                ]
                general = [
                    ble.select(a, b, 10**6, inputs.scratch / f"selected-{a.lang}")
                    for a, b in zip(general, likes)
                ]
            task, start = inputs.task(name, tuple(general)), time.perf_counter()
            scores = {
                m: ble.evaluate(ble.extract(task, gold.sources, m, explain=False), gold).map
                for m in ("ssa", "gcbow:epochs=5")
            }
            scores["seconds"] = time.perf_counter() - start
            bench.score("selection", name, variant, scores)


def _sure(ranking: ble.Ranking, gold: ble.Lexicon) -> str:
    """How many of the pairs of confidence 0.9 or more are right."""
    firsts = (ranking[term][:1] for term in gold.sources)
    sure = np.array([any((c.confidence or 0) >= 0.9 for c in first) for first in firsts])
    return f"{(ble.evaluate(ranking, gold).ranks[sure] == 1).sum()} of {sure.sum()}"
