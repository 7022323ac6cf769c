"""Entities, paths, events, quotes and stories as wrapped text: sentences do not fit in a table."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from newsdata.ontology import CO_OCCURS, relation_phrase
from newskg.cli.output import OutputFormat, Row, print_wrapped, say, show
from newskg.wording import values_of
from recommend.feed.wording import counted

if TYPE_CHECKING:
    from newskg.graph import EntityProfile
    from newskg.graph_reader import Story

# In a list, an event shows at most this many of its reports.
REPORTS_SHOWN = 4
STORY_COLUMNS = "id", "title", "articles", "first_seen", "last_seen"


def print_profile(profile: "EntityProfile") -> None:
    entity = profile.entity
    details = filter(None, [entity["type"], entity["id"], entity["qid"]])
    say(f"{entity['name']} ({', '.join(details)})")
    if entity["description"]:
        print_wrapped(entity["description"])
    if entity["aliases"]:
        print_wrapped(f"Also called: {', '.join(entity['aliases'])}")
    first, last = entity["first_seen"], entity["last_seen"]
    dates = f", from {first:%Y-%m-%d} to {last:%Y-%m-%d}" if first else ""
    articles = counted(entity["articles"], "article")
    print_wrapped(f"{counted(entity['mentions'], 'mention')} in {articles}{dates}")
    _print_section("What happened", profile.events, print_events)
    _print_section("What they said", profile.quotes, print_quotes)
    _print_section("Offices", profile.offices, print_offices)
    _print_section("Relations", profile.relations, _print_edges)
    if profile.co_occurring:
        say("\nNamed together with")
        print_wrapped(", ".join(row["name"] for row in profile.co_occurring))
    _print_section("Articles", profile.timeline, _print_articles)


def print_paths(hops: Sequence[Row]) -> None:
    for number, path in groupby(hops, key=lambda hop: hop["path"]):
        say("\n" * (number > 1) + f"Path {number}")
        _print_edges(list(path))


def print_events(events: Sequence[Row]) -> None:
    for event in events:
        print_event(event)


def print_event(event: Row, every_report: bool = False) -> None:
    print_wrapped(f"{_event_line(event)} [event {event['id']}]")
    reports = event["reports"] if every_report else _turning_points(event)
    for report in reports:
        # A single report would only repeat the event's own status and values.
        notes = [report["status"], *values_of(report)] if len(reports) > 1 else []
        sources = _source(report), every_report and f"report {report['id']}"
        _print_sentence(f"({', '.join(notes)}) " * bool(notes) + report["sentence"], *sources)
    for acquittal in event["acquittals"]:
        print_wrapped(f"See also this acquittal ({acquittal['status']}):", 4, 6)
        _print_sentence(acquittal["sentence"], _source(acquittal))


def print_quotes(quotes: Sequence[Row]) -> None:
    for quote in quotes:
        speaker = quote["speaker"] or _unnamed(quote["attribution"])
        text = " ".join(quote["text"].split())
        words = f": “{text}”" if quote["direct"] else f" (reported speech): {text}"
        print_wrapped(f"{speaker}{words} [{_source(quote)}, quote {quote['id']}]")


def print_offices(holdings: Sequence[Row]) -> None:
    for row in holdings:
        office = ", ".join(filter(None, [row["office"], row["of"]]))
        notes = ["no longer"] * bool(row["former"]) + values_of(row)
        print_wrapped(_with_notes(f"{row['holder']}: {office}", notes))
        _print_evidence(row)


def print_stories(stories: Sequence[Row]) -> None:
    show(stories, OutputFormat.table, STORY_COLUMNS)


def print_story(story: "Story") -> None:
    say(f"{story.title or 'A story without a title'} [story {story.id}]")
    _print_section("What happened", story.events, print_events)
    _print_section("Articles", story.articles, _print_articles)


def _print_section(
    heading: str, rows: Sequence[Row], print_rows: Callable[[Sequence[Row]], None]
) -> None:
    if rows:
        say(f"\n{heading}")
        print_rows(rows)


def _print_articles(articles: Sequence[Row]) -> None:
    for article in articles:
        date = f"{article['published_at']:%Y-%m-%d}  " if article["published_at"] else ""
        print_wrapped(f"{date}{article['title']} [{article['article_id']}]")


def _print_edges(rows: Sequence[Row]) -> None:
    for row in rows:
        print_wrapped(_event_line(row) if row.get("event_id") else _relation_line(row))
        _print_evidence(row)


def _relation_line(row: Row) -> str:
    verb = relation_phrase(row["relation"], row["predicate"])
    notes = ["no longer"] * bool(row["former"]) + values_of(row)
    if row["origin"] in ("imported", "inferred"):
        notes.append(row["origin"])
    elif row["support"] > 1:
        unit = "sentence" if row["relation"] == CO_OCCURS else "article"
        notes.append(counted(row["support"], unit))
    return _with_notes(f"{row['subject']} {verb} {row['object']}", notes)


def _event_line(event: Row) -> str:
    notes = values_of(event) + [counted(event["support"], "article")] * (event["support"] > 1)
    return _with_notes(f"{event['summary']}: {event['status']}", notes)


def _turning_points(event: Row) -> list[Row]:
    """The event's course: the last report of each status and amount, in order."""
    last = {(report["status"], report["amount"]): report["id"] for report in event["reports"]}
    priced = {status for status, amount in last if amount is not None}
    kept = {id for (status, amount), id in last.items() if amount or status not in priced}
    return [report for report in event["reports"] if report["id"] in kept][-REPORTS_SHOWN:]


def _unnamed(attribution: str | None) -> str:
    return f"Not identified ({attribution})" if attribution else "Not identified"


def _with_notes(text: str, notes: Sequence[str]) -> str:
    return f"{text} ({', '.join(notes)})" if notes else text


def _source(row: Row) -> str:
    date = f", {row['published_at']:%Y-%m-%d}" if row["published_at"] else ""
    return f"{row['article_id']}{date}"


def _print_evidence(row: Row) -> None:
    if row["sentence"]:
        ids = (f"{kind} {row[f'{kind}_id']}" for kind in ("fact", "event") if row.get(f"{kind}_id"))
        _print_sentence(row["sentence"], row["article_id"], *ids)


def _print_sentence(sentence: str, *sources: str | bool | None) -> None:
    print_wrapped(f"> {sentence} [{', '.join(map(str, filter(None, sources)))}]", 4, 6)
