"""Glossaries for translation tools: the pairs of a ranking that can be relied on."""

import csv
import io

from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.formats import tbx
from ble_torch.formats.rankings import one_line
from ble_torch.messages import InputError, log
from ble_torch.termbases.tables import as_text

FORMATS = ("tbx", "omegat", "deepl")
MIN_CONFIDENCE = 0.8


def glossary(ranking: Ranking, kind: str, min_confidence: float, comma: bool) -> str:
    """The text of a glossary. DeepL takes tabs between the terms, or CSV if `comma`."""
    pairs = _reliable(ranking, min_confidence)
    entries = [(one_line(source), one_line(found.target), _note(found)) for source, found in pairs]
    if kind == "tbx":
        return tbx.document(entries, (ranking.analysers[0].lang, ranking.analysers[1].lang))
    if kind == "deepl":  # one target for each source, the best
        firsts: dict[str, str] = {}
        for source, target, _ in entries:
            firsts.setdefault(source, target)
        if comma:
            csv.writer(text := io.StringIO()).writerows(
                map(as_text, pair) for pair in firsts.items()
            )
            return text.getvalue()
        return "".join(f"{source}\t{target}\n" for source, target in firsts.items())
    return "".join("\t".join(entry) + "\n" for entry in entries)


def _reliable(ranking: Ranking, min_confidence: float) -> list[tuple[str, Candidate]]:
    """What a reviewer accepted; or else each term's best, if it is confident and not refused."""
    marked = [(term, c) for term, found in ranking.items() for c in found if c.accepted]
    if marked:
        log.info(f"the glossary has the {len(marked):,} pairs that were accepted")
        return marked
    firsts = [
        (term, found[0]) for term, found in ranking.items() if found and found[0].accepted is None
    ]
    sure = [(term, c) for term, c in firsts if (c.confidence or 0) >= min_confidence]
    if not sure:
        raise InputError(
            f"no pair is accepted or has a confidence of {min_confidence}; review the ranking "
            "as .xlsx, or lower --min-confidence (0 for a method that gives no confidence)"
        )
    log.info(f"the glossary has {len(sure):,} of {len(ranking):,} terms, the confident ones")
    return sure


def _note(candidate: Candidate) -> str:
    if candidate.confidence is None:
        return f"score {candidate.score:.4g}"
    return f"confidence {candidate.confidence:.2f}"
