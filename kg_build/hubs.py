"""Working out the hubs' shortcuts, which `cypher.hubs` describes, from the tables of the last load.

All hubs are done in one pass over a few columns. Each order here is that of the shipped query of
the same name, and `tests/cypher/test_hubs.py` checks that the answers are equal.
"""

from typing import Any

import numpy as np
import polars as pl

from cypher import GraphStore, hubs
from cypher.hubs import WHOLE_GRAPH, HubShortcuts, Shortcuts
from cypher.loading import describing
from kg_build.table_changes import Tables, loaded_tables
from newsdata import progress
from newsdata.graph_schema import HAS_OFFICE_AS_OBJECT
from newsdata.ontology import OPEN_RELATION

# Only so many of the largest entities are precomputed, because every build does it again.
MOST_HUBS = 200


def precompute_hubs(store: GraphStore) -> None:
    """Save the shortcuts that the last load does not have yet."""
    least = store.settings.hub_articles
    with store.write_lock():
        state = store.state()
        if not state.finished or state.counts.get("articles", 0) < least:
            return
        manifest = describing(store.manifest_folder, state.writer)
        if not (loaded := manifest and loaded_tables(manifest)):
            return
        tables, notes = loaded
        entities = tables["entities"].select("id").collect()
        entities = entities.with_columns(notes["entities"]["articles"]).with_row_index("number")
        saved = HubShortcuts(store.manifest_folder, state)
        if not saved.has(WHOLE_GRAPH):
            saved.save(WHOLE_GRAPH, _whole_graph(tables))
        large = entities.filter(pl.col("articles") >= least).top_k(MOST_HUBS, by=["articles", "id"])
        if missing := [hub for hub in large["id"] if not saved.has(hub)]:
            with progress.task("Precomputing the largest entities"):
                for hub, shortcuts in _shortcuts(tables, entities, missing).items():
                    saved.save(hub, shortcuts)


def _whole_graph(tables: Tables) -> Shortcuts:
    events = tables["events"].select("id", "date", "support", hub=pl.lit(WHOLE_GRAPH)).collect()
    sizes = tables["articles"].group_by(id="story").agg(size=pl.len().cast(pl.Int64))
    stories = tables["stories"].select("id", hub=pl.lit(WHOLE_GRAPH)).join(sizes, on="id").collect()
    first = {
        "events": _first_events(tables, _dates(tables), events),
        "stories": _first(stories, "Story:" + pl.col("id"), -pl.col("size"), "id"),
    }
    return {query: {"first": rows.get(WHOLE_GRAPH, [])} for query, rows in first.items()}


def _dates(tables: Tables) -> pl.DataFrame:
    return tables["articles"].select("dated_at", "published_at", article_id="id").collect()


def _shortcuts(tables: Tables, entities: pl.DataFrame, ids: list[str]) -> dict[str, Shortcuts]:
    articles, parties = _dates(tables), ["actor_id", "target_id", "place_id"]
    events = _of_hubs(tables["events"], ids, parties, "id", "date", "support").unique(["hub", "id"])
    mentions = _of_hubs(tables["mentions"], ids, ["entity_id"], "article_id", "count", "salience")
    mentions = mentions.join(articles, on="article_id")
    quotes = _of_hubs(tables["quotes"], ids, ["speaker_id"], "id", "article_id", "start")
    quotes = quotes.join(articles, on="article_id")
    dated, article = pl.col("dated_at").to_physical(), pl.col("article_id")
    ties = _ties(tables, entities, articles, ids)
    tie = pl.struct("sentences", "articles", key="Entity:" + pl.col("id"))
    first = {
        "timeline": _first(mentions, "Article:" + article, -dated, -pl.col("salience"), article),
        "quotes": _first(quotes, "Quote:" + pl.col("id"), -dated, article, "start", "id"),
        "events": _first_events(tables, articles, events),
        "co_occurring": _first(ties, tie, -pl.col("npmi"), -pl.col("sentences"), "id"),
    }
    found: dict[str, Shortcuts] = {
        hub: {query: {"first": rows.get(hub, [])} for query, rows in first.items()} for hub in ids
    }
    for profile in _profiles(tables, mentions, ids).iter_rows(named=True):
        shortcuts = found[profile.pop("hub")]
        shortcuts["co_occurring"] |= {"own": profile.pop("own"), "total": len(articles)}
        shortcuts["profile"] = profile
    for relations in _relations(tables, ids).iter_rows(named=True):
        found[relations.pop("hub")]["relations"] = relations
    return found


def _of_hubs(table: pl.LazyFrame, ids: list[str], ends: list[str], *columns: str) -> pl.DataFrame:
    """A row for each time that a hub is in one of the columns `ends`, with its id in `hub`."""
    parts = (table.filter(pl.col(end).is_in(ids)).select(*columns, hub=end) for end in ends)
    return pl.concat(part.collect(engine="streaming") for part in parts)


