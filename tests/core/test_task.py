import pytest

import ble_torch as ble


def test_a_dictionary_in_the_other_direction_is_swapped(world, caplog):
    task = ble.Task(*world.task.corpora, world.task.dictionary.swapped())
    assert task.dictionary == world.task.dictionary
    assert "swapped" in caplog.text


def test_a_dictionary_that_covers_nothing_is_refused_with_its_coverage(world):
    with pytest.raises(ble.InputError, match=r"0\.0% coverage"):
        ble.Task(*world.task.corpora, ble.Lexicon([("chat", "cat")]))


def test_holding_out_removes_every_entry_after_analysis():
    fr, en = ble.Corpus.build(["pale rotor"], "fr"), ble.Corpus.build(["blade vane hub"], "en")
    pairs = [("Pales", "blade"), ("pale", "vanes"), ("rotor", "hub")]
    assert ble.Task(fr, en, ble.Lexicon(pairs)).without(["la pale"]).dictionary.pairs == pairs[2:]


@pytest.mark.parametrize("method", ["sa", "cbow", "cv+mr+ar", "subword", "fusion"])
def test_five_words_a_side(method, caplog):
    fr = ble.Corpus.build(["vent pale rotor tour moyeu"], "fr")
    en = ble.Corpus.build(["wind blade rotor tower hub"], "en")
    task = ble.Task(fr, en, ble.Lexicon([("vent", "wind"), ("tour", "tower")]))
    assert "40.0% coverage" in caplog.text
    assert 1 <= len(ble.extract(task, ["pale"], method, top=200)["pale"]) <= 5
