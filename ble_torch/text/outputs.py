"""Recognises this program's own results, which people keep in the folders of their corpora."""

import os
import re
from pathlib import Path

from ble_torch.messages import InputError
from ble_torch.text.files import extension
from ble_torch.text.kinds import HEAD, head

_ALWAYS = (".vec", ".glove", ".deepl", ".tbx")
_NUMBER = rb"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_CELL = rb'"?[\t,;]"?'
_RESULT = re.compile(
    b"|".join(
        [
            rb'"?source' + _CELL + rb"(?:rank" + _CELL + rb")?target\b",  # a ranking
            rb'"?term' + _CELL + rb"(?:score|count)\b",  # a list of terms
            rb'\{"source": "[^\n]*"source_lang": ',
            rb'\{"source": "[^\n]*?", "rank": 1, "target": ',
            rb"(?si:<!doctype html>.{,400})<title>Terms, \S+ \xe2\x86\x92 ",  # the report
            rb"[^\t\n]+\t[^\t\n]+\t(?:confidence|score) " + _NUMBER + rb"\r?\n",  # for OmegaT
            rb"\d+ \d+\r?\n(?=.*\d\.\d)\S+(?: " + _NUMBER + rb"){2}",  # vectors
            rb"\S+(?: -?\d+\.\d+(?:e[-+]?\d+)?){8}",
            rb"(?:[^\n()]+ \(\d+(?:, " + _NUMBER + rb")?\)\r?\n){3,}+[^\n]*\Z",  # itemsets, rules
        ]
    )
)
_BINARY_VECTORS = re.compile(rb"\d+ \d+\n")
_PAIRS = re.compile(rb"(?:[^\t\n]{1,80}\t[^\t\n]{1,80}(?<![.!?\r])\r?\n)++")
_DATA_FOLDER = re.compile(r"ble-data-[0-9a-f]{8}")


def is_result(path: Path) -> bool:
    """Whether a file is a ranking, a glossary, a report, mined patterns or vectors."""
    suffix = extension(path)
    if suffix in _ALWAYS or ".deepl." in path.name:
        return True
    try:
        start = head(path)
    except InputError:  # reading it will name the fault
        return False
    if suffix == ".tsv":
        lines = start[: start.rfind(b"\n") + 1] if len(start) > HEAD // 2 else start
        if _PAIRS.fullmatch(lines) and not lines[:1].isdigit():  # not numbered sentences
            return True
    return bool(_RESULT.match(start) or (suffix == ".bin" and _BINARY_VECTORS.match(start)))


def is_stored(folder: Path) -> bool:
    """Whether a folder is a corpus, a checkpoint or a model, be it whole or half-written."""
    if _DATA_FOLDER.fullmatch(folder.name):
        return any(name.endswith((".i32", ".i64", ".safetensors")) for name in os.listdir(folder))
    meta = folder / "meta.json"
    return folder.name.endswith(".ble-partial") or (
        meta.is_file() and b'"data": "ble-data-' in head(meta)
    )
