"""The tables that a build passes from step to step, as polars schemas."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

import polars as pl

from newsdata.tables import TIME

# `start` and `end` count characters in the stored `field`; `sentence` counts through the article.
# `qid` and `label` are the publisher's annotation. Extraction adds the columns that alignment
# needs, which `kg_build.mentions` defines.
MENTIONS = pl.Schema(
    {
        "article_id": pl.String(),
        "field": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "text": pl.String(),
        "type": pl.String(),
        "sentence": pl.Int32(),
        "qid": pl.String(),
        "label": pl.String(),
    }
)

# Subject and object are mentions in the same `field`. `predicate` is set for open relations only.
# `id` depends on the article's id and on what is stated, so it survives rebuilds.
STATED = pl.Schema(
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
    }
)

# A group of mentions, and the subject of a knowledge base that it names.
LINKS = pl.Schema(
    {
        "group": pl.String(),
        "iri": pl.String(),
        "qid": pl.String(),
        "label": pl.String(),
        "description": pl.String(),
    }
)

# The graph itself. Analytics fill `story`, `duplicate_of`, `pagerank` and `community`.
# `dated_at` is never null: it is `published_at`, or the first logged time, or when it was ingested.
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

FACTS = pl.Schema({**STATED, "subject_id": pl.String(), "object_id": pl.String()})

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
    }
)

# `count` sentences name both entities, and `sentence` is one of them. Each pair stands once, with
# `source_id` < `target_id`.
CO_OCCURRENCES = pl.Schema(
    {
        "source_id": pl.String(),
        "target_id": pl.String(),
        "count": pl.Int64(),
        "article_id": pl.String(),
        "sentence": pl.String(),
    }
)


@dataclass(frozen=True)
class GraphTables:
    """Everything that a store should hold."""

    articles: pl.DataFrame = field(default_factory=ARTICLES.to_frame)
    entities: pl.DataFrame = field(default_factory=ENTITIES.to_frame)
    mentions: pl.DataFrame = field(default_factory=MENTION_EDGES.to_frame)
    facts: pl.DataFrame = field(default_factory=FACTS.to_frame)
    relations: pl.DataFrame = field(default_factory=RELATIONS.to_frame)
    co_occurrences: pl.DataFrame = field(default_factory=CO_OCCURRENCES.to_frame)

    def write(self, folder: Path) -> None:
        for table in fields(self):
            getattr(self, table.name).write_parquet(table_path(folder, table.name))

    @classmethod
    def read(cls, folder: Path, names: Iterable[str] = ()) -> "GraphTables":
        """All the tables, or only these."""
        names = names or [table.name for table in fields(cls)]
        return cls(**{n: pl.read_parquet(table_path(folder, n), glob=False) for n in names})


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"
