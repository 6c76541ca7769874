"""The text of a web page, as a browser shows it."""

import re
from collections import Counter

from ble_torch.messages import InputError
from ble_torch.text.inline import LOWER, RAISE, running_text

MAX_DEPTH = 5_000  # elements inside each other; a parser's time grows with its square

_HIDDEN = (
    "script,style,noscript,template,svg,nav,iframe,noembed,noframes,textarea,datalist,rt,rp,rtc,"
    "annotation,annotation-xml,del,span[hidden],span[style*='display:none'],"
    "span[style*='display: none'],[role=doc-noteref],[role=doc-backlink],[role=doc-pagebreak],"
    "[epub\\:type=noteref],[epub\\:type=pagebreak],.MsoFootnoteReference,.MsoEndnoteReference,"
    ".footnote-backref"
)
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,center,dd,details,dialog,div,dl,dt,"
    "fieldset,figcaption,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,label,legend,li,main,menu,"
    "ol,option,p,pre,section,select,summary,table,td,th,title,ul,[role=button],[role=tab]"
)
_APART = "img,input,math,object,video,audio,output,meter,progress"
_RAISED = "sup,[style*='vertical-align:super'],[style*='vertical-align: super']"
_PARAGRAPH = "\u2029"

_VOID = "area base br col embed hr img input link meta param source track wbr".split()
_END_IMPLIED = frozenset("p li dd dt td th tr thead tbody tfoot option optgroup rt rp rb".split())
_LEFT_OPEN = frozenset("a b i u em strong font span small nobr".split())
_NAME = rf"(?!(?:{'|'.join(_VOID)})\b)([a-z][\w:-]*+)"
_TAG = re.compile(rf"<(/?){_NAME}", re.IGNORECASE)
_SELF_CLOSED = re.compile(rf"<{_NAME}[^<>]*+(?<=/)>", re.IGNORECASE)


def html_text(markup: str, name: str) -> str:
    """A paragraph a line. `name` is what messages call the page."""
    from selectolax.lexbor import LexborHTMLParser

    # To an HTML parser, XHTML's <script/> opens a script that runs to the end of the page.
    markup = _SELF_CLOSED.sub(r"\g<0></\1>", markup)
    _check_depth(markup, name)
    page = LexborHTMLParser(markup)
    for node in page.css("a + a"):  # a menu, whose links only a style sheet sets apart
        if node.prev and node.prev.attributes.get("href") not in (None, node.attrs.get("href")):
            node.insert_before(" ")
    for selector, before, after in (
        (_BLOCKS, _PARAGRAPH, _PARAGRAPH),
        (_APART, " ", " "),
        (_RAISED, RAISE, LOWER),
    ):
        for node in page.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    for node in page.css(_HIDDEN):
        node.decompose(recursive=False)
    paragraphs = (page.root.text() if page.root else "").split(_PARAGRAPH)
    return running_text("\n".join(filter(None, (" ".join(text.split()) for text in paragraphs))))


def _check_depth(markup: str, name: str) -> None:
    """Follows the tags roughly, since a parser cannot be stopped once it has begun."""
    if markup.count("<") <= MAX_DEPTH:
        return
    stack: list[str] = []
    opened: Counter[str] = Counter()
    for closes, tag in _TAG.findall(markup.lower()):
        if tag in _END_IMPLIED:
            while stack and stack[-1] in _LEFT_OPEN:
                opened[stack.pop()] -= 1
        elif not closes:
            stack.append(tag)
            opened[tag] += 1
            if len(stack) > MAX_DEPTH:
                raise too_deep(name)
        else:
            still_open = opened[tag] - 1
            while opened[tag] > still_open >= 0:
                opened[stack.pop()] -= 1


def too_deep(name: str) -> InputError:
    return InputError(f"{name}: markup is nested deeper than the limit of {MAX_DEPTH:,}")
