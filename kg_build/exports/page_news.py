"""The interactive page's events, offices, quotes and stories.

Anyone may be given the page. So what could harm a person is shown only as the article's sentence.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from kg_build.tables import GraphTables
from newsdata.ontology import DAMAGING, DAMAGING_EVENT_KINDS

EVENTS_PER_ENTITY = 20
SENTENCES_PER_EVENT = 3
QUOTES_PER_ENTITY = 10
MAX_STORIES = 200
ARTICLES_PER_STORY = 30
# An open relation or a user's own with one of these verbs words a charge, a penalty or an attack.
DAMAGING_VERBS = r"""(?x) \b( abduct | abuse | accuse | arrest | assault | attack | ban | bomb
    | charge | convict | detain | fine | imprison | indict | investigate | jail | kidnap | kill
    | murder | prosecute | punish | rape | sentence | shoot | stab | suspect | suspend
    )( s | d | [bnp]?ed )?\b"""

Row = Mapping[str, Any]
Cite = Callable[[str], int]
"""Gives an article's position in the page's list."""


def news_rows(graph: GraphTables, position: dict[str, int], cite: Cite) -> dict[str, list[Any]]:
    """What `assets/data.js` reads, for the entities that have a `position` in the page."""
    return {
        "offices": list(_offices(graph, position, cite)),
        "events": list(_events(graph, position, cite)),
        "quotes": list(_quotes(graph, position, cite)),
        "stories": list(_stories(graph, cite)),
    }


def careful_relations(graph: GraphTables) -> pl.DataFrame:
    """The relations, with `unworded` set on those that may be shown only as their sentences.

    Such a relation is left out if it has no sentence.
    """
    of_a_person = _names_a_person(graph, "subject_id", "object_id")
    words = pl.coalesce("predicate", "relation").str.to_lowercase().str.replace_all("_", " ")
    unworded = pl.col("relation").is_in(DAMAGING) | (
        of_a_person & words.str.contains(DAMAGING_VERBS)
    )
    relations = graph.relations.with_columns(unworded=unworded)
    return relations.filter(~pl.col("unworded") | (pl.col("evidence").list.len() > 0))


def details_of(row: Row) -> list[str]:
    """Short notes on a relation or a holding: its role, its share and its dates."""
    share = row.get("share")
    dates = (f"{word} {row[word]}" for word in ("since", "until") if row[word])
    return list(filter(None, [row.get("role"), share and f"{share:g}%", *dates]))


def _names_a_person(graph: GraphTables, *columns: str) -> pl.Expr:
    # `Concept` is also the type of a name that nothing has typed.
    people = graph.entities.filter(pl.col("type").is_in(["Person", "Concept"]))["id"].implode()
    return pl.any_horizontal(pl.col(columns).is_in(people)).fill_null(False)


def _offices(graph: GraphTables, position: dict[str, int], cite: Cite) -> Iterator[list[Any]]:
    held = graph.holdings.join(graph.offices, left_on="office_id", right_on="id").join(
        graph.facts.select("sentence", "article_id", fact="id"), on="fact"
    )
    for row in held.sort("former", "name", "office_id", "person_id").iter_rows(named=True):
        if row["person_id"] in position:
            holder, body = position[row["person_id"]], position.get(row["entity_id"])
            evidence = [[row["sentence"], cite(row["article_id"])]]
            yield [holder, row["name"], body, row["former"], details_of(row), evidence]


def _events(graph: GraphTables, position: dict[str, int], cite: Cite) -> Iterator[list[Any]]:
    """Each entity's best reported events, the latest first."""
    events = _with_evidence(graph)
    parties = events.unpivot(["actor_id", "target_id"], index=["id", "support"]).drop_nulls("value")
    chosen = parties.sort("support", "id", descending=[True, False]).group_by("value")
    chosen_ids = chosen.head(EVENTS_PER_ENTITY)["id"].implode()
    acquittals = events.filter(kind="acquittal", status="happened").drop_nulls("target_id")
    acquittals = (
        acquittals.sort("id").group_by("target_id").agg(acquittals=pl.col("evidence").list.first())
    )
    is_damaging = pl.col("kind").is_in(DAMAGING_EVENT_KINDS)
    rows = (
        events.filter(pl.col("id").is_in(chosen_ids))
        .join(acquittals, on="target_id", how="left")
        .with_columns(unworded=is_damaging & _names_a_person(graph, "actor_id", "target_id"))
        .sort("published_at", "support", "id", descending=True, nulls_last=True)
    )
    for row in rows.iter_rows(named=True):
        ends = dict.fromkeys((row["actor_id"], row["target_id"]))
        if parties_shown := [position[end] for end in ends if end in position]:
            cleared = row["acquittals"] if row["kind"] in ("charge", "penalty") else None
            # Above a bare sentence, "happened" could be read as confirming what it alleges.
            is_plain = row["unworded"] and row["status"] == "happened"
            status = "reported" if is_plain else row["status"]
            yield [
                parties_shown,
                None if row["unworded"] else row["kind"].replace("_", " "),
                status,
                [] if row["unworded"] else _event_details(row),
                *(
                    [[each["sentence"], cite(each["article_id"])] for each in evidence or ()]
                    for evidence in (row["evidence"], cleared)
                ),
            ]


def _with_evidence(graph: GraphTables) -> pl.DataFrame:
    """The events, each with its best sentences and the time of its latest report."""
    dates = graph.articles.select("published_at", article_id="id")
    evidence = (
        graph.reports.join(graph.events.select(event_id="id", final="status"), on="event_id")
        .join(dates, on="article_id")
        .sort(pl.col("status") != pl.col("final"), -pl.col("confidence"), "id")
        .group_by(id="event_id")
        .agg(
            pl.col("published_at").max(),
            evidence=pl.struct("sentence", "article_id").head(SENTENCES_PER_EVENT),
        )
    )
    return graph.events.join(evidence, on="id")


def _event_details(event: Row) -> list[str]:
    amount = event["amount"] and f"{event['amount']:,.0f} {event['currency'] or ''}".strip()
    return list(filter(None, [event["detail"], amount, event["date"]]))


def _quotes(graph: GraphTables, position: dict[str, int], cite: Cite) -> Iterator[list[Any]]:
    """Each speaker's latest quotes, direct speech first."""
    speakers = graph.entities.select("type", speaker_id="id")
    quotes = (
        graph.quotes.join(graph.articles.select("published_at", article_id="id"), on="article_id")
        .join(speakers, on="speaker_id")
        .sort("direct", "published_at", "id", descending=True, nulls_last=True)
        .filter(pl.int_range(pl.len()).over("speaker_id") < QUOTES_PER_ENTITY)
    )
    for row in quotes.iter_rows(named=True):
        if row["speaker_id"] in position:
            words = None if row["type"] == "Person" else row["speaker"]
            speaker = position[row["speaker_id"]]
            yield [speaker, row["text"], row["direct"], words, cite(row["article_id"])]


def _stories(graph: GraphTables, cite: Cite) -> Iterator[list[Any]]:
    """The largest stories, each with its first articles."""
    members = graph.articles.sort("dated_at", "id").group_by("story").agg(articles="id")
    stories = graph.stories.join(members, left_on="id", right_on="story")
    largest = stories.sort(pl.col("articles").list.len(), "id", descending=True).head(MAX_STORIES)
    for title, articles in largest.select("title", "articles").iter_rows():
        yield [title, len(articles), [cite(each) for each in articles[:ARTICLES_PER_STORY]]]
