"""The text of a web page, as a browser shows it."""

_HTML_HIDDEN = ["script", "style", "noscript", "template", "svg", "nav"]
_HTML_BLOCKS = (
    "address,article,aside,blockquote,br,caption,dd,div,dt,figcaption,footer,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,option,p,pre,section,td,th,title"
)
_PARAGRAPH = "\u2029"


def html_text(markup: str, name: str) -> str:
    """A paragraph a line. `name` is what messages call the page."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(_HTML_HIDDEN)
    for node in page.css(_HTML_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    text = page.root.text() if page.root else ""
    return "\n".join(" ".join(paragraph.split()) for paragraph in text.split(_PARAGRAPH))
