"""Profiles, paths and feeds for people. Their sentences are too long for a table's cells."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from newsdata.ontology import CO_OCCURS, relation_phrase
from newskg.cli.output import Row, say, width
from recommend.feed.wording import counted

if TYPE_CHECKING:
    from newskg.graph import Profile
    from recommend.feed import Recommendation

WIDEST = 110


def profile(about: "Profile") -> None:
    entity = about.entity
    details = filter(None, [entity["type"], entity["id"], entity["qid"]])
    say(f"{entity['name']} ({', '.join(details)})")
    if entity["description"]:
        _line(entity["description"])
    if entity["aliases"]:
        _line(f"Also called: {', '.join(entity['aliases'])}")
    first, last = entity["first_seen"], entity["last_seen"]
    dates = f", from {first:%Y-%m-%d} to {last:%Y-%m-%d}" if first else ""
    articles = counted(entity["articles"], "article")
    _line(f"{counted(entity['mentions'], 'mention')} in {articles}{dates}")
    if about.relations:
        say("\nRelations")
        for relation in about.relations:
            _edge(relation)
    if about.co_occurring:
        say("\nNamed together with")
        _line(", ".join(row["name"] for row in about.co_occurring))
    if about.timeline:
        say("\nArticles")
        for article in about.timeline:
            date = f"{article['published_at']:%Y-%m-%d}  " if article["published_at"] else ""
            _line(f"{date}{article['title']} [{article['article_id']}]")


def paths(hops: Sequence[Row]) -> None:
    for number, path in groupby(hops, key=lambda hop: hop["path"]):
        say("\n" * (number > 1) + f"Path {number}")
        for hop in path:
            _edge(hop)


def feed(items: Sequence["Recommendation"]) -> None:
    for rank, item in enumerate(items, 1):
        _line(f"{rank:>2}. {item.title} [{item.article_id}, score {item.score:.3g}]", 0, 4)
        _line(f"Why: {item.why}", 4, 9)


def _edge(row: Row) -> None:
    verb = relation_phrase(row["relation"], row["predicate"])
    notes = ["no longer"] if row["former"] else []
    if row["origin"] in ("imported", "inferred"):
        notes.append(row["origin"])
    elif row["support"] > 1:
        notes.append(
            counted(row["support"], "sentence" if row["relation"] == CO_OCCURS else "article")
        )
    _line(f"{row['subject']} {verb} {row['object']}" + f" ({', '.join(notes)})" * bool(notes))
    if row["sentence"]:
        sources = [row.get("article_id"), row["fact_id"] and f"fact {row['fact_id']}"]
        _line(f"> {row['sentence']} [{', '.join(filter(None, sources))}]", 4, 6)


def _line(text: str, indent: int = 2, hanging: int = 4) -> None:
    wrapper = textwrap.TextWrapper(min(width(), WIDEST), break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = " " * indent, " " * hanging
    say(wrapper.fill(text))
