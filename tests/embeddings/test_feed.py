import threading

import numpy as np
import pytest
import torch

import ble_torch as ble
from ble_torch.embeddings.feed import AHEAD, Feed

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def corpus():
    """Every word is its own place in the text. One part fills its spans, and one is tiny."""
    parts = []
    for part, size in enumerate((5000, 2048, 7)):
        cuts = np.flatnonzero(np.random.default_rng(part).random(size) < 0.1)
        rows = np.split(np.arange(size), cuts[cuts > 0])
        sentences = ([f"{part}:{i}:{int(i == row[0])}" for i in row] for row in rows)
        parts.append(ble.Corpus.build(sentences, pretokenized=True))
    return parts[0] + parts[1] + parts[2]


@pytest.mark.parametrize("room", [0, 10**6], ids=["prefetched", "resident"])
def test_each_epoch_has_all_the_text_with_its_sentences(corpus, device, room):
    feed = Feed(corpus, 3000, 0, device)
    names = np.array([*corpus.vocab.terms, ""])[feed.ids_in(corpus.vocab)]
    texts = list(feed.texts(range(3 * feed.batches), room))
    epochs = []
    for first in range(0, len(texts), feed.batches):
        tokens, starts = (torch.cat(x).cpu().numpy() for x in zip(*texts[first:][: feed.batches]))
        words, starts = names[tokens][names[tokens] != ""], starts[names[tokens] != ""]
        assert sorted(words) == sorted(corpus.vocab.terms)
        _, places, opens = np.array([word.split(":") for word in words], int).T
        assert np.array_equal(starts, (opens == 1) | (places % feed.span == 0))
        assert (np.diff(places)[~starts[1:]] == 1).all()
        epochs.append(tuple(words))
    assert len(set(epochs)) == 3


def test_resident_text_is_the_same_text_for_a_rank_that_skips_batches(corpus, device):
    feed = Feed(corpus, 3000, 0, device)
    numbers = range(1, 6 * feed.batches, 3)
    torch.testing.assert_close(*(list(feed.texts(numbers, room)) for room in (0, 10**6)))


def test_later_batches_are_read_while_one_is_in_use(corpus, monkeypatch):
    feed, sent, send = Feed(corpus, 3000, 0, CPU), threading.Semaphore(0), Feed._send
    monkeypatch.setattr(Feed, "_send", lambda *args: (send(*args), sent.release())[0])
    texts = feed.texts(range(20))
    next(texts)
    assert all(sent.acquire(timeout=60) for _ in range(1 + AHEAD))
    texts.close()
    assert not sent.acquire(blocking=False)
