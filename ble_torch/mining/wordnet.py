"""Reads WordNet's noun and verb taxonomies."""

import os
import zipfile
from collections import Counter
from functools import cache
from importlib.resources.abc import Traversable
from pathlib import Path

from ble_torch.core.vocab import Vocab
from ble_torch.messages import InputError

ROOT = 0  # joins the verbs' many trees


class Taxonomy:
    """One part of speech. A synset is known by its offset in the data file."""

    def __init__(self, folder: Traversable, pos: str) -> None:
        self.rooted = pos == "verb"
        self.senses: dict[str, list[int]] = {}
        for cells in _lines(folder / f"index.{pos}"):
            self.senses[cells[0]] = list(map(int, cells[-int(cells[2]) :]))
        self.parents: dict[int, list[int]] = {ROOT: []}
        self._first_words: dict[int, str] = {}
        for cells in _lines(folder / f"data.{pos}"):
            links = range(5 + 2 * int(cells[3], 16), len(cells) - 3)
            self.parents[int(cells[0])] = [
                int(cells[i + 1]) for i in links if cells[i] in ("@", "@i")
            ]
            self._first_words[int(cells[0])] = cells[4].lower()
        self._upward: dict[int, dict[int, int]] = {}
        self._depths: dict[int, tuple[int, int]] = {}

    def of(self, term: str) -> list[int]:
        return self.senses.get(term.replace(" ", "_"), [])

    def name(self, synset: int) -> str:
        """Sorts as nltk's names do."""
        word = self._first_words.get(synset)
        pos = "v" if self.rooted else "n"
        return f"{word}.{pos}.{self.senses[word].index(synset):02}" if word else "*"

    def ancestors(self, synset: int) -> dict[int, int]:
        """The shortest way up to each ancestor, itself included."""
        if synset not in self._upward:
            found: dict[int, int] = {}
            level, steps = {synset}, 0
            while level:
                found |= dict.fromkeys(level, steps)
                level, steps = {p for s in level for p in self.parents[s]} - found.keys(), steps + 1
            self._upward[synset] = {ROOT: steps} | found if self.rooted else found
        return self._upward[synset]

    def depths(self, synset: int) -> tuple[int, int]:
        """The shortest and the longest way up to a top."""
        if synset not in self._depths:
            self._depths[synset] = 0, 0  # also ends the one loop among WordNet 3.0's verbs
            if above := [self.depths(parent) for parent in self.parents[synset]]:
                self._depths[synset] = 1 + min(a for a, _ in above), 1 + max(b for _, b in above)
        return self._depths[synset]

    def distance(self, synset: int, ancestor: int) -> int:
        """The shortest path to an ancestor, which may go past it and come down again."""
        up = self.ancestors(synset)
        return min(up[node] + steps for node, steps in self.ancestors(ancestor).items())

    def frequencies(self, vocab: Vocab, others: "Taxonomy") -> Counter[int]:
        """How often a corpus mentions each synset or one below it; ROOT has the total.

        A word's count is shared evenly among its noun and verb senses.
        """
        counts: Counter[int] = Counter()
        for term, count in zip(vocab.terms, vocab.counts.tolist()):
            for synset in self.of(term):
                share = count / (len(self.of(term)) + len(others.of(term)))
                for node in self.ancestors(synset).keys() | {ROOT}:
                    counts[node] += share
        return counts


@cache
def load_wordnet(folder: str = "") -> tuple[Taxonomy, Taxonomy]:
    """Nouns and verbs."""
    return Taxonomy(wordnet_folder(folder), "noun"), Taxonomy(wordnet_folder(folder), "verb")


def wordnet_folder(folder: str = "") -> Traversable:
    """The named folder, or else that of nltk's data or of Debian's package."""
    homes = [
        *os.environ.get("NLTK_DATA", "").split(os.pathsep),
        "~/nltk_data",
        "/usr/share/nltk_data",
    ]
    places = [
        Path(home).expanduser() / f"corpora/wordnet{zipped}"
        for home in homes
        for zipped in ("", ".zip")
    ]
    for path in [Path(folder)] if folder else [*places, Path("/usr/share/wordnet")]:
        found: Traversable = zipfile.Path(path, "wordnet/") if zipfile.is_zipfile(path) else path
        if (found / "data.noun").is_file():
            return found
    raise InputError(
        f"WordNet was not found{f' in {folder}' * bool(folder)}: run python -m nltk.downloader "
        "wordnet, or apt install wordnet-base, or name its folder with the option wordnet=FOLDER"
    )


def _lines(file: Traversable) -> list[list[str]]:
    lines = file.read_text("utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]
