"""From resolved mentions and extracted facts to the graph's nodes and edges."""

from dataclasses import replace

import polars as pl

from kg_build.rules import Rules
from kg_build.tables import GraphTables
from kg_build.values import date_column
from newsdata import graph_schema
from newsdata.graph_schema import HAS_OFFICE_AS_OBJECT, RELATION_KEY
from newsdata.ontology import ENTITY_TYPES, LOOSELY_TYPED, RELATION_TYPES
from newsdata.tables import ODD_SPACE, TEXT_FIELDS, or_opening

# How much a mention adds to an entity's salience in its article.
FIELD_WEIGHTS = {"title": 3.0, "abstract": 2.0, "body": 1.0}
LONGEST_QUOTATION = 1_000

SHARED_SENTENCES = "shared_sentences"
"""A build's table with a row for each entity in each sentence that names several entities."""
# A sentence with more entities is a list, such as a line-up. It says little about any one pair,
# and its pairs grow as the square of its length.
MAX_ENTITIES_IN_A_SENTENCE = 15

_PLACE = "article_id", "field", "sentence_start", "sentence_end"


def headings(articles: pl.DataFrame) -> pl.DataFrame:
    """What `article_nodes` needs of each article."""
    columns = or_opening("title"), "url", "published_at", "category", "ingested_at"
    return articles.select(pl.col("id").alias("article_id"), *columns)


def article_nodes(headings: pl.DataFrame, first_logged: pl.DataFrame) -> pl.DataFrame:
    """An undated article is dated by its first log entry, or else by its ingestion."""
    logged = headings.join(first_logged, on="article_id", how="left")
    nodes = logged.select(
        pl.col("article_id").alias("id"),
        "title",
        "url",
        "published_at",
        "category",
        dated_at=pl.coalesce("published_at", "time", "ingested_at"),
    )
    return nodes.match_to_schema(graph_schema.ARTICLES, missing_columns="insert").sort("id")


def mention_edges(mentions: pl.DataFrame) -> pl.DataFrame:
    """One edge for each entity in each article.

    Its salience is the total weight of its mentions, divided by the article's largest total.
    """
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


def facts_between_entities(
    stated: pl.DataFrame, mentions: pl.DataFrame, articles: pl.DataFrame
) -> pl.DataFrame:
    """The facts with the ids of their entities, and with their dates resolved.

    A fact from an entity to itself is dropped. The `object_id` of a HOLDS fact is the
    entity whose office it is, or null, until `standing` finds the office.
    `articles` have `id` and `published_at`.
    """
    facts = stated.join(articles.select("published_at", article_id="id"), on="article_id")
    other = pl.when(HAS_OFFICE_AS_OBJECT).then("of_start").otherwise("object_start")
    for role, start in ("subject", pl.col("subject_start")), ("object", other):
        ends = mentions.select(
            "article_id", "field", "start", pl.col("entity_id").alias(f"{role}_id")
        )
        facts = facts.with_columns(start=start).join(ends, on=ends.columns[:3], how="left")
    subject, target, published = map(pl.col, ("subject_id", "object_id", "published_at"))
    facts = facts.filter(
        subject.is_not_null(), (subject != target).fill_null(HAS_OFFICE_AS_OBJECT)
    ).with_columns(
        since=date_column(pl.col("since_text"), published),
        until=date_column(pl.col("until_text"), published, coming=~pl.col("former")),
    )
    order = "article_id", "field", "subject_start", "object_start", "id"
    facts = facts.select(*graph_schema.FACTS)
    return facts.sort(order).unique("id", keep="first", maintain_order=True)


