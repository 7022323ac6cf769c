"""Plain text from HTML, character references, WordPress's shortcodes and Markdown."""

import re
from html import unescape
from html.entities import html5

import polars as pl
from lxml import etree

from newsdata.tables import MAX_ARTICLE_CHARACTERS
from newsdata.text import words

INVISIBLE = words("script style figure figcaption iframe noscript svg video audio")
BLOCKS = words(
    "address article aside blockquote br dd div dl dt footer h1 h2 h3 h4 h5 h6 header hr li ol p "
    "pre section table tr ul"
)
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")

# Plain text has angle brackets too: `a <b and c> d`, `<ada@example.org>`, the ticker `<A>`. So HTML
# is detected by what only HTML has: an end tag, an attribute, a comment or a line break.
HTML = re.compile(
    r"</[A-Za-z][A-Za-z0-9:-]{0,30}>|<!--|<!\[CDATA\[|<(?:p|li|hr|br|BR) ?/?>"
    r"|<[A-Za-z][A-Za-z0-9:-]{0,30}\s+[A-Za-z-]{2,30}=[^\s=]"
)
NO_TAG = re.compile(r"<(?![A-Za-z][A-Za-z0-9:-]*+[\s/>]|[/!?])")
CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
HAS_PARAGRAPHS = re.compile(r"(?i)<(?:p|br)[\s/>]")
# A line break after a heading or a sentence, and not one that only wraps a long line.
LINE_END = re.compile(r"(?<=[>.!?:\"”])[ \t\r]*\n(?![a-z])")
EMPTY_LINE = re.compile(r"\n[ \t\r]*\n")
ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")

# WordPress's shortcodes for pictures and players. What they enclose is a caption or an address.
MEDIA = "caption|wp_caption|gallery|embed|audio|video|playlist|youtube|vimeo|tweet|vc_raw_html"
CODE_NAME = r"[a-z][a-z0-9_-]{0,40}"
# A shortcode has an end tag, a setting or a URL. An editor's brackets, such as [sic], have none.
SHORTCODE = re.compile(
    rf"\[(?:/{CODE_NAME}\]|{CODE_NAME}(?: /\]|[ =]https?://| [^\[\]\n=]*[a-z]=[^\s=])"
    r"|[a-z]+_[a-z0-9_]+\])"
    rf"|(?m:^\[(?:{MEDIA})(?: [0-9]+)?\]\r?$)"
)
BRACKETS = re.compile(rf"\[/?({CODE_NAME})(?:[ =][^\[\]]*)?\]")
ENCLOSED_MEDIA = re.compile(rf"(?s)\[({MEDIA})\b[^\[\]]*\](?:(?!\[(?:{MEDIA})\b).)*?\[/\1\]")
# A link, a heading or bold words.
MARKDOWN = re.compile(
    r"\]\((?:https?://|/)[^\s()\]]+\)|(?m:^#{2,4} [^\s#])|(?m:^| )\*\*[^\s*][^*\n]*[^\s*]\*\*"
)
ANY_MARKUP = "|".join(kind.pattern for kind in (HTML, ENTITY, SHORTCODE, MARKDOWN))


def without_markup(texts: pl.Series) -> pl.Series:
    """Each text without its markup. A text that has no markup stays exactly as it is."""
    if (marked := texts.str.contains(ANY_MARKUP).arg_true()).is_empty():
        return texts
    cleaned = [_without_markup(text) or None for text in texts.gather(marked)]
    return texts.clone().scatter(marked, pl.Series(cleaned, dtype=pl.String))


def plain(html: str) -> str:
    """HTML as plain text. An empty line separates paragraphs, so that no sentence spans two."""
    if not (html := CONTROL.sub("", html).strip()):
        return ""
    # A parser with a target builds no tree, so deep nesting loses no text.
    parser = etree.HTMLParser(target=_Paragraphs(), encoding="utf-8", huge_tree=True)
    parser.feed(f"<div>{html}".encode())
    return paragraphs(parser.close())


def paragraphs(text: str) -> str:
    """Each line that is not empty as a paragraph, with an empty line between paragraphs."""
    return "\n\n".join(filter(None, map(one_line, text.split("\n"))))


def one_line(text: str) -> str:
    return " ".join(CONTROL.sub("", text).split())


def _without_markup(text: str) -> str:
    # Some exports escape their HTML once more, or twice.
    for _ in range(2):
        if not HTML.search(text):
            text = ENTITY.sub(_character, text)
    if SHORTCODE.search(text):
        text = EMPTY_LINE.sub("\n\n", _without_shortcodes(text)).strip()
    # Markdown's parser is slow, and a text past the limit is refused anyway.
    within_limit = len(text) <= MAX_ARTICLE_CHARACTERS
    if within_limit and MARKDOWN.search(text) and not HAS_PARAGRAPHS.search(text):
        from markdown_it import MarkdownIt

        text = MarkdownIt().render(text)
    if not HTML.search(text):
        return text if text.strip() else ""
    html = NO_TAG.sub("&lt;", CDATA.sub("", text))
    # WordPress's classic editor stores line breaks, and adds the tags when it shows a post.
    if not HAS_PARAGRAPHS.search(html):
        html = LINE_END.sub("<br>", html)
    return plain(html)


def _character(entity: re.Match[str]) -> str:
    """Decode a known reference only. `unescape` alone would turn `&notes;` into `¬es;`."""
    if entity[0][1] != "#" and entity[0][1:] not in html5:
        return entity[0]
    return CONTROL.sub("", unescape(entity[0]))


def _without_shortcodes(text: str) -> str:
    text = ENCLOSED_MEDIA.sub("\n\n", text)
    paired = set(re.findall(rf"\[/({CODE_NAME})\]", text))

    def replacement(code: re.Match[str]) -> str:
        is_code = code[1] in paired or SHORTCODE.match(text, code.start())
        # Two adjacent shortcodes often end one column or box and start the next.
        return "\n\n" * text.startswith("[", code.end()) if is_code else code[0]

    return BRACKETS.sub(replacement, text)


class _Paragraphs:
    """A target for lxml's parser. It collects the visible text, with a line for each block."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._invisible_depth = 0
        self._in_paragraph = False

    def start(self, tag: str, attributes: object) -> None:
        self._invisible_depth += tag in INVISIBLE
        self._in_paragraph |= tag == "p"
        self._pieces.append("\n" if tag in BLOCKS else " " * (tag in ("td", "th")))

    def end(self, tag: str) -> None:
        self._invisible_depth -= tag in INVISIBLE
        self._in_paragraph &= tag != "p"
        self._pieces.append("\n" * (tag in BLOCKS))

    def data(self, text: str) -> None:
        if not self._invisible_depth:
            # Outside <p>, an empty line is all that divides two paragraphs.
            parts = [text] if self._in_paragraph else EMPTY_LINE.split(text)
            self._pieces.append("\n".join(part.replace("\n", " ") for part in parts))

    def close(self) -> str:
        return "".join(self._pieces)
