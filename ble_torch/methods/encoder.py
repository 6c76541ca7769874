"""A pretrained multilingual model as a signal."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ble_torch.core.task import Task
from ble_torch.messages import InputError, optional, progress
from ble_torch.methods.base import Method, Scorer
from ble_torch.methods.embedding import dense_scorer


@dataclass(frozen=True)
class Encoder(Method):
    """A term is the mean of its tokens' last hidden states. `model` is a name or a folder."""

    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

    def scope(self, task: Task, keys: list[str]) -> Task:
        _load(self.model, task.device)  # so that a wrong name fails before any other work
        return task.asking(keys)

    def fit(self, task: Task) -> Scorer:
        x, z = (self._vectors(tuple(vocab.forms), task) for vocab in task.vocabs)
        return task.once((self, *task.vocabs), lambda: dense_scorer(x, z, csls=True))

    def _vectors(self, forms: tuple[str, ...], task: Task) -> Tensor:
        @torch.no_grad()
        def encode() -> dict[str, Tensor]:
            tokenizer, model = _load(self.model, task.device)
            order = torch.tensor(list(map(len, tokenizer(list(forms))["input_ids"]))).argsort()
            means = []
            for block in progress("encoding", order.split(256)):  # of like length, to pad little
                texts = [forms[i] for i in block]
                batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
                states = model(**batch.to(task.device)).last_hidden_state
                means.append((states * batch["attention_mask"][..., None]).sum(1))
            vectors = normalize(torch.cat(means).float())[order.argsort().to(task.device)]
            return {"vectors": normalize(vectors - vectors.mean(0))}

        return task.stored((self, forms), encode)["vectors"]


@cache
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    library = optional("transformers", "encoder", "the encoder")
    try:
        tokenizer = library.AutoTokenizer.from_pretrained(name)
        return tokenizer, library.AutoModel.from_pretrained(name).to(device)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot load this model ({str(error).splitlines()[0]})") from None
