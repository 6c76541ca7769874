"""What benchmarks run on: the evaluation data if a folder is named, or else generated text."""

import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ble_torch as ble
from ble_torch.evaluation.synthetic import Languages
from ble_torch.text.files import read_text

DOMAINS = ("wind-energy", "medical", "software")
LANGS = ("fr", "en")
GENERATED = {
    "wind-energy": 300_000,
    "medical": 3_000_000,
    "software": 700_000,
    "general": 15_000_000,
}


@dataclass(frozen=True)
class Inputs:
    """Generated text stands in for each corpus at its size; `quick` takes a tenth of that."""

    data: Path | None
    scratch: Path
    quick: bool

    def label(self, name: str) -> str:
        return name if self.data else f"generated like {name}" + " / 10" * self.quick

    def text(self, name: str, lang: str = "en") -> Path:
        """A plain file."""
        path = self.scratch / f"{name}-{lang}.txt"
        if not path.exists() and self.data:
            path.write_text(read_text(self.data / name / f"{lang}.txt.xz"), "utf-8")
        elif not path.exists():
            size = GENERATED[name] // (10 if self.quick else 1)
            path.write_bytes(b"".join(languages().text(int(lang == "en"), size, len(name))))
        return path

    def tokens(self, name: str, lang: str = "en") -> Path:
        """Lower-case words, a sentence a line, as word2vec tools take them."""
        path = self.scratch / f"{name}-{lang}.tokens"
        if not path.exists():
            sentences = re.split(r"[.!?]\s|\n", self.text(name, lang).read_text("utf-8").lower())
            words = (re.findall(r"\w+", sentence) for sentence in sentences)
            path.write_text("".join(" ".join(line) + "\n" for line in words if line), "utf-8")
        return path

    def corpus(self, name: str, lang: str = "en") -> ble.Corpus:
        return ble.Corpus.build(self.text(name, lang), lang, path=self.scratch / f"{name}-{lang}")

    def task(self, name: str, general: tuple[ble.Corpus, ...] = ()) -> ble.Task:
        """Without the gold terms' dictionary entries."""
        source, target = (self.corpus(name, lang) for lang in LANGS)
        task = ble.Task(source, target, ble.read_lexicon(self.dictionary()))
        task = task.beside((general[0], general[1])) if general else task
        return task.without(ble.read_lexicon(self.gold(name)).sources)

    def dictionary(self) -> Path:
        return (
            self.data / "dictionary-fr-en.tsv"
            if self.data
            else self._pairs("dictionary", slice(None))
        )

    def gold(self, name: str) -> Path:
        return (
            self.data / name / "gold.tsv" if self.data else self._pairs("gold", slice(20, 620, 4))
        )

    def _pairs(self, name: str, part: slice) -> Path:
        path = self.scratch / f"{name}.tsv"
        ble.write(ble.Lexicon(languages().lexicon.pairs[part]), path)
        return path


@cache
def languages() -> Languages:
    return Languages(20_000)


def python(*arguments: object) -> str:
    """The output of a whole Python process."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def verb(*arguments: object, device: str = "cpu") -> str:
    from ble_torch.ops import runtime

    how = "--quiet", "--device", device, "--backend", runtime.current().backend
    return python("-m", "ble_torch", *arguments, *how)
