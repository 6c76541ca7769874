import json
from pathlib import Path

import pytest

import ble_torch as ble
from tests.helpers import python


def test_help_and_import_are_light():
    script = "import sys, ble_torch.cli; print({'torch', 'numba', 'numpy'} & set(sys.modules))"
    assert python("-c", script).stdout == "set()\n"


def test_the_library_changes_no_global_state():
    python("-c", """
import logging, torch, ble_torch as ble
def state():
    handlers = logging.getLogger("ble_torch").handlers + logging.root.handlers
    return torch.get_num_threads(), bytes(torch.get_rng_state()), torch.is_grad_enabled(), handlers
before, corpus = state(), ble.Corpus.build(["a b c d"] * 9, pretokenized=True)
ble.extract(ble.Task(corpus, corpus))
assert state() == before
""")  # fmt: skip


def test_extract_evaluate_export(world, cli):
    gold = world.folder / "gold.tsv"
    for method in "spelling", "sa":
        assert cli(
            f"extract {world.inputs} --terms {gold} --method {method} --top 5 -q -o {method}.tsv"
        ) == ("", "")
    first, second = json.loads(cli(f"evaluate spelling.tsv sa.tsv --gold {gold} --json").out)
    assert first["map"] < 60 < second["map"] and second["p"] < 0.01
    assert f"MAP {second['map']:.1f}" in cli(f"evaluate sa.tsv --gold {gold}").out
    cli(f"export sa.tsv --gold {gold} -o report.html")
    assert "<polyline" in Path("report.html").read_text()


def test_train_align_translate(world, cli):
    for side in "source", "target":
        cli(f"prepare {world.folder}/{side}.txt --pretokenized -o {side}")
        assert (
            "epoch 15: loss"
            in cli(f"train {side} --dim 48 --window 4 --sample 0 --deterministic -o {side}.bin").err
        )
    cli(f"align source.bin target.bin --dictionary {world.folder}/dictionary.tsv -o model")
    source, target = world.gold.pairs[0]
    given = world.task.dictionary.sources[0]
    ranking = ble.nn.BilingualEmbedding.load("model").translate([source, given])
    assert ranking.in_dictionary == {given}
    assert (
        cli(f"translate model {source}").out.splitlines()[1].startswith(f"{source}\t1\t{target}\t")
    )


def test_mine(cli):
    Path("a.dat").write_text("10 4 9\n4 9\n4 10\n4 9\n")
    assert sorted(cli("mine a.dat --min-support 2").out.splitlines()) == [
        "4 (4)",
        "4 10 (2)",
        "4 9 (3)",
    ]
    assert (
        cli("mine a.dat --min-support 0.5 --max-support 2 --rules --min-confidence 0.6").out
        == "10 -> 4 (2, 1)\n"
    )
    Path("a.txt").write_text("La pale du rotor. Les pales des rotors tournent.")
    assert cli("mine a.txt --lang fr --min-support 2").out == "pale rotor (2)\n"


def test_the_demo_without_apt(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    printed = cli("demo").out
    assert "generated pair of languages" in printed
    assert float(printed.split("fusion  MAP ")[1].split(",")[0]) > 80


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prepare nowhere --lang fr -o out", "nowhere: no such file"),
        ("prepare a.txt -o out", "a.txt: raw text needs its language"),
        ("prepare a.txt --lang french -o out", "not a language code"),
        ("train a.txt --lang fr -o out.vec", "--min-count"),
        ("train a.txt --lang fr --window 33 -o out.vec", "from 1 to 32"),
        ("train a.txt --lang fr -o out.doc", "extension"),
        ("train a.txt --lang fr --device cuda:99 -o out.vec", "not available"),
        (
            "extract a.txt a.txt --langs fr en --dictionary none.tsv -o out.tsv",
            "none.tsv: No such file",
        ),
        ("extract a.txt a.txt --langs fr en --dictionary a.txt -o out.tsv", "a.txt, line 1"),
        ("extract a.txt a.txt --langs fr en -o none/out.tsv", "folder does not exist"),
        ("export a.txt -o out.tbx", "a.txt: not a ranking"),
        ("translate . vent -o out.tsv", "not a stored model"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(cli, line, message):
    Path("a.txt").write_text("le vent souffle")
    printed = cli(line + " -q", status=2)
    assert (
        printed.err.startswith("error: ")
        and message in printed.err
        and printed.err.count("\n") == 1
    )
    assert list(Path().iterdir()) == [Path("a.txt")]


@pytest.mark.parametrize("ending", ["tsv", "xlsx", "jsonl"])
def test_a_forgotten_hold_out_is_said_and_scored_apart(world, cli, ending):
    gold = world.folder / "gold.tsv"
    ble.write(ble.Lexicon(world.gold.pairs[:10]), "leak.tsv")
    line = f"extract {world.inputs} --dictionary leak.tsv --terms {gold} --method spelling"
    cli(f"{line} -o leaky.{ending}")
    cli(f"{line} --hold-out -o fair.{ending}")
    printed = cli(f"evaluate leaky.{ending} fair.{ending} --gold {gold} --json -q")
    leaky, fair = json.loads(printed.out)
    assert printed.err.count(f"the dictionary held 10 of the {len(world.gold)} gold terms") == 1
    assert (leaky["in_dictionary"], fair["in_dictionary"]) == (10, 0)
    assert leaky["signature"] != fair["signature"] and fair["held_out_map"] == fair["map"]
    rest = ble.evaluate(ble.read_ranking(f"leaky.{ending}"), ble.Lexicon(world.gold.pairs[10:]))
    assert leaky["held_out_map"] == pytest.approx(rest.map)
    assert "on 10 terms in the dictionary" in cli(f"evaluate leaky.{ending} --gold {gold}").out