def _first(rows: pl.DataFrame, value: pl.Expr, *order: pl.Expr | str) -> dict[str, list[Any]]:
    """For each hub, a value from each of its first rows."""
    return {
        hub: own.lazy().sort(order).head(hubs.SAVED_ROWS).select(value).collect()[:, 0].to_list()
        for (hub,), own in rows.group_by("hub")
    }


def _profiles(tables: Tables, mentions: pl.DataFrame, ids: list[str]) -> pl.DataFrame:
    facts = tables["facts"].with_columns(object_id=pl.when(~HAS_OFFICE_AS_OBJECT).then("object_id"))
    stated = _of_hubs(facts, ids, ["subject_id", "object_id"]).group_by("hub").len("facts")
    totals = mentions.group_by("hub").agg(
        own=pl.len(),
        mentions=pl.col("count").sum(),
        first_seen=pl.col("published_at").min(),
        last_seen=pl.col("published_at").max(),
    )
    return totals.join(stated, on="hub", how="left").with_columns(pl.col("facts").fill_null(0))


def _relations(tables: Tables, ids: list[str]) -> pl.DataFrame:
    """The types and the number of each hub's relations, and the least support of the first ones."""
    # A relation of a hub with itself is one row of the result.
    other = pl.when(pl.col("object_id") != pl.col("subject_id")).then("object_id")
    relations = tables["relations"].with_columns(pl.col("support").fill_null(0), object_id=other)
    rows = _of_hubs(relations, ids, ["subject_id", "object_id"], "relation", "support")
    order = pl.col("relation") == OPEN_RELATION, -pl.col("support")
    first = pl.col("support").sort_by(order).head(hubs.SAVED_ROWS)
    types = pl.col("relation").unique().sort()
    return rows.group_by("hub").agg(types=types, least_support=first.min(), size=pl.len())


def _first_events(
    tables: Tables, articles: pl.DataFrame, events: pl.DataFrame
) -> dict[str, list[Any]]:
    reports = tables["reports"].select("article_id", id="event_id")
    reported = (
        reports.filter(pl.col("id").is_in(events["id"].implode()))
        .join(articles.lazy(), on="article_id")
        .group_by("id")
        .agg(pl.col("dated_at").max(), second=pl.col("published_at").max().dt.epoch("s"))
        .collect(engine="streaming")
    )
    last_report = pl.col("dated_at").dt.to_string("%Y%m%d").cast(pl.Int64)
    digits = (pl.col("date").str.replace_all("-", "") + "9999").str.head(8)
    last = pl.coalesce(digits.cast(pl.Int64, strict=False), last_report)
    day = pl.when(pl.col("second").is_null()).then(last_report).otherwise(last)
    order = -day, -pl.col("second").fill_null(0), -pl.col("support"), -last, "id"
    return _first(events.join(reported, on="id"), "NewsEvent:" + pl.col("id"), *order)


def _ties(
    tables: Tables, entities: pl.DataFrame, articles: pl.DataFrame, ids: list[str]
) -> pl.DataFrame:
    """For each hub and each entity `id` in a sentence with it: `sentences`, `articles`, `npmi`."""
    from scipy import sparse

    numbered = articles.select("article_id").with_row_index("row").lazy()
    cells = (
        tables["mentions"]
        .join(numbered, on="article_id")
        .join(entities.lazy().select("number", entity_id="id"), on="entity_id")
        .select("row", "number")
        .collect(engine="streaming")
    )
    places = cells["row"].to_numpy(), cells["number"].to_numpy()
    shape = len(articles), len(entities)
    named = sparse.csr_array((np.ones(len(cells), np.int32), places), shape=shape)
    own = entities.filter(pl.col("id").is_in(ids)).select("number", hub="id", own="articles")
    # [hubs, entities]: how many articles name both.
    shared = (named[:, own["number"].to_numpy()].T @ named).tocsr()
    shared.sort_indices()

    pairs = tables["co_occurrences"].rename({"count": "sentences"})
    ties = pl.concat(
        _of_hubs(pairs.rename({other: "id"}), ids, [end], "id", "sentences")
        for end, other in (("source_id", "target_id"), ("target_id", "source_id"))
    )
    ties = ties.join(own.drop("number").with_row_index("row"), on="hub").join(entities, on="id")
    counts = shared[ties["row"].to_numpy(), ties["number"].to_numpy()] if len(ties) else []
    ties = ties.rename({"articles": "other"}).with_columns(
        articles=pl.Series(counts, dtype=pl.Int64)
    )
    both, total = pl.col("articles"), float(len(articles))
    npmi = (both * total / (pl.col("own") * pl.col("other"))).log() / (total / both).log()
    return ties.filter(both > 0, pl.col("sentences") > 0).with_columns(
        npmi=pl.when(both == total).then(1.0).otherwise(npmi.round(3, "half_away_from_zero"))
    )
