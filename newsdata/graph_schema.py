"""The knowledge graph's schema: its tables, and the nodes and edges that they become in a store.

`newsdata.ontology` has the types of entities and of relations.
"""

from typing import NamedTuple

import polars as pl

from newsdata.ontology import CO_OCCURS, HOLDS
from newsdata.tables import TIME

# `build --analytics` fills `same_news` and `duplicate_of` here, and `pagerank` and `community` in
# ENTITIES. `dated_at` is never null: it is `published_at`, or else the first time at which the
# article was logged, or else the time of ingestion.
ARTICLES = pl.Schema(
    {
        "id": pl.String(),
        "title": pl.String(),
        "url": pl.String(),
        "published_at": TIME,
        "dated_at": TIME,
        "category": pl.String(),
        "story": pl.String(),
        "duplicate_of": pl.String(),
        "same_news": pl.String(),
    }
)

# `aliases` are the other names, sorted. `iri` is the entity's address in a knowledge base.
ENTITIES = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "type": pl.String(),
        "aliases": pl.List(pl.String),
        "qid": pl.String(),
        "iri": pl.String(),
        "description": pl.String(),
        "pagerank": pl.Float64(),
        "community": pl.Int64(),
    }
)

# `names` are the spellings that the article uses, sorted. `salience` is from 0 to 1.
MENTION_EDGES = pl.Schema(
    {
        "article_id": pl.String(),
        "entity_id": pl.String(),
        "count": pl.Int64(),
        "salience": pl.Float64(),
        "names": pl.List(pl.String),
    }
)

# Subject and object are mentions in the same `field`. `predicate` is set for open relations only.
# `id` depends on the article's id and on what is stated, so it survives rebuilds.
# `role` is the subject's post in the sentence's words. `office` is that post, if it has one holder
# at a time. `share` is in percent. `since` and `until` are ISO text, as exact as the article is.
# The object of a HOLDS fact is an office, and its offsets are those of the post's words.
FACTS = pl.Schema(
    {
        "id": pl.String(),
        "article_id": pl.String(),
        "field": pl.String(),
        "relation": pl.String(),
        "predicate": pl.String(),
        "subject_start": pl.Int32(),
        "subject_end": pl.Int32(),
        "object_start": pl.Int32(),
        "object_end": pl.Int32(),
        "sentence": pl.String(),
        "confidence": pl.Float64(),
        "former": pl.Boolean(),
        "subject_id": pl.String(),
        "object_id": pl.String(),
        "role": pl.String(),
        "office": pl.String(),
        "share": pl.Float64(),
        "since": pl.String(),
        "until": pl.String(),
    }
)

RELATION_KEY = ["subject_id", "relation", "predicate", "object_id"]

# One row for each RELATION_KEY. `support` counts articles; `origin` is
# `extracted`, `imported` or `inferred`; `former` says that the relation has ended.
RELATIONS = pl.Schema(
    {
        "subject_id": pl.String(),
        "relation": pl.String(),
        "predicate": pl.String(),
        "object_id": pl.String(),
        "confidence": pl.Float64(),
        "support": pl.Int64(),
        "first_seen": TIME,
        "last_seen": TIME,
        "former": pl.Boolean(),
        "origin": pl.String(),
        "since": pl.String(),
        "until": pl.String(),
        "role": pl.String(),
        "share": pl.Float64(),
    }
)

# `count` is the number of sentences that name both entities, and `sentence` is one of them. Each
# pair has one row, with `source_id` < `target_id`.
CO_OCCURRENCES = pl.Schema(
    {
        "source_id": pl.String(),
        "target_id": pl.String(),
        "count": pl.Int64(),
        "article_id": pl.String(),
        "sentence": pl.String(),
    }
)

# A post that has one holder at a time. `entity_id` is whose post it is, or null if that is unknown.
OFFICES = pl.Schema({"id": pl.String(), "name": pl.String(), "entity_id": pl.String()})

# One row for each person and office. `fact` is the id of the best fact that states it.
HOLDINGS = pl.Schema(
    {
        "person_id": pl.String(),
        "office_id": pl.String(),
        "former": pl.Boolean(),
        "since": pl.String(),
        "until": pl.String(),
        "fact": pl.String(),
    }
)

# One row for all reports of one happening, with the status of the latest. `date` is ISO text, as
# exact as the article is. `currency` is an ISO 4217 code. `support` counts articles.
EVENTS = pl.Schema(
    {
        "id": pl.String(),
        "kind": pl.String(),
        "status": pl.String(),
        "date": pl.String(),
        "amount": pl.Float64(),
        "currency": pl.String(),
        "detail": pl.String(),
        "support": pl.Int64(),
        "actor_id": pl.String(),
        "target_id": pl.String(),
        "place_id": pl.String(),
    }
)

# One row for each time that an article reports an event. A party's offsets are those of its name in
# `field`. `share` is in percent.
REPORTS = pl.Schema(
    {
        "id": pl.String(),
        "article_id": pl.String(),
        "field": pl.String(),
        "event_id": pl.String(),
        "kind": pl.String(),
        "status": pl.String(),
        "actor_id": pl.String(),
        "actor_start": pl.Int32(),
        "actor_end": pl.Int32(),
        "target_id": pl.String(),
        "target_start": pl.Int32(),
        "target_end": pl.Int32(),
        "amount": pl.Float64(),
        "currency": pl.String(),
        "date": pl.String(),
        "detail": pl.String(),
        "sentence": pl.String(),
        "confidence": pl.Float64(),
        "place_id": pl.String(),
        "share": pl.Float64(),
        "sentence_start": pl.Int32(),
    }
)

