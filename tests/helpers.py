"""Small things that several test files need."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import ble_torch as ble
from ble_torch.ops import Sparse

ROOT = Path(__file__).parents[1]
INPUTS = ROOT / "tests/inputs"  # made-up files, as other programs save them


def data(name):
    """A path in the evaluation data, which is not part of the project."""
    if not os.environ.get("BLE_DATA"):
        pytest.skip("BLE_DATA is not set")
    return Path(os.environ["BLE_DATA"]) / name


def counts(corpus):
    return dict(zip(corpus.vocab.forms, corpus.vocab.counts.tolist()))


def sentences(corpus):
    return [[corpus.vocab.terms[i] for i in sentence] for sentence in corpus]


def from_text(text, lang="fr", name="text.txt", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ble.Corpus.build(name, lang, **options)


def ragged(rows, device="cpu"):
    """Lists as flat items and offsets."""
    items = torch.tensor([item for row in rows for item in row], dtype=torch.int64)
    return items.to(device), torch.tensor([0, *map(len, rows)]).cumsum(0).to(device)


def random_sparse(rows, columns, seed, device="cpu"):
    """A signed matrix with frequent and rare columns and an empty row, and its dense form."""
    random = torch.Generator().manual_seed(seed)
    present = torch.rand(rows, columns, generator=random) < 1 / torch.arange(1, columns + 1)
    dense = (torch.randn(rows, columns, generator=random) * present).to(device)
    dense[1] = 0
    return Sparse.from_dense(dense), dense


def python(*arguments, check=True, input=None, **environment):
    """Runs Python in a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment,
        input=input,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def pdf(lines):
    """A PDF with these lines of text, fifty to a page."""
    import ctypes
    import io

    import pypdfium2
    from pypdfium2 import raw

    document, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for number, line in enumerate(lines):
        if number % 50 == 0:
            page = document.new_page(1000, 800)
        text = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 9)
        wide = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
        raw.FPDFText_SetText(text, ctypes.cast(wide, raw.FPDF_WIDESTRING))
        raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 20, 780 - 15 * (number % 50))
        raw.FPDFPage_InsertObject(page, text)
        if number % 50 == 49 or number == len(lines) - 1:
            page.gen_content()
    document.save(saved)
    return saved.getvalue()


class Allocations(TorchDispatchMode):
    """Within the block, `peak` follows the most bytes that new tensors held at once."""

    peak = 0

    def __init__(self):
        super().__init__()
        self.live = {}

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs or {})
        old = {StorageWeakRef(x.untyped_storage()) for x in tree_leaves(args) if torch.is_tensor(x)}
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            if (storage := StorageWeakRef(tensor.untyped_storage())) not in old:
                self.live[storage] = tensor.untyped_storage().nbytes()
        self.live = {storage: size for storage, size in self.live.items() if not storage.expired()}
        self.peak = max(self.peak, sum(self.live.values()))
        return result
