"""Set-up that some peers need."""

import warnings
from pathlib import Path
from typing import Any

from ble_torch.mining.wordnet import wordnet_folder

_NLTK_NAMES = {"resn": "res"}


def nltk_wordnet(scratch: Path) -> Any:
    """nltk's reader on the WordNet that we use. Debian's lacks only `lexnames`."""
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    for file in wordnet_folder().iterdir():
        if file.is_file():
            (scratch / file.name).write_bytes(file.read_bytes())
    (scratch / "lexnames").write_text("".join(f"{n:02}\tfile{n}\t0\n" for n in range(45)))
    nltk.data.path.append(str(scratch))

    class Reader(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """No mapping to other versions is needed."""

    with warnings.catch_warnings(action="ignore"):
        return Reader(str(scratch), None)


def nltk_similarity(wordnet: Any, a: str, b: str, measure: str, content: Any = None) -> float:
    """The best of nltk's values over two words' noun senses and verb senses."""
    best = 0.0
    for pos in "nv":
        for x in wordnet.lemmas(a, pos):
            for y in wordnet.lemmas(b, pos):
                similarity = getattr(x.synset(), f"{_NLTK_NAMES.get(measure, measure)}_similarity")
                try:
                    best = max(
                        best,
                        similarity(y.synset(), *[content] * (measure in ("resn", "lin", "jcn"))),
                    )
                except ZeroDivisionError:  # LIN, for the top of the tree with itself
                    best = 1.0
    return best
