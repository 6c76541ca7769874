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
        x, z = (task.stored(self._encode, v.forms, task.device)["vectors"] for v in task.vocabs)
        return task.once(dense_scorer, x, z, True)

    def _encode(self, forms: list[str], device: torch.device) -> dict[str, Tensor]:
        tokenizer, model = _load(self.model, device)
        order = torch.tensor(list(map(len, tokenizer(forms)["input_ids"]))).argsort()
        means = []
        for block in progress("encoding", order.split(256)):  # of like length, to pad little
            texts = [forms[i] for i in block]
            batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            states = model(**batch.to(device)).last_hidden_state
            means.append((states * batch["attention_mask"][..., None]).sum(1))
        vectors = normalize(torch.cat(means).float())[order.argsort().to(device)]
        return {"vectors": normalize(vectors - vectors.mean(0))}


@cache
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    library = optional("transformers", "encoder", "the encoder")
    try:
        tokenizer = library.AutoTokenizer.from_pretrained(name)
        return tokenizer, library.AutoModel.from_pretrained(name).to(device).requires_grad_(False)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot load this model ({str(error).splitlines()[0]})") from None
