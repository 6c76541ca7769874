"""All that a method may see."""

import copy
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ble_torch.core.cache import cached_tensors
from ble_torch.core.corpus import Corpus
from ble_torch.core.keys import call_key, digest
from ble_torch.core.lexicon import Lexicon, LexiconLike
from ble_torch.core.seeds import Seeds, Side
from ble_torch.core.text import Text
from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError
from ble_torch.ops import runtime
from ble_torch.text.files import StrPath

T = TypeVar("T")
SIDES = (0, 1)  # source and target


class Task:
    """Two specialised corpora, a seed dictionary, and optionally two general corpora.

    Terms seen `min_count` times are queries and candidates: 5, or less in a tiny corpus.
    A dictionary is a path, a dict, pairs or a list of those, in either direction. With a `cache`
    folder, costly intermediate results outlive the process.
    """

    def __init__(
        self,
        source: Corpus,
        target: Corpus,
        dictionary: LexiconLike = (),
        general: tuple[Corpus, Corpus] | None = None,
        *,
        device: str | torch.device | None = None,
        seed: int = 0,
        min_count: int | None = None,
        cache: StrPath | None = None,
    ) -> None:
        self.corpora = source, target
        self.device, self.seed, self.cache = runtime.pick_device(device), seed, cache
        self.min_count = min_count or int(np.clip(min(source.size, target.size) // 2000, 1, 5))
        self.vocabs = source.vocab.cut(self.min_count), target.vocab.cut(self.min_count)
        self.words = self.vocabs  # which stay, when a method adds phrases or rare terms to those
        if not all(self.vocabs):
            raise InputError(f"no term occurs {self.min_count} times or more; lower --min-count")
        self._memo: dict[str, Any] = {}

        self.seeds = Seeds.fit(dictionary, *self.sides)
        self.unions = (source + general[0], target + general[1]) if general else self.corpora

    @property
    def dictionary(self) -> Lexicon:
        """From source to target."""
        return Lexicon(self.seeds.written)

    @property
    def sides(self) -> list[Side]:
        """What written terms are looked up with, in each language."""
        return [(corpus.vocab, corpus.analyser) for corpus in self.corpora]

    @property
    def has_general(self) -> bool:
        return self.unions != self.corpora

    @property
    def coverage(self) -> float:
        """The percentage of the source text that the dictionary translates into target terms."""
        return self.seeds.coverage(self.corpora[0].vocab, self.corpora[1].vocab)

    @property
    def fingerprint(self) -> str:
        """A digest of every input."""
        return digest({name: x for name, x in vars(self).items() if name not in ("cache", "_memo")})

    @property
    def unseeded(self) -> "Task":
        """The task without its dictionary, for work that all folds can share."""
        return self.but(seeds=None)

    def key(self, text: str, side: int = 0) -> str:
        return self.corpora[side].vocab.key(text, self.corpora[side].analyser)

    def text(self, side: int) -> Text:
        return self.once(_text, self.corpora[side])

    def pairs(self, source: Vocab | None = None, target: Vocab | None = None) -> Tensor:
        """The dictionary as ids [P, 2] of two vocabularies: by default, the task's own."""
        return self.tensor(self.seeds.ids(source or self.vocabs[0], target or self.vocabs[1]))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def without(self, terms: Iterable[str]) -> "Task":
        """The task without any dictionary entry of some source terms, or of their variants."""
        identity = self.corpora[0].analyser.identity
        gone = {identity(self.key(term)) for term in terms}
        keys = {key for key in set(self.seeds.columns[0]) if identity(key) in gone}
        return self.but(seeds=self.seeds.without(keys))

    def beside(self, *generals: tuple[Corpus, Corpus]) -> "Task":
        """The task with these general corpora, and no others."""
        return self.but(
            unions=tuple(reduce(Corpus.__add__, side) for side in zip(self.corpora, *generals))
        )

    def on(self, corpora: tuple[Corpus, Corpus]) -> "Task":
        """The task on other corpora, whose terms become the queries and candidates."""
        vocabs = tuple(corpus.vocab.cut(self.min_count) for corpus in corpora)
        return self.but(corpora=corpora, unions=corpora, vocabs=vocabs, words=vocabs)

    def asking(self, keys: Iterable[str]) -> "Task":
        """The task with some more source terms, however rare."""
        terms = list(dict.fromkeys(keys))
        extra = Vocab(terms, self.corpora[0].vocab.counts_of(terms), terms)
        return self.but(vocabs=(self.vocabs[0].followed_by(extra), self.vocabs[1]))

    def but(self, **changes: Any) -> "Task":
        """A copy that shares what was already computed."""
        task = copy.copy(self)
        vars(task).update(changes)
        return task

    def once(self, function: Callable[..., T], *arguments: object) -> T:
        """`function(*arguments)`, computed the first time that this task or a copy asks for it.

        The result is found again by what the arguments hold, so it must depend on nothing else.
        """
        key = call_key(function, *arguments)
        if key not in self._memo:
            self._memo[key] = function(*arguments)
        return self._memo[key]

    def stored(
        self, function: Callable[..., dict[str, Tensor]], *arguments: object
    ) -> dict[str, Tensor]:
        """Like `once`, but kept in the cache folder too."""
        key = call_key(function, *arguments)
        if key not in self._memo:
            tensors = cached_tensors(self.cache, key, lambda: function(*arguments))
            self._memo[key] = {name: tensor.to(self.device) for name, tensor in tensors.items()}
        return self._memo[key]


def _text(corpus: Corpus) -> Text:
    return Text(corpus)
