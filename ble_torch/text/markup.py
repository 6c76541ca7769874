"""The text of lightly marked files: Markdown, subtitles and mail."""

import re
from html import unescape

from ble_torch.messages import InputError
from ble_torch.text.html import html_text
from ble_torch.text.wrapping import unwrap

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n\w[\w-]* ?[:=].*?\n\1\n", re.DOTALL)
_CUE = re.compile(r"\d --> \d.*\n((?:.*\S.*\n)*)")
_CUE_STYLE = re.compile(r"<rt>.*?</rt>|<[^<>\n]*>|\{\\[^{}\n]*\}")


def markdown_text(text: str, name: str) -> str:
    import cmarkgfm

    # "Unsafe" keeps the HTML that is written in the file, and so its text.
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    page = cmarkgfm.markdown_to_html_with_extensions(
        _FRONT_MATTER.sub("", text), options, ["table"]
    )
    return html_text(page, name)


def subtitle_text(text: str, name: str) -> str:
    """SubRip and WebVTT. A sentence runs on from one cue to the next."""
    cues = [" ".join(cue.split()) for cue in _CUE.findall(text + "\n")]
    if text.strip() not in ("", "WEBVTT") and not cues:
        raise InputError(f"{name}: holds no subtitles; --format txt reads it as plain text")
    return re.sub(r"(?<=[.!?。！？]) ", "\n", unescape(_CUE_STYLE.sub("", " ".join(cues))))


def mail_text(data: bytes, name: str) -> str:
    """The body of a message, or the page in a web archive (MHTML)."""
    from email import message_from_bytes, policy

    try:
        body = message_from_bytes(data, policy=policy.default).get_body(("html", "plain"))
        if body is None:
            return ""
        content = body.get_payload(decode=True)
        assert isinstance(content, bytes)
        text = content.decode(body.get_content_charset("utf-8")).replace("\r\n", "\n")
    except (LookupError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name}: cannot be read as mail ({error})") from None
    return html_text(text, name) if body.get_content_subtype() == "html" else unwrap(text)
