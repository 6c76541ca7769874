"""What every reader yields: concepts, each with its terms by language."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ble_torch.text.tags import language_code

Langs = tuple[str, str]
# Terms by key. A key is a language tag, or one of these two where the file names no language.
Concept = Mapping[str, Sequence[str]]
SOURCE, TARGET = UNNAMED = "<source>", "<target>"
UNKNOWN = "und"


class Termbase(NamedTuple):
    """A file, or one sheet of a workbook."""

    labels: dict[str, str]  # for each key, in the file's order, how to name it to the user
    concepts: Iterable[Concept]
    ordered: bool = True  # whether its first two languages are the main ones, as in a table
    ranking: bool = False  # where only the rows that a reviewer accepted have a target

    @classmethod
    def of(cls, concepts: Sequence[Concept], ordered: bool = True) -> "Termbase":
        """From concepts whose keys are all language tags."""
        return cls({tag: tag for concept in concepts for tag in concept}, concepts, ordered)

    @property
    def tags(self) -> list[str]:
        return [key for key in self.labels if key not in UNNAMED]

    def sides(self) -> list[list[str]]:
        """The keys in the file's order, with those of one language together."""
        groups: dict[str, list[str]] = {}
        for key in self.labels:
            groups.setdefault(key if key in UNNAMED else language_code(key) or key, []).append(key)
        return list(groups.values()) if len(groups) > 1 else [[key] for key in self.labels]

    def keys_for(self, langs: Langs | None) -> tuple[list[str], list[str]]:
        """The keys of the source terms and of the target terms; none for a missing language."""
        if langs and self.tags:
            source, target = (_closest(self.tags, lang) for lang in langs)
            # Beside a column titled "English", one titled "Term" is the other language.
            unnamed = [key for key in self.labels if key in UNNAMED][:1]
            if source != target:
                return source or unnamed, target or unnamed
            if not source:
                return [], []
        source, target, *_ = *self.sides(), [], []
        return source, target


def _closest(tags: list[str], wanted: str) -> list[str]:
    """All the tags of a language for `en`; for `en-US`, those that come closest to it."""
    import langcodes

    found = [tag for tag in tags if language_code(tag) == language_code(wanted)]
    if len(found) < 2 or wanted.isalpha():
        return found
    distances = {tag: langcodes.tag_distance(wanted, tag) for tag in found}
    return [tag for tag in found if distances[tag] == min(distances.values())]
