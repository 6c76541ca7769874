import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import ble_torch as ble
from ble_torch.core.ranking import Candidate
from ble_torch.evaluation.significance import bootstrap_interval, paired_t_test
from ble_torch.ops import dispatch
from ble_torch.text.analyser import Analyser
from tests.helpers import INPUTS


def scores(rows, gold):
    candidates = {term: [Candidate(*pair) for pair in found] for term, found in rows.items()}
    return ble.evaluate(
        ble.Ranking(candidates, (Analyser("fr"), Analyser("en"))), ble.Lexicon(gold)
    )


def test_every_gold_term_counts():
    found = scores(
        {"pale": [("Blades", 1)], "vent": []},
        [("Pale", "blade"), ("vent", "wind"), ("tour", "tower"), ("rotor", "rotor")],
    )
    assert (found.map, found.coverage, found.precision(1)) == (25, 25, 25)
    assert found.non_cognate_map == 50  # of pale and vent


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([("blade", 1), ("hub", 1), ("tip", 1)], 100 / 3),
        ([("hub", 2), ("vane", 1), ("blade", 1)], 50),
        ([*((f"x{n}", -n) for n in range(200)), ("blade", -200)], 0),
    ],
)
def test_ties_count_against_and_the_cut_is_200(candidates, expected):
    assert scores({"pale": candidates}, [("pale", "blade"), ("pale", "vane")]).map == pytest.approx(
        expected
    )


@pytest.mark.parametrize("size", [2, 5, 900])
def test_the_t_test_equals_scipy(size):
    a, b = np.random.default_rng(size).random((2, size))
    assert paired_t_test(a + 0.05, b) == pytest.approx(
        scipy.stats.ttest_rel(a + 0.05, b).pvalue, rel=1e-4
    )


def test_the_interval_is_about_two_standard_errors():
    values = np.random.default_rng(0).normal(50, 20, 400)
    assert bootstrap_interval(values) == pytest.approx(
        (values.mean() - 1.96, values.mean() + 1.96), abs=0.3
    )


def test_an_experiment_writes_its_tables_and_resumes(world, cli):
    general = f"{world.folder}/general-source.txt {world.folder}/general-target.txt"
    line = f"experiment {world.inputs} --general {general} --gold {world.folder}/gold.tsv"
    line += " --tables 1.2,1.3,1.4,2.3 -o out"
    cli(line.replace(",1.3,1.4,2.3", ""))
    before = dispatch.calls.copy()
    first = cli(line).out
    assert "learn" not in {name for name, _ in dispatch.calls - before}
    before = dispatch.calls.copy()
    assert cli(line).out == first and dispatch.calls == before

    cells = json.loads(Path("out/results.json").read_text())["tables"]["1.4"]["cells"]
    cell = next(cell for cell in cells if cell["method"] == "ssa")
    assert (
        cell["map"]
        == ble.evaluate(ble.extract(world.task, world.gold.sources, "ssa"), world.gold).map
    )
    assert f"| ssa |  | {cell['map']:.1f}" in first
    assert Path("out/results.tex").read_text().count(r"\begin{tabular}") == 4
    assert Path("out/precision.svg").read_text().count("<polyline") == 4


def test_letters_count():
    ranking = ble.read_ranking(INPUTS / "ranking-letters.tsv")
    assert ble.evaluate(ranking, INPUTS / "gold-letters.tsv").map == 0


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("Tumours", "tumor", 100),
        ("wind-farm", "wind farms", 100),
        ("AIDS", "aids", 100),
        ("IT system", "it system", 100),
        ("invasive", "non-invasive", 0),
        ("power of wind", "power wind", 0),
        ("HER2", "HER2+", 0),
    ],
)
def test_only_a_variant_is_right(answer, gold, expected):
    assert scores({"terme": [(answer, 1)]}, [("terme", gold)]).map == expected


def test_a_source_term_is_matched_as_strictly():
    rows = {"parcs éoliens": [("wind farm", 1)], "hépatite": [("hepatitis B", 1)]}
    found = scores(rows, [("Parc éolien", "wind farm"), ("hépatite B", "hepatitis B")])
    assert found.ranks.tolist() == [1, np.inf]
