"""Tables of mentions written out by hand, and builds of them, with no spaCy."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from kg_build.memo import Memo
from kg_build.mentions.rows import EXTRA_COLUMNS
from kg_build.partitioned_table import PartitionedTable
from kg_build.resolution.cluster_table import cluster_rows, with_turns
from kg_build.resolution.cross_document import GROUP_COLUMNS, group_clusters
from kg_build.resolution.descriptions import (
    description_rows,
    namesakes_to_describe,
    with_descriptions,
)
from kg_build.resolution.entities import (
    first_cluster_rows,
    make_entities,
    name_rows,
    with_entities,
    with_group_names,
    with_groups,
)
from kg_build.resolution.within_document import cluster_mentions
from kg_build.tables import LINKS, MENTIONS
from newsdata.catalogue import Catalogue
from newsdata.decisions import list_decisions

TYPES = {"p": "Person", "o": "Organization", "l": "Place", "g": "Group", "t": "Organization"}
UNDATED = pl.DataFrame(schema={"id": pl.String, "published_at": pl.Datetime})
Articles = Mapping[str, Sequence[str]]
"""By id, each article's mentions: `Ada Quill/p`, or with a title, `Quill/p/mrs`.

Attributes may follow: `Tom Reed/p|role=goalkeeper|age=34`. The type `t` is a team."""


class Resolved(NamedTuple):
    mentions: pl.DataFrame
    entities: pl.DataFrame


def mentions_of(articles: Articles) -> pl.DataFrame:
    rows = []
    for article_id, written in articles.items():
        for index, mention in enumerate(written):
            mention, *pairs = mention.split("|")
            name, kind, *title = mention.split("/")
            attributes = dict(pair.split("=") for pair in pairs)
            rows.append(
                {name: False for name, dtype in EXTRA_COLUMNS.items() if dtype == pl.Boolean}
                | {"article_id": article_id, "field": "body", "sentence": index, "language": "en"}
                | {"start": 100 * index, "end": 100 * index + len(name), "type": TYPES[kind]}
                | {"text": name, "name": name}
                | ({"title": title[0]} if title else {})
                | ({"fine_type": "team", "probability": 1.0} if kind == "t" else {})
                | {"plays": f"{attributes.get('affiliation')}/t" in written}
                | {key: int(value) if key == "age" else value for key, value in attributes.items()}
            )
    return pl.DataFrame(rows, schema={**MENTIONS, **EXTRA_COLUMNS})


def build(
    catalogue: Catalogue,
    articles: Articles,
    qids: Mapping[str, str] | None = None,
    rejected: Sequence[tuple[str, str]] = (),
) -> Resolved:
    """`qids` stand for a knowledge base: the qid of each group's name. There are two parts.

    `rejected` has the article and the subject of each rejected fact.
    """
    grouped = group_mentions(mentions_of(articles))
    links = [
        {
            "group": group,
            "iri": f"https://kb.example/{qids[name]}",
            "qid": qids[name],
            "label": name,
        }
        for group, name in grouped.select("group", "group_name").unique().iter_rows()
        if qids and name in qids
    ]
    parts = PartitionedTable(catalogue.path.parent)
    half = pl.col("article_id").is_in(list(articles)[len(articles) // 2 :])
    own = grouped.select("article_id", "turn", *GROUP_COLUMNS).unique()
    names = name_rows(grouped).join(own, on=["article_id", "turn"], maintain_order="left")
    parts.scatter(names.with_columns(part=half.cast(pl.Int8)))
    linked = pl.DataFrame(links, schema=LINKS)
    resolved = make_entities(parts, linked, list_decisions(catalogue), catalogue, Memo())
    mentions = with_entities(grouped.drop("group"), resolved.names.whole())
    described = description_rows(mentions, namesakes_to_describe(resolved.entities))
    facts = pl.DataFrame(rejected, {"article_id": pl.String, "subject_id": pl.String}, orient="row")
    return Resolved(mentions, with_descriptions(resolved.entities, described.lazy(), facts))


def entity(resolved: Resolved, name: str) -> dict[str, Any]:
    """The one entity with this name or alias."""
    named = (pl.col("name") == name) | pl.col("aliases").list.contains(name)
    return resolved.entities.row(by_predicate=named, named=True)


def partition(mentions: pl.DataFrame, by: str = "entity_id") -> set[frozenset[tuple[str, int]]]:
    """Which mentions are together, whatever their groups are called."""
    parts = mentions.partition_by(by)
    return {frozenset(part.select("article_id", "start").iter_rows()) for part in parts}


def group_mentions(
    mentions: pl.DataFrame, articles: pl.DataFrame = UNDATED, memo: Memo | None = None
) -> pl.DataFrame:
    """Mentions that fit in memory, with GROUPS and each group's name and type."""
    mentions = mentions.hstack(cluster_mentions(mentions))
    clusters = cluster_rows(mentions, articles)
    groups = group_clusters(clusters, memo or Memo())
    grouped = with_groups(with_turns(mentions), first_cluster_rows(clusters), groups)
    return with_group_names(grouped.drop("referent", "short_for", "block", "fullest", "evidence"))
