"""Methods by name. The papers' names stand for their settings."""

from ble_torch.embeddings.trainer import Training
from ble_torch.messages import InputError
from ble_torch.methods.base import Method
from ble_torch.methods.combined import Combined
from ble_torch.methods.context import ContextVectors
from ble_torch.methods.embedding import Embedding, Space
from ble_torch.methods.encoder import Encoder
from ble_torch.methods.fusion import MAPPING, SUBWORD, Fusion
from ble_torch.methods.rules import MetaRules, Rules
from ble_torch.methods.spelling import Spelling


def _embeddings() -> dict[str, Method]:
    cbow, skipgram = Training("cbow", "ns"), Training("skipgram", "both")
    models = {"cbow": [cbow], "sg": [skipgram], "concat": [cbow, skipgram]}
    own, union = (
        {name: [Space(corpus, t) for t in models[name]] for name in models}
        for corpus in ("specialised", "union")
    )
    return {
        prefix + name: Embedding(tuple(spaces))
        for name in models
        for prefix, spaces in (("", own[name]), ("g", union[name]), ("s", own[name] + union[name]))
    }


PRESETS: dict[str, Method] = {
    "sa": ContextVectors(),
    "gsa": ContextVectors("union"),
    "ssa": ContextVectors("selective"),
    **_embeddings(),
    "ar": Rules(),
    "mr": MetaRules(),
    "cv+ar": Combined((ContextVectors(), Rules()), (1, 0.2)),
    "cv+mr": Combined((ContextVectors(), MetaRules()), (1, 0.4)),
    "cv+mr+ar": Combined((ContextVectors(), MetaRules(), Rules()), (1, 0.3, 0.1)),
    "subword": Embedding((SUBWORD,), MAPPING, retrieval="csls"),
    "spelling": Spelling(),
    "encoder": Encoder(),
    "fusion": Fusion(),
}


def parse_method(text: str) -> Method:
    """A method from `NAME` or `NAME:option=value,...`."""
    name, _, options = text.partition(":")
    method = PRESETS.get(name.strip().lower())
    if method is None:
        raise InputError(f"there is no method '{name}'; choose from {', '.join(PRESETS)}")
    for option in filter(None, options.split(",")):
        key, _, value = (part.strip() for part in option.partition("="))
        key = key.replace("-", "_")
        if key not in method.names():
            raise InputError(
                f"{name} has no option '{key}'; it has {', '.join(method.names()) or 'none'}"
            )
        method = method.set(key, value)
    return method
