"""The default `extract` from raw text on each device, which must be as accurate as the others."""

from dataclasses import replace

import ble_torch as ble
from benchmarks.harness import Bench
from benchmarks.inputs import LANGS, Inputs, verb

DOMAIN = "wind-energy"
MAP_NOISE = 3  # points, as between two seeds


def run(bench: Bench, inputs: Inputs) -> None:
    gold, case = inputs.gold(DOMAIN), f"{inputs.label(DOMAIN)}, fusion from raw text"
    arguments = [*(inputs.text(DOMAIN, lang) for lang in LANGS), "--langs", *LANGS, "--no-cache"]
    arguments += ["--dictionary", inputs.dictionary(), "--terms", gold, "--hold-out"]
    rankings = {device: inputs.scratch / f"main-{device}.tsv" for device in bench.devices}
    replace(bench, repeats=1, backends=["auto"], patience=25).compare(
        "ble-torch extract",
        case,
        lambda device: verb("extract", *arguments, "-o", rankings[device], device=device),
    )
    scores = {
        device: ble.evaluate(ble.read_ranking(path), ble.read_lexicon(gold)).map
        for device, path in rankings.items()
    }
    bench.score("main", case, " and ".join(scores), {f"MAP, {x}": scores[x] for x in scores})
    if max(scores.values()) - min(scores.values()) > MAP_NOISE:
        raise AssertionError(f"the devices' MAP differs by over {MAP_NOISE} points: {scores}")
