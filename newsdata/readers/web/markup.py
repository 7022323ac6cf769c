"""The text of a piece of HTML, as a feed's item holds it."""

import re

from lxml import etree

UNSEEN = {"script", "style", "figure", "figcaption", "iframe", "noscript", "svg", "video", "audio"}
BLOCKS = set(
    "address article aside blockquote br dd div dl dt footer h1 h2 h3 h4 h5 h6 header hr li ol p "  # noqa: SIM905
    "pre section table tr ul".split()
)
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


def plain(html: str) -> str:
    """Paragraphs with an empty line between them, so that no sentence runs over two."""
    if not (html := clean(html)):
        return ""
    if "<" not in html:
        html = re.sub(r"\n[ \t\r]*\n", "<p>", html)
    # A target builds no tree, so deep nesting loses no text.
    parser = etree.HTMLParser(target=_Paragraphs(), encoding="utf-8", huge_tree=True)
    parser.feed(f"<div>{html}".encode())
    return paragraphs(parser.close())


def paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(one_line, text.split("\n"))))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def clean(text: str) -> str:
    return CONTROL.sub("", text).strip()


class _Paragraphs:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._unseen = 0

    def start(self, tag: str, attributes: object) -> None:
        self._unseen += tag in UNSEEN
        self._pieces.append("\n" if tag in BLOCKS else " " * (tag in ("td", "th")))

    def end(self, tag: str) -> None:
        self._unseen -= tag in UNSEEN
        self._pieces.append("\n" * (tag in BLOCKS))

    def data(self, text: str) -> None:
        if not self._unseen:
            self._pieces.append(text.replace("\n", " "))

    def close(self) -> str:
        return "".join(self._pieces)
