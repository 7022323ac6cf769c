"""From aligned mentions and stated facts to the graph's nodes and edges."""

import polars as pl

from kg_build import tables
from newsdata.tables import or_opening

# How much a mention adds to an entity's salience in its article.
FIELD_WEIGHTS = {"title": 3.0, "abstract": 2.0, "body": 1.0}
# A sentence with more entities is a list, such as a line-up. It says little about any one pair,
# and its pairs grow as the square of its length.
MOST_ENTITIES_IN_A_SENTENCE = 15

EDGE = ["subject_id", "relation", "predicate", "object_id"]


def article_nodes(articles: pl.DataFrame, first_logged: pl.DataFrame) -> pl.DataFrame:
    logged = articles.join(first_logged, left_on="id", right_on="article_id", how="left")
    nodes = logged.select(
        "id",
        or_opening("title"),
        "url",
        "published_at",
        "category",
        dated_at=pl.coalesce("published_at", "time", "ingested_at"),
    )
    return nodes.match_to_schema(tables.ARTICLES, missing_columns="insert").sort("id")


def mention_edges(mentions: pl.DataFrame) -> pl.DataFrame:
    """An entity's salience is its mentions' weight, as a share of the article's heaviest."""
    # News puts what matters first, so an early sentence counts up to half as much again.
    weight = pl.col("field").replace_strict(FIELD_WEIGHTS, return_dtype=pl.Float64) * (
        1 + 0.5 / (1 + pl.col("sentence"))
    )
    edges = mentions.group_by("article_id", "entity_id").agg(
        count=pl.len().cast(pl.Int64),
        salience=weight.sort().sum(),
        names=pl.col("name").unique().sort(),
    )
    share = pl.col("salience") / pl.col("salience").max().over("article_id")
    return edges.with_columns(share.round(3)).sort("article_id", "entity_id")


def facts_between_entities(stated: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """Facts with their entities. One whose two ends are the same entity says nothing."""
    facts = stated
    for role in ("subject", "object"):
        ends = mentions.select(
            "article_id",
            "field",
            pl.col("start").alias(f"{role}_start"),
            pl.col("entity_id").alias(f"{role}_id"),
        )
        facts = facts.join(ends, on=["article_id", "field", f"{role}_start"])
    facts = facts.filter(pl.col("subject_id") != pl.col("object_id")).select(*tables.FACTS)
    order = "article_id", "field", "subject_start", "object_start", "id"
    return facts.sort(order).unique("id", keep="first", maintain_order=True)


def relation_edges(facts: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """One edge for all the facts that say the same.

    Its confidence is that of its best fact: a rule that misreads a phrase misreads it every time,
    so repeats are not independent evidence. The latest articles decide whether it has ended.
    """
    dates = articles.select("published_at", "dated_at", article_id="id")
    latest = pl.col("dated_at") == pl.col("dated_at").max()
    edges = (
        facts.join(dates, on="article_id")
        .group_by(EDGE)
        .agg(
            confidence=pl.col("confidence").max(),
            support=pl.col("article_id").n_unique().cast(pl.Int64),
            first_seen=pl.col("published_at").min(),
            last_seen=pl.col("published_at").max(),
            former=pl.col("former").filter(latest).mean() >= 0.5,
        )
    )
    return edges.with_columns(origin=pl.lit("extracted")).select(*tables.RELATIONS).sort(EDGE)


def with_further_edges(edges: pl.DataFrame, further: pl.DataFrame) -> pl.DataFrame:
    """Add the edges that are not there yet. One that the news states keeps its evidence."""
    return pl.concat([edges, further]).unique(EDGE, keep="first", maintain_order=True).sort(EDGE)


def co_occurrences(mentions: pl.DataFrame) -> pl.DataFrame:
    sentence = ["article_id", "sentence"]
    named = (
        mentions.lazy()
        .select(*sentence, source_id="entity_id")
        .unique()
        .filter(pl.len().over(sentence).is_between(2, MOST_ENTITIES_IN_A_SENTENCE))
    )
    pairs = named.join(named.rename({"source_id": "target_id"}), on=sentence)
    return (
        pairs.filter(pl.col("source_id") < pl.col("target_id"))
        .group_by("source_id", "target_id")
        .agg(count=pl.len().cast(pl.Int64))
        .sort("source_id", "target_id")
        .collect()
    )
