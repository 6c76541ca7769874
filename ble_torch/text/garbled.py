"""Notices text that was decoded wrongly, from the look of its words."""

import re

from ble_torch.messages import InputError

# What other encodings' letters become in a wrong one. No language spells like this.
_MISSHAPEN = re.compile(
    r"[a-z][À-ÖØ-ÞŠŽŒŸ](?![A-Z])"  # a capital inside a word: arenÕt
    r"|[a-z][¡-¬¯±-³¶¸-¿‰†‡ƒˆ˜‚„\x80-\x9f](?=[a-z])"  # a sign inside a word: by³o
    r"|[a-z][Α-я](?=[a-z])|[Α-я](?=[a-z]{3})"  # a Greek or Cyrillic letter in it: йolienne
    r"|[À-ÿ]{5}"  # a word of nothing but accents: âåòåð
)
_UNUSED_IN_1252 = re.compile("[Žžƒ‰ˆ‡]")  # where Mac Roman has its commonest accents
# UTF-8 that some program read as Windows-1252, and saved again: Ã©olienne, itâ€™s.
_ENCODED_TWICE = re.compile("[ÃÐÑâ][\x80-¿€]")
# From how many such places, and what share of the characters beyond ASCII, a text is garbled.
FEWEST, MISSHAPEN_SHARE, ENCODED_TWICE_SHARE = 3, 0.1, 0.25
READ = 1 << 17  # bytes that are looked at


def reads_as_1252(sample: bytes) -> bool:
    """Whether nothing looks amiss when a file's start is read as Windows-1252."""
    text = sample[:READ].decode("cp1252", errors="replace")
    return not (_MISSHAPEN.search(text) or _UNUSED_IN_1252.search(text))


def check_decoded(sample: bytes, encoding: str, name: str) -> None:
    """Refuse a file whose start reads as nonsense in the encoding that was found for it."""
    text = sample[:READ].decode(encoding, errors="ignore")
    if encoding.startswith("utf"):
        pattern, share, cause = _ENCODED_TWICE, ENCODED_TWICE_SHARE, "it was saved garbled"
    else:
        _check_not_utf8(sample, name)
        pattern, share, cause = _MISSHAPEN, MISSHAPEN_SHARE, "its encoding is mixed or unusual"
    places = [match.start() for match in pattern.finditer(text)]
    if len(places) >= max(FEWEST, share * _beyond_ascii(text)):
        words = " ".join(text[max(0, places[0] - 10) : places[0] + 10].split())
        raise InputError(
            f"{name}, line {_line(text, places[0])}: reads as '{words}', so {cause}; "
            "save the original as UTF-8"
        )


def _check_not_utf8(sample: bytes, name: str) -> None:
    """One stray byte makes UTF-8 pass for a legacy encoding, which garbles all its accents."""
    text = sample.decode(errors="replace")
    stray = text.count("\ufffd")
    # A word or two in an East Asian encoding can be half valid by chance.
    if stray and _beyond_ascii(text) - stray >= 2 * stray - 1:
        line = _line(text, text.index("\ufffd"))
        raise InputError(
            f"{name}, line {line}: a character is not in UTF-8, unlike the rest; retype it"
        )


def _line(text: str, place: int) -> int:
    return len(re.findall("\r\n?|\n", text[:place])) + 1


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", errors="ignore"))
