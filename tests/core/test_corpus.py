from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

import ble_torch as ble
from ble_torch.core import merge, shards
from ble_torch.embeddings.feed import Feed
from ble_torch.embeddings.sampler import Sampler
from ble_torch.text import documents
from tests.helpers import counts, from_text, python, sentences


def test_a_one_shot_iterator_serves_as_a_dataset():
    corpus = ble.Corpus.build(iter([["b", "a"], "a c", []]), pretokenized=True)
    assert sentences(corpus) == [["b", "a"], ["a", "c"]]
    batch = next(iter(torch.utils.data.DataLoader(corpus, batch_size=2)))
    assert batch.tolist() == [[1, 0], [0, 2]]


def test_a_list_of_file_names_is_not_taken_for_sentences():
    from_text("pale")
    assert counts(ble.Corpus.build(["text.txt", "text.txt"], "fr")) == {"pale": 2}


def test_a_union_adds_counts_and_copies_nothing():
    a, b = (ble.Corpus.build([text], pretokenized=True) for text in ("x y y", "z x x"))
    assert counts(a + b) == {"x": 3, "y": 2, "z": 1}
    assert sentences(a + b) == [["x", "y", "y"], ["z", "x", "x"]]
    assert (a + b).parts == a.parts + b.parts
    with pytest.raises(ble.InputError, match="cannot join"):
        a + from_text("pale")


def test_units():
    part = from_text("Pale. Rotor\nVent\n\n\nTour. Le.\n").parts[0]
    found = [part.offsets(unit).tolist() for unit in ("sentence", "paragraph", "document")]
    assert found == [[0, 1, 2, 3, 4], [0, 2, 3, 4], [0, 3, 4]]


def test_blocks_shards_and_workers_change_nothing(world, monkeypatch):
    lines = world.languages.sentences(0, 20_000)
    for i in range(4):
        Path(f"{i}.txt").write_text("\n".join(lines[i::4]))
    whole = ble.Corpus.build("*.txt", pretokenized=True, dedupe=True)
    for module, name in (
        (shards, "JOB_BYTES"),
        (shards, "SHARD_FORMS"),
        (shards, "BLOCK"),
        (documents, "BLOCK"),
        (merge, "STEP"),
    ):
        monkeypatch.setattr(module, name, 1000)
    pieces = ble.Corpus.build("*.txt", pretokenized=True, dedupe=True, workers=2)
    assert sentences(pieces) == sentences(whole)
    assert counts(pieces) == Counter(" ".join(set(lines)).split())

    bounded = ble.Corpus.build("*.txt", pretokenized=True, max_forms=100)
    exact = Counter(" ".join(lines).split())
    assert counts(bounded) == {term: exact[term] for term in bounded.vocab.terms}
    assert len(bounded.vocab) == 100 and bounded.vocab.terms[0] == exact.most_common(1)[0][0]
    assert bounded.report()[-1].startswith(
        f"{exact.total():,} tokens read = {bounded.size:,} kept + "
    )


def test_ties_rank_the_same_in_every_process(world):
    line = f"-m ble_torch extract {world.inputs} --method sa --no-cache --max-terms 50"
    first, second = (python(*line.split(), PYTHONHASHSEED=seed).stdout for seed in "12")
    assert first == second and first.count("\n") == 501


def test_positions_past_two_to_the_31():
    corpus = ble.Corpus.build(["a b c", "c b"], pretokenized=True)
    part, far = corpus.parts[0], 2**31 + 2**14
    ending = part.tokens.tobytes()
    with (part.folder / "tokens.i32").open("wb") as file:  # sparse: the gap takes no room
        file.seek(4 * far)
        file.write(ending)
    np.array([*range(0, far, 2**14), far, far + 3, far + 5]).tofile(part.folder / "sentences.i64")
    corpus = ble.Corpus(corpus.parts, corpus.analyser)
    assert corpus.size == far + 5
    assert [corpus.vocab.terms[i] for i in corpus[-2]] == ["a", "b", "c"]
    ((tokens, offsets),) = corpus.blocks(corpus.vocab, 2**14, share=(far // 2**14, 10**9))
    assert (tokens.tobytes(), offsets.tolist()) == (ending, [0, 3, 5])
    feed = Feed(corpus, 2**14, 0, torch.device("cpu"))
    feed._order = 0, [np.array([far // 2**14])]
    batch = Sampler(feed, corpus.vocab, 0).batch(0, next(feed.texts([0])), 2, 4, (1, 1))
    assert batch.words[32:37].numpy().tobytes() == ending
    assert batch.sentences[32:38].tolist() == [1, 1, 1, 2, 2, -1]


def test_selection_keeps_the_closest_paragraphs():
    crawl = from_text("Vote du parlement. Loi.\nPale du rotor. Vent fort.\n" * 50)
    like = from_text("La pale, le rotor et le vent.", name="like.txt")
    chosen = ble.select(crawl, like, 120, "chosen")
    assert sentences(chosen) == [["pale", "rotor"], ["vent", "fort"]] * 30
    assert len(chosen.parts[0].offsets("paragraph")) - 1 == 30
    random = ble.select(crawl, None, 120, "random")
    assert 120 <= random.size < 124 and "vote" in random.vocab