def with_valid_types(facts: pl.DataFrame, entities: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Drop the facts that an entity's type rules out, such as a company's citizenship.

    Relation extraction saw only one sentence's guess at the type. The entity's type comes from all
    of its mentions. `entities` have `id` and `type`.
    """
    for end in ("subject", "object"):
        ruled_out = []
        for name, relation in RELATION_TYPES.items():
            own = getattr(rules.relations.get(name), end, None) or ()
            if name in LOOSELY_TYPED and name in rules.for_parsing():
                own = own or ENTITY_TYPES
            # `Concept` is also the type of a name that nothing has typed.
            allowed = {*getattr(relation, f"{end}s"), *own, "Concept"}
            ruled_out += [(name, kind) for kind in ENTITY_TYPES if kind not in allowed]
        wrong = pl.DataFrame(ruled_out, schema=["relation", "type"], orient="row")
        types = entities.select(pl.col("id").alias(f"{end}_id"), "type")
        facts = facts.join(types, on=f"{end}_id", how="left", maintain_order="left")
        facts = facts.join(wrong, on=wrong.columns, how="anti", maintain_order="left").drop("type")
    return facts


def with_further_edges(edges: pl.DataFrame, further: pl.DataFrame) -> pl.DataFrame:
    """Add imported or inferred edges. Where an edge exists already, the existing one is kept.

    It gains the dates that it lacks from the other edge, if both agree on whether the relation
    has ended.
    """
    dates = pl.col("since", "until").drop_nulls().first().over(*RELATION_KEY, "former")
    return (
        pl.concat([edges, further])
        .with_columns(dates)
        .unique(RELATION_KEY, keep="first", maintain_order=True)
        .sort(RELATION_KEY)
    )


def shared_sentences(mentions: pl.DataFrame) -> pl.DataFrame:
    """The rows of SHARED_SENTENCES: the first mention of each entity in such a sentence."""
    sentence = ["article_id", "sentence"]
    return (
        mentions.lazy()
        .sort(*sentence, "start")
        .unique([*sentence, "entity_id"], keep="first", maintain_order=True)
        .filter(pl.len().over(sentence).is_between(2, MAX_ENTITIES_IN_A_SENTENCE))
        .select("entity_id", *_PLACE, "start", "text")
        .collect()
    )


def naming_both(table: pl.LazyFrame, first: str, second: str) -> pl.DataFrame:
    """The SHARED_SENTENCES that name both entities, with the `start` and `text` of both names."""
    return (
        table.filter(pl.col("entity_id").is_in([first, second]))
        .group_by(_PLACE)
        .agg("start", "text")
        .filter(pl.col("start").list.len() == 2)
        .collect(engine="streaming")
    )


def pairs(named: pl.LazyFrame, among: pl.DataFrame | None = None) -> pl.DataFrame:
    """The pairs of entities in SHARED_SENTENCES, each with the sentence where they are closest.

    `gap` is their distance in that sentence, in characters. `among` has the only pairs to give.
    """
    pair, sentence = ["source_id", "target_id"], ["article_id", "field", "sentence_start"]
    sources = named.select(*_PLACE, "start", source_id="entity_id")
    targets = named.select(*sentence, other_start="start", target_id="entity_id")
    found = sources.join(targets, on=sentence).filter(pl.col("source_id") < pl.col("target_id"))
    if among is not None:
        found = found.join(among.lazy(), on=pair, how="semi")
    return (
        found.with_columns(gap=(pl.col("start") - pl.col("other_start")).abs())
        .sort("gap", "article_id", pl.col("field").cast(pl.Enum(TEXT_FIELDS)), "sentence_start")
        .group_by(pair)
        .agg(pl.col(*_PLACE, "gap").first(), count=pl.len().cast(pl.Int64))
        .collect()
    )


def quoted(pairs: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """The `pairs` with the text of their `sentence`."""
    found = pairs.join(_sentences(pairs.select(_PLACE).unique(), articles), on=_PLACE)
    return found.select(*graph_schema.CO_OCCURRENCES, "gap")


def co_occurrences(pairs: pl.DataFrame) -> pl.DataFrame:
    """One CO_OCCURS edge for each pair of entities, from the `quoted` pairs of all articles."""
    pair = "source_id", "target_id"
    return (
        pairs.sort(*pair, "gap", "article_id")
        .group_by(pair, maintain_order=True)
        .agg(pl.col("count").sum(), pl.col("article_id", "sentence").first())
    )


def _sentences(places: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """Add the text of the `sentence` at each of these offsets."""
    texts = articles.unpivot(TEXT_FIELDS, index="id", variable_name="field", value_name="text")
    length = (pl.col("sentence_end") - pl.col("sentence_start")).clip(0, LONGEST_QUOTATION)
    quoted = pl.col("text").str.slice("sentence_start", length).str.replace_all(ODD_SPACE, " ")
    found = places.join(texts, left_on=["article_id", "field"], right_on=["id", "field"])
    return found.select(*places.columns, sentence=quoted.str.strip_chars())


def with_analytics_of(old: GraphTables, new: GraphTables) -> GraphTables:
    """Copy the last analytics to the nodes of the new graph that existed then."""
    # A group of articles has the id of its earliest, which may now be gone.
    earliest = pl.col("id").first()
    original = earliest.over(pl.coalesce("duplicate_of", "id"))
    in_group = pl.col("same_news").is_not_null() & (pl.len().over("same_news") > 1)
    articles = (
        old.articles.join(new.articles, on="id", how="semi")
        .sort("dated_at", "id")
        .select(
            "id",
            same_news=pl.when(in_group).then(earliest.over("same_news")),
            duplicate_of=pl.when(original != pl.col("id")).then(original),
        )
    )
    entities = old.entities.select("id", "pagerank", "community")
    return replace(
        new,
        articles=new.articles.update(articles, on="id"),
        entities=new.entities.update(entities, on="id"),
    )
