"""Modules for your own PyTorch models."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ble_torch.core import migration, store
from ble_torch.core.lexicon import LexiconLike
from ble_torch.core.outputs import check_output
from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.core.seeds import Seeds
from ble_torch.core.vectors import Vectors
from ble_torch.core.vocab import Vocab
from ble_torch.embeddings.mapping import LEARNING_ROWS, Mapping, Projection
from ble_torch.messages import log
from ble_torch.ops.runtime import block_size, plain_torch
from ble_torch.ops.similarity import hubness, top_k
from ble_torch.text.analyser import Analyser
from ble_torch.text.files import StrPath

Side = Literal["source", "target"]


class MappedEmbedding(nn.Embedding):
    """One language's terms in the shared space. The last row, of zeros, is for padding and for
    unknown terms."""

    unit: Tensor
    mean: Tensor
    matrix: Tensor

    def __init__(
        self, vocab: Vocab, analyser: Analyser, weight: Tensor, projection: Projection, freeze: bool
    ) -> None:
        super().__init__(
            len(vocab) + 1, weight.shape[1], len(vocab), _weight=weight, _freeze=freeze
        )
        self.vocab, self.analyser = vocab, analyser
        for name, tensor in projection._asdict().items():
            self.register_buffer(name, tensor)

    def ids(self, terms: Iterable[str]) -> Tensor:
        """The id of each term as it is written: [N]."""
        ids = self.vocab.ids(self.vocab.key(term, self.analyser) for term in terms)
        return torch.from_numpy(ids % self.num_embeddings).to(self.weight.device)

    def encode(self, text: str) -> Tensor:
        """The ids of a text's content words: [N]."""
        return self.ids(form for form in self.analyser.forms(text) if self.analyser.key(form))

    def project(self, vectors: Tensor) -> Tensor:
        """Carry other vectors [..., D] of the original space into the shared one."""
        return normalize(Projection(self.unit, self.mean, self.matrix)(vectors), dim=-1)


class BilingualEmbedding(nn.Module):
    """Two `nn.Embedding`s, `source` and `target`, in which translations lie close."""

    target_hubness: Tensor
    in_dictionary: Tensor  # whether the dictionary translated each source row

    def __init__(
        self, source: MappedEmbedding, target: MappedEmbedding, target_hubness: Tensor
    ) -> None:
        super().__init__()
        self.source, self.target = source, target
        self.register_buffer("target_hubness", target_hubness)
        self.register_buffer(
            "in_dictionary", torch.zeros_like(source.weight[:, 0], dtype=torch.bool)
        )
        self._measured = self._checksums()  # of the weights that the hubness is of

    @classmethod
    @plain_torch()
    def align(
        cls,
        x: Vectors,
        z: Vectors,
        dictionary: LexiconLike = (),
        *,
        freeze: bool = True,
        **options: Any,
    ) -> "BilingualEmbedding":
        """Map two spaces onto each other, with the options of `Mapping`.

        With few dictionary pairs or none, it starts from identical strings and learns more.
        """
        known = Seeds.fit(dictionary, (x.vocab, x.analyser), (z.vocab, z.analyser))
        if known.scarce:
            options.setdefault("self_learning", 5)
        pairs = torch.from_numpy(known.ids(x.vocab, z.vocab)).to(x.matrix.device)
        log.info(f"{len(pairs):,} dictionary pairs have vectors on both sides")
        sides = []
        for vectors, projection in zip((x, z), Mapping(**options).fit(x.dense, z.dense, pairs)):
            weight = nn.functional.pad(normalize(projection(vectors.dense)), (0, 0, 0, 1)).detach()
            sides.append(
                MappedEmbedding(vectors.vocab, vectors.analyser, weight, projection, freeze)
            )
        model = cls(sides[0], sides[1], weight.new_zeros(len(z)))
        given = x.vocab.ids(known.given_sources)
        model.in_dictionary[torch.from_numpy(given[given >= 0]).to(weight.device)] = True
        model.refresh()
        return model

    def forward(self, ids: Tensor, side: Side = "source") -> Tensor:
        """ids [...] -> vectors [..., D]."""
        return {"source": self.source, "target": self.target}[side](ids)

    @plain_torch()
    def refresh(self) -> None:
        """Measure again which target terms are hubs, as CSLS needs after fine-tuning."""
        x, z = (normalize(side.weight[:-1].float()) for side in (self.source, self.target))
        self.target_hubness = hubness(z, x[:LEARNING_ROWS]).to(self.target_hubness.dtype)
        self._measured = self._checksums()

    @plain_torch()
    def translate(self, terms: str | Iterable[str], top: int = 10, csls: bool = True) -> Ranking:
        """The nearest target terms. CSLS lowers the cosine of those that are near everything."""
        self._keep_fresh()
        terms = [terms] if isinstance(terms, str) else list(dict.fromkeys(terms))
        x, z = normalize(self.source(self.source.ids(terms))), normalize(self.target.weight[:-1])
        bias = (self.target_hubness * (-0.5 * csls)).masked_fill(~z.any(1), -torch.inf)
        rows: list[list[Candidate]] = []
        for block in x.split(block_size(z.device, 4 * len(z))):
            scores, ids = top_k(torch.addmm(bias, block, z.T), top)
            for known, row, values in zip(block.any(1).tolist(), ids.tolist(), scores.tolist()):
                found = zip(row if known else (), values)
                rows.append(
                    [Candidate(self.target.vocab.forms[i], s) for i, s in found if s > -torch.inf]
                )
        reasons = {term: "has no vector" for term, row in zip(terms, rows) if not row}
        analysers = self.source.analyser, self.target.analyser
        given = frozenset(compress(terms, self.in_dictionary[self.source.ids(terms)].tolist()))
        return Ranking(dict(zip(terms, rows)), analysers, reasons, in_dictionary=given)

    def save(self, path: StrPath) -> None:
        check_output(path, "model")
        self._keep_fresh()
        analysers = [str(side.analyser) for side in (self.source, self.target)]
        with store.writing(path, "model", {"analysers": analysers}) as folder:
            self.source.vocab.save(folder, "source")
            self.target.vocab.save(folder, "target")
            store.save_tensors(folder, {name: x.clone() for name, x in self.state_dict().items()})

    @classmethod
    def load(cls, path: StrPath, freeze: bool = True) -> "BilingualEmbedding":
        folder, meta = store.read(path, "model")
        tensors, sides = store.load_tensors(folder), []
        for name, language in zip(("source", "target"), meta["analysers"]):
            projection = Projection(*(tensors[f"{name}.{field}"] for field in Projection._fields))
            vocab, weight = Vocab.load(folder, name), tensors[f"{name}.weight"]
            analyser = Analyser.parse(language)
            if migration.is_outdated(folder.parent, analyser):
                vocab = migration.rekeyed_rows(vocab, analyser)
            sides.append(MappedEmbedding(vocab, analyser, weight, projection, freeze))
        model = cls(sides[0], sides[1], tensors["target_hubness"])
        model.load_state_dict(tensors)
        return model

    def _keep_fresh(self) -> None:
        if self._measured != self._checksums():
            self.refresh()

    def _checksums(self) -> list[int]:
        """Sums of the weights' bits, which are the same on every device."""
        weights = (side.weight.detach().float() for side in (self.source, self.target))
        return [int(weight.view(torch.int32).sum(dtype=torch.int32)) for weight in weights]

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        """What 0.1.0 stored does not say which terms the dictionary held."""
        state.setdefault(f"{prefix}in_dictionary", torch.zeros_like(self.in_dictionary))
        super()._load_from_state_dict(state, prefix, *rest)
