"""The default method: a ranker over many signals, learned from the user's own dictionary."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ble_torch.core.options import between
from ble_torch.core.task import Task
from ble_torch.embeddings.mapping import Mapping
from ble_torch.embeddings.trainer import Training
from ble_torch.messages import InputError
from ble_torch.methods.base import Method
from ble_torch.methods.context import ContextVectors
from ble_torch.methods.embedding import Embedding, Space
from ble_torch.methods.encoder import Encoder
from ble_torch.methods.fusion.model import Model
from ble_torch.methods.fusion.scope import widened
from ble_torch.methods.fusion.words import rank_words
from ble_torch.methods.grammar import Grammar
from ble_torch.methods.relatives import Relatives
from ble_torch.methods.spelling import Spelling

MAPPING = Mapping("whitened", pairs=20_000)
_CBOW = Training("cbow", dim=128, window=5, sample=3e-4, epochs=20, min_count=3)
_SKIPGRAM = Training("skipgram", dim=128, window=5, sample=3e-4, epochs=10, min_count=3)
SUBWORD = Space(
    "available",
    replace(_SKIPGRAM, window=4, sample=1e-4, epochs=4, min_count=5),
    subwords=True,
    emphasis=0.3,
    least_words=10**7,
)


def _mapped(space: Space) -> Embedding:
    return Embedding((space,), MAPPING, retrieval="csls")


SIGNALS: dict[str, Method] = {
    "spelling": Spelling(),
    "relatives": Relatives(),
    "grammar": Grammar(),
    "context": ContextVectors(window=6, clip=True),
    "neighbours": ContextVectors(window=2, clip=True),
    "cbow": _mapped(Space(training=_CBOW)),
    "subword": _mapped(Space(training=_SKIPGRAM, subwords=True)),
}
GENERAL_SIGNALS: dict[str, Method] = {
    "neighbours": ContextVectors("selective", window=2, clip=True),
    "general_cbow": _mapped(Space("union", replace(_CBOW, epochs=5, min_count=5), emphasis=0.3)),
    "general_subword": _mapped(SUBWORD),
}


@dataclass(frozen=True)
class Fusion(Method):
    """Its scores are probabilities, and what they leave of 1 is the chance that none is right."""

    rounds: int = between(2, 1, 10)  # after each, the sure pairs join the dictionary
    encoder: str = ""  # a pretrained model's name or folder, as one more signal
    without: str = ""  # signals to leave out, joined by +

    def scope(self, task: Task, keys: list[str]) -> Task:
        if self.encoder:
            Encoder(self.encoder).scope(task, [])
        return widened(task, keys)

    def signals(self, task: Task) -> dict[str, Method]:
        signals = SIGNALS | (GENERAL_SIGNALS if task.has_general else {})
        signals |= {"encoder": Encoder(self.encoder)} if self.encoder else {}
        left_out = set(filter(None, self.without.split("+")))
        if not left_out <= signals.keys() or left_out >= signals.keys() - {"grammar"}:
            raise InputError(f"'without' takes some of {'+'.join(signals)}, not '{self.without}'")
        return {name: signal for name, signal in signals.items() if name not in left_out}

    def fit(self, task: Task) -> Model:
        with torch.no_grad():
            fitted = task.stored(self._fit_words, task.but(vocabs=task.words))
            return Model(task, fitted, list(self.signals(task)))

    def _fit_words(self, task: Task) -> dict[str, Tensor]:
        signals = list(self.signals(task).values())
        fitted = rank_words(task, signals, self.rounds)
        spaces = [signal for signal in signals if isinstance(signal, Embedding)]
        x, z = (spaces or [_mapped(SUBWORD)])[-1].aligned(task)
        return fitted | {"x": x, "z": z}