# `speaker` and its offsets are the words that the sentence uses, even "she". `about` has the ids of
# the entities that the quote names.
QUOTES = pl.Schema(
    {
        "id": pl.String(),
        "article_id": pl.String(),
        "field": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "text": pl.String(),
        "direct": pl.Boolean(),
        "speaker_id": pl.String(),
        "speaker_start": pl.Int32(),
        "speaker_end": pl.Int32(),
        "speaker": pl.String(),
        "about": pl.List(pl.String),
    }
)

# A story's articles have its id in `story`.
STORIES = pl.Schema(
    {"id": pl.String(), "title": pl.String(), "first_seen": TIME, "last_seen": TIME}
)

# Whether a fact's object is an office. A user's own relation may be named HOLDS too.
HAS_OFFICE_AS_OBJECT = (pl.col("relation") == HOLDS) & pl.col("office").is_not_null()


class NodeType(NamedTuple):
    """How a table's rows become nodes."""

    table: str
    properties: tuple[str, ...]


# Categories and entities are not listed, because their properties are computed while loading.
NODE_TYPES = {
    "Article": NodeType("articles", tuple(name for name in ARTICLES if name != "category")),
    "Fact": NodeType(
        "facts",
        (
            *("id", "relation", "predicate", "sentence", "confidence", "former"),
            *("role", "share", "since", "until"),
        ),
    ),
    "NewsEvent": NodeType("events", tuple(name for name in EVENTS if not name.endswith("_id"))),
    "Quote": NodeType("quotes", ("id", "text", "direct", "speaker", "start")),
    "Office": NodeType("offices", ("id", "name")),
    "Story": NodeType("stories", tuple(STORIES)),
}
# An entity has its type as a second label.
NODE_LABELS = ("Article", "Category", "Entity", "Fact", "NewsEvent", "Quote", "Office", "Story")


class EdgeType(NamedTuple):
    """How a table's rows become edges. Each end is a node label and the column with its id.

    A row with a null end gives no edge, and one with a list gives an edge for each id.
    """

    name: str
    table: str
    source: tuple[str, str]
    target: tuple[str, str]
    properties: tuple[str, ...] = ()
    where: pl.Expr | None = None


_ARTICLE, _FACT = ("Article", "article_id"), ("Fact", "id")
_EVENT, _QUOTE = ("NewsEvent", "id"), ("Quote", "id")
SUBJECT, OBJECT = ("Entity", "subject_id"), ("Entity", "object_id")

# The fixed edge types. Each relation is one more edge type, from an entity to an entity.
STRUCTURAL_EDGES = (
    EdgeType("IN_CATEGORY", "articles", ("Article", "id"), ("Category", "category")),
    EdgeType(
        "MENTIONS", "mentions", _ARTICLE, ("Entity", "entity_id"), ("count", "salience", "names")
    ),
    EdgeType("STATES", "facts", _ARTICLE, _FACT),
    EdgeType("SUBJECT", "facts", _FACT, SUBJECT),
    EdgeType("OBJECT", "facts", _FACT, OBJECT, where=~HAS_OFFICE_AS_OBJECT),
    EdgeType("OBJECT", "facts", _FACT, ("Office", "object_id"), where=HAS_OFFICE_AS_OBJECT),
    EdgeType(
        CO_OCCURS,
        "co_occurrences",
        ("Entity", "source_id"),
        ("Entity", "target_id"),
        ("count", "article_id", "sentence"),
    ),
    EdgeType(
        "REPORTS",
        "reports",
        _ARTICLE,
        ("NewsEvent", "event_id"),
        ("id", "sentence", "status", "confidence", "date", "amount", "currency", "share", "detail"),
    ),
    EdgeType("ACTOR", "events", _EVENT, ("Entity", "actor_id")),
    EdgeType("TARGET", "events", _EVENT, ("Entity", "target_id")),
    EdgeType("PLACE", "events", _EVENT, ("Entity", "place_id")),
    EdgeType("QUOTES", "quotes", _ARTICLE, _QUOTE),
    EdgeType("SPEAKER", "quotes", _QUOTE, ("Entity", "speaker_id")),
    EdgeType("ABOUT", "quotes", _QUOTE, ("Entity", "about")),
    EdgeType(
        HOLDS,
        "holdings",
        ("Entity", "person_id"),
        ("Office", "office_id"),
        ("former", "since", "until", "fact"),
    ),
    EdgeType("OF", "offices", ("Office", "id"), ("Entity", "entity_id")),
    EdgeType("PART_OF", "articles", ("Article", "id"), ("Story", "story")),
)
# No relation may have these names. It may have another fixed type's name, such as PART_OF: the
# labels of the ends tell the two kinds of edge apart.
RESERVED_EDGES = ("IN_CATEGORY", "MENTIONS", "STATES", "SUBJECT", "OBJECT", CO_OCCURS)


def select(schema: pl.Schema, *columns: str) -> pl.Schema:
    return pl.Schema({name: schema[name] for name in columns})
