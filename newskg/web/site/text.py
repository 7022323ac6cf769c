"""An article's text as paragraphs, in which the first mention of each entity is a link."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from newsdata.sql.listing import Article

WORDS_A_MINUTE = 230
# Chinese and Japanese put no space around a name, so only other scripts' letters bound one.
LETTER = r"[^\W\u3040-\u9fff]"
# A stop after a word that is too long to be "Mr." or "Inc.", and before a capital.
SENTENCE_END = r'(?:[^\sA-Z.]{3}[.!?]["”]?(?= +["“]?[A-Z])|。)'
FIRST_SENTENCE = re.compile(rf"\s*(.{{1,240}}?(?:{SENTENCE_END}|$))", re.MULTILINE)
WHOLE_SENTENCES = re.compile(f".*{SENTENCE_END}")


class Run(NamedTuple):
    """A stretch of text, and the entity that it names, if it is a link."""

    text: str
    entity_id: str | None = None


@dataclass(frozen=True)
class Text:
    headline: list[Run]
    standfirst: list[list[Run]]
    body: list[list[Run]]
    minutes: int


def typeset(article: "Article", entities: Sequence[Mapping[str, Any]]) -> Text:
    """`entities` have an `id`, and the `names` that the text may call them."""
    headline, body = headline_and_body(article)
    standfirst = paragraphs(own_abstract(article))
    # A title is marked up only where there is no other text to carry the links.
    plain = [[Run(headline)]] if article.title and (body or standfirst) else []
    texts = [headline, *standfirst, *paragraphs(body)]
    first, *rest = plain + linked(texts[len(plain) :], entities)
    return Text(
        headline=first if headline else [],
        standfirst=rest[: len(standfirst)],
        body=rest[len(standfirst) :],
        minutes=round(len(body.split()) / WORDS_A_MINUTE),
    )


def headline_and_body(article: "Article") -> tuple[str, str]:
    """Where there is no title, a short first sentence leaves the body to stand in for it."""
    body = article.body or ""
    if not article.title and (opening := FIRST_SENTENCE.match(body)):
        return opening[1].strip(), body[opening.end() :].strip()
    return article.title or "", body


def own_abstract(article: "Article") -> str:
    """The abstract, unless it is only the body's opening, as it often is in a feed."""
    abstract = article.abstract or ""
    start = abstract.rstrip(".…[] \n").split()
    body = (article.body or "")[: 2 * len(abstract)].split()
    return "" if " ".join(body).startswith(" ".join(start)) else abstract


def paragraphs(text: str) -> list[str]:
    """Split at empty lines or, in a text that has none, at every line."""
    parts = re.split(r"\n\s*\n", text.strip())
    return list(filter(None, map(str.strip, parts if len(parts) > 1 else text.splitlines())))


def shortened(text: str, length: int) -> str:
    """Cut after a sentence, or else a word, or else anywhere: whichever leaves enough."""
    text = " ".join(text[: 2 * length].split())
    if len(text) <= length:
        return text
    if (sentences := WHOLE_SENTENCES.match(text[:length])) and sentences.end() > length / 3:
        return sentences[0]
    words = text[:length].rpartition(" ")[0]
    return (words if len(words) > length / 2 else text[:length]).rstrip(",.;:") + "…"


def linked(texts: Iterable[str], entities: Iterable[Mapping[str, Any]]) -> list[list[Run]]:
    """Each text as runs. A name that two of the entities bear links to neither."""
    bearers = defaultdict(set)
    for entity in entities:
        for name in filter(None, entity["names"]):
            bearers[name].add(entity["id"])
    if not bearers:
        return [[Run(text)] for text in texts]
    longest_first = "|".join(map(re.escape, sorted(bearers, key=len, reverse=True)))
    names = re.compile(f"(?<!{LETTER})(?:{longest_first})(?!{LETTER})")
    done: set[str] = set()
    result = []
    for text in texts:
        runs, position = [], 0
        for found in names.finditer(text):
            ids = bearers[found[0]]
            if len(ids) == 1 and not ids <= done:
                done |= ids
                runs += [Run(text[position : found.start()]), Run(found[0], *ids)]
                position = found.end()
        result.append([*runs, Run(text[position:])])
    return result
