"""Topics, which are entities and categories, as the pages search, group and offer them."""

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


def group_by_kind(things: Iterable[tuple[str, T]]) -> list[tuple[str, list[T]]]:
    """Group (kind, item) pairs under each kind's heading, in the order of HEADINGS."""
    groups: dict[str, list[T]] = {kind: [] for kind in HEADINGS}
    for kind, thing in things:
        groups[kind].append(thing)
    return [(HEADINGS[kind], members) for kind, members in groups.items() if members]


def choices(ticked: Sequence[str], matches: list["Topic"]) -> list[tuple[str, list["Topic"]]]:
    """The topics page's groups: search matches, then the usual and ticked topics, once each."""
    rest = {t.id: t for t in [*live_feed().topics(OFFERED), *live_feed().named_topics(ticked)]}
    matched = {topic.id for topic in matches}
    groups = group_by_kind(
        (topic.kind, topic) for topic in rest.values() if topic.id not in matched
    )
    return [("Found", matches), *groups] if matches else groups


def in_the_news() -> list["Topic"]:
    return [topic for topic in live_feed().topics(IN_THE_NEWS) if topic.kind != "Category"]


def search(text: str) -> list["Topic"]:
    """The entities with a name like `text`.

    Empty if the graph is missing or down, since the site must work without it.
    """
    try:
        workspace().graph.require_public()
        rows = workspace().graph.search(text, limit=NAMES_FOUND)
    except NewskgError:
        return []
    # A name that only one article uses is often a mistake of entity recognition.
    reliable = [row for row in rows if row["articles"] > 1 or row["name"].lower() == text.lower()]
    return live_feed().named_topics([row["id"] for row in reliable or rows])


def match_name(text: str) -> tuple[list["Topic"], "Topic | None"]:
    """The topics that a typed name may mean, and the only one with exactly that name, if any."""
    matches = list(dict.fromkeys([*live_feed().named_topics([text]), *search(text)]))
    exact = [topic for topic in matches if fold(topic.name) == fold(text)]
    return matches, exact[0] if len(exact) == 1 else None


def entities_of(article_id: str) -> list[Mapping[str, Any]]:
    """The entities that an article mentions. Empty if the graph is missing or down."""
    try:
        workspace().graph.require_public()
        rows = workspace().graph.of_article(article_id)
    except NewskgError:
        return []
    return [{**row, "name": display_name(row["name"])} for row in rows]


def story_of(article_id: str) -> Mapping[str, Any] | None:
    """The story that an article shares with others. None if the graph is missing or down."""
    try:
        workspace().graph.require_public()
        rows = workspace().graph.stories(article=article_id)
    except NewskgError:
        return None
    return next((row for row in rows if row["articles"] > 1), None)
