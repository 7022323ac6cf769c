"""The graph's entities and the articles' categories, as the pages group and offer them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from newsdata.errors import NewskgError
from newsdata.text import fold
from newskg.web.runtime import live_feed, workspace
from recommend.feed.wording import display_name

if TYPE_CHECKING:
    from newskg.live import Topic

HEADINGS = {
    "Category": "Sections",
    "Person": "People",
    "Organization": "Organizations",
    "Place": "Places",
    "Group": "Groups",
    "Event": "Events",
    "Work": "Works",
    "Product": "Products",
    "Concept": "Subjects",
}
OFFERED = 48
IN_THE_NEWS = 18
NAMES_FOUND = 12

T = TypeVar("T")


def grouped(things: Iterable[tuple[str, T]]) -> list[tuple[str, list[T]]]:
    """Pairs of a kind and a thing, as a list under each kind's heading."""
    groups: dict[str, list[T]] = {kind: [] for kind in HEADINGS}
    for kind, thing in things:
        groups[kind].append(thing)
    return [(HEADINGS[kind], members) for kind, members in groups.items() if members]


def on_offer(ticked: Sequence[str], matches: list["Topic"]) -> list[tuple[str, list["Topic"]]]:
    """What a search found, then the usual topics and any others that are ticked, once each."""
    rest = {t.id: t for t in [*live_feed().topics(OFFERED), *live_feed().named_topics(ticked)]}
    matched = {topic.id for topic in matches}
    groups = grouped((topic.kind, topic) for topic in rest.values() if topic.id not in matched)
    return [("Found", matches), *groups] if matches else groups


def in_the_news() -> list["Topic"]:
    return [topic for topic in live_feed().topics(IN_THE_NEWS) if topic.kind != "Category"]


def found(text: str) -> list["Topic"]:
    """Articles can be read before there is a graph, and while it is out of reach."""
    try:
        workspace().graph.require_public()
        rows = workspace().graph.search(text, limit=NAMES_FOUND)
    except NewskgError:
        return []
    # A name that only one article uses is often a slip of the parser's.
    sound = [row for row in rows if row["articles"] > 1 or row["name"].lower() == text.lower()]
    return live_feed().named_topics([row["id"] for row in sound or rows])


def matching(text: str) -> tuple[list["Topic"], "Topic | None"]:
    """The sections and entities that a typed name may mean, and the one with exactly that name."""
    matches = list(dict.fromkeys([*live_feed().named_topics([text]), *found(text)]))
    exact = [topic for topic in matches if fold(topic.name) == fold(text)]
    return matches, exact[0] if len(exact) == 1 else None


def named_in(article_id: str) -> list[Mapping[str, Any]]:
    try:
        workspace().graph.require_public()
        rows = workspace().graph.of_article(article_id)
    except NewskgError:
        return []
    return [{**row, "name": display_name(row["name"])} for row in rows]
