"""Bilingual terminology extraction from comparable corpora, on PyTorch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ble_torch import nn as nn
    from ble_torch import ops as ops
    from ble_torch.core.corpus import Corpus as Corpus
    from ble_torch.core.entry import Entry as Entry
    from ble_torch.core.lexicon import Lexicon as Lexicon
    from ble_torch.core.lexicon import read_lexicon as read_lexicon
    from ble_torch.core.ranking import Ranking as Ranking
    from ble_torch.core.selection import select as select
    from ble_torch.core.task import Task as Task
    from ble_torch.core.vectors import Vectors as Vectors
    from ble_torch.core.vocab import Vocab as Vocab
    from ble_torch.embeddings.trainer import word2vec as word2vec
    from ble_torch.evaluation.experiment import experiment as experiment
    from ble_torch.evaluation.metrics import evaluate as evaluate
    from ble_torch.formats.output import write as write
    from ble_torch.formats.rankings import read_ranking as read_ranking
    from ble_torch.formats.vectors import read_vectors as read_vectors
    from ble_torch.messages import InputError as InputError
    from ble_torch.methods.extract import extract as extract
    from ble_torch.ops.runtime import settings as settings
    from ble_torch.termbases.read import read_terms as read_terms
    from ble_torch.terminology.choice import terms as terms

__version__ = "0.1.0"

# Names load on first use, so that importing the package loads neither torch nor numba.
_HOMES = {
    "Corpus": "core.corpus",
    "Entry": "core.entry",
    "InputError": "messages",
    "Lexicon": "core.lexicon",
    "Ranking": "core.ranking",
    "Task": "core.task",
    "Vectors": "core.vectors",
    "Vocab": "core.vocab",
    "evaluate": "evaluation.metrics",
    "experiment": "evaluation.experiment",
    "extract": "methods.extract",
    "read_lexicon": "core.lexicon",
    "read_ranking": "formats.rankings",
    "read_terms": "termbases.read",
    "read_vectors": "formats.vectors",
    "select": "core.selection",
    "settings": "ops.runtime",
    "terms": "terminology.choice",
    "word2vec": "embeddings.trainer",
    "write": "formats.output",
}
__all__ = [*_HOMES, "nn", "ops"]


def __getattr__(name: str) -> Any:
    if name in ("nn", "ops"):
        return importlib.import_module(f"ble_torch.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ble_torch' has no attribute '{name}'")
    return getattr(importlib.import_module(f"ble_torch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
