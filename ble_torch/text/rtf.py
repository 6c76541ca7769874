"""The text of an RTF file, by the same rules as for a Word document."""

import re
from dataclasses import dataclass, replace

from ble_torch.messages import InputError
from ble_torch.text.html import MAX_DEPTH, too_deep
from ble_torch.text.inline import CLOSE_ASIDE, OPEN_ASIDE, raised, running_text

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)"
    rb"|(?P<symbol>\\.|[{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")
_CHARACTERS = {
    **dict.fromkeys(("par", "line", "cell", "nestcell", "row", "sect", "\\\n", "\\\r"), "\n"),
    **dict.fromkeys(("tab", "page", "column", "emspace", "enspace", "\\~"), " "),
    **dict(zip("lquote rquote ldblquote rdblquote endash emdash bullet \\_".split(), "‘’“”–—•-")),
}
_NOT_TEXT = frozenset(
    "\\* fonttbl colortbl stylesheet info pict objdata fldinst listtext pntext nonshppict shprslt "
    "sp xe tc header headerl headerr headerf footer footerl footerr footerf".split()
)
_ASIDES = ("footnote", "shptxt")
_CHARSETS = {
    77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250",
}  # fmt: skip


@dataclass
class _Group:
    """What a pair of braces hands down to those inside it."""

    font: int = 0
    fallback: int = 1  # bytes after each Unicode character that spell it for old programs
    not_text: bool = False
    hidden: bool = False
    superscript: bool = False
    closing: str = ""


def rtf_text(data: bytes, name: str) -> str:
    """A paragraph a line."""
    groups, pieces = [_Group()], []
    encodings: dict[int, str] = {}
    encoding, at, skip = "cp1252", 0, 0
    while token := _TOKEN.search(data, at):
        at, group = token.end(), groups[-1]
        word = (token["word"] or token["symbol"] or b"").decode("latin-1")
        number = int(token["number"] or 1)
        text = _CHARACTERS.get(word, "")
        if token["text"] and not group.not_text:
            raw = _ESCAPE.sub(_unescape, token["text"])
            try:
                text = raw[skip:].decode(encodings.get(group.font, encoding), "replace")
            except LookupError:
                raise InputError(f"{name}: unknown code page {encoding}") from None
            skip = max(0, skip - len(raw))
        elif word == "{":
            groups.append(replace(group, closing=""))
            if len(groups) > MAX_DEPTH:
                raise too_deep(name)
        elif word == "}" and len(groups) > 1:
            pieces.append(groups.pop().closing)
            skip = 0
        elif word in _NOT_TEXT:
            group.not_text = True
        elif word in _ASIDES and not group.hidden:
            pieces.append(OPEN_ASIDE)
            group.closing, group.not_text, group.superscript = CLOSE_ASIDE, False, False
        elif word == "u":
            text, skip = chr(number % 0x10000), group.fallback
        elif word == "uc":
            group.fallback = number
        elif word in ("f", "deff"):
            group.font = number
        elif word == "fcharset" and number in _CHARSETS:
            encodings[group.font] = _CHARSETS[number]
        elif word in ("ansicpg", "mac"):
            encoding = "mac_roman" if word == "mac" or number == 10000 else f"cp{number or 1252}"
        elif word in ("v", "deleted"):
            group.hidden = bool(number)
        elif word in ("super", "sub", "nosupersub"):
            group.superscript = word == "super"
        elif word == "plain":
            group.hidden = group.superscript = False
        elif word == "bin":
            at += max(0, number)
        if text and not (group.not_text or group.hidden):
            pieces.append(raised(text) if group.superscript and text != "\n" else text)
    if len(groups) > 1 or not data.lstrip().startswith(b"{\\rtf"):
        raise InputError(f"{name}: cut short, or not an RTF file")
    # A character past U+FFFF is written as its two UTF-16 halves.
    return running_text(
        "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    )


def _unescape(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[1], 16)]) if match[1] else match[2] or b""
