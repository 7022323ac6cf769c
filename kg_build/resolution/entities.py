"""The last step of entity resolution: from groups of mentions to entities.

Groups that are linked to the same Wikidata id or IRI join. The user's merges and splits come next,
and each entity gets a stable id. Its type and name are then chosen by the votes of its mentions.
"""

from dataclasses import dataclass

import polars as pl

from kg_build.memo import Memo, digest_of
from kg_build.partitioned_table import PartitionedTable
from kg_build.resolution.cross_document import GROUP_COLUMNS
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.merges_and_splits import inherited_heads, with_own_votes
from kg_build.resolution.names import core_words, is_acronym, name_key
from kg_build.resolution.stable_ids import assign_ids
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.graph_schema import ENTITIES

# A name of several words wins, unless the short name is this many times as common. So the BBC keeps
# its acronym, and a person always has the full name.
FULLER = {"Person": 1e9, "other": 8.0}
# A group goes by its plural, the Tories, unless the singular is this many times as common.
PLURAL = 4.0
# A film is often taken for the person in its title, and a competition for an organization. The
# reverse is rare, so votes for these types count for more.
TYPE_WEIGHTS = {"Work": 3.0, "Event": 2.0, "Product": 1.5}
# What entity resolution adds to a name. `type` and `qid` are those of its entity.
RESOLVED = "entity_id", "type", "qid", "group"


@dataclass(frozen=True)
class Resolved:
    names: PartitionedTable
    """The `name_rows`, with the RESOLVED columns."""
    entities: pl.DataFrame
    """ENTITIES, sorted by id."""


def name_rows(mentions: pl.DataFrame) -> pl.DataFrame:
    """A row for the mentions that have one cluster, spelling, annotation and vote.

    `len` is their number. The rows are sorted by article and by the `position` of the first.
    """
    return (
        mentions.select(
            "article_id", "field", "start", "turn", "name", "qid", "label", "own_vote", "own_weight"
        )
        .sort("article_id", "field", "start")
        .with_columns(position=pl.int_range(pl.len(), dtype=pl.Int32).over("article_id"))
        .group_by("article_id", "turn", "name", "qid", "label", "own_vote", maintain_order=True)
        .agg(pl.col("position").first(), pl.col("own_weight").sum(), pl.len().cast(pl.Int64))
    )


def with_groups(
    names: pl.DataFrame, first_rows: pl.DataFrame, groups: pl.DataFrame
) -> pl.DataFrame:
    """Add the GROUP_COLUMNS of each row's cluster. See `first_cluster_rows`."""
    firsts = names.select("article_id").join(
        first_rows, "article_id", "left", maintain_order="left"
    )
    return names.hstack(groups[firsts["first_row"] + names["turn"]])


def first_cluster_rows(clusters: pl.DataFrame) -> pl.DataFrame:
    """Each article's `first_row` among these `cluster_rows`."""
    rows = clusters.select("article_id", "turn").with_row_index("first_row")
    return rows.filter(turn=0).drop("turn")


def with_entities(mentions: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The mentions with the RESOLVED columns of their names."""
    key = ["article_id", "turn", "name"]
    resolved = names.select(*key, *RESOLVED).unique(key)
    return mentions.drop("type", "qid").join(resolved, on=key, how="left", maintain_order="left")


def make_entities(
    grouped: PartitionedTable,
    links: pl.DataFrame,
    decisions: list[Decision],
    catalogue: Catalogue,
    memo: Memo,
) -> Resolved:
    """Join the groups that a knowledge base or the user says are one, and describe each entity.

    `grouped` are `name_rows` with GROUP_COLUMNS. All of an article's are in one part.
    """
    all_links = _with_annotations(grouped, links)
    names, units = assign_ids(grouped, _same_subject(all_links), decisions, catalogue, memo)
    chosen = memo.by_group(
        "entity_names",
        _entity_votes(names, units),
        "entity_id",
        lambda votes: _choose_names_and_types(votes, "entity_id"),
    )
    linked = (
        units.join(all_links, on="group", how="semi")
        .filter(~pl.col("split_off"))
        .group_by("entity_id", "group")
        .agg(pl.col("len").sum())
        .join(all_links, on="group")
        .sort("len", "group", descending=[True, False])
        .unique("entity_id", keep="first")
        .drop("group", "len")
    )
    spellings = units.group_by("entity_id").agg(aliases=pl.col("name").unique().sort())
    # A knowledge base's label becomes the name only if articles use it, or the publisher made the
    # link.
    labelled = pl.col("annotated") | pl.col("aliases").list.contains(pl.col("label"))
    entities = (
        chosen.join(spellings, on="entity_id")
        .join(linked, on="entity_id", how="left")
        .with_columns(name=pl.coalesce(pl.when(labelled).then("label"), "name"))
        .with_columns(
            id="entity_id",
            aliases=pl.col("aliases").list.set_difference(pl.concat_list("name")).list.sort(),
            pagerank=None,
            community=None,
        )
        .select(ENTITIES.names())
        .cast(ENTITIES)
        .sort("id")
    )
    of_units = units.select("entity_id").join(
        entities.select("type", "qid", entity_id="id"), "entity_id", "left", maintain_order="left"
    )
    resolved = (of_units[part["unit"]] for part in names.each("unit"))
    return Resolved(names.with_columns(resolved), entities)


def with_group_names(grouped: pl.DataFrame) -> pl.DataFrame:
    """The mentions with `group_name` and `group_type`."""
    groups = _choose_names_and_types(_count_votes(grouped, "group"), "group")
    groups = groups.rename({"name": "group_name", "type": "group_type"})
    return grouped.join(groups, on="group", how="left", maintain_order="left")


def _entity_votes(names: PartitionedTable, units: pl.DataFrame) -> pl.DataFrame:
    """The `_count_votes` of each entity, over all articles."""
    inherited, votes = inherited_heads(units), []
    own = "name", "own_vote", "own_weight"
    for part in names.each("article_id", "unit", "len", *own, *GROUP_COLUMNS):
        named = part.with_columns(
            units["entity_id"][part["unit"]], pl.col("weight") * pl.col("len")
        )
        votes.append(_count_votes(with_own_votes(named, inherited), "entity_id"))
    return pl.concat(votes).group_by("entity_id", "head", "vote").sum()


def _with_annotations(grouped: PartitionedTable, links: pl.DataFrame) -> pl.DataFrame:
    """The LINKS of the groups. A publisher's annotation overrules a link that disagrees with it."""
    annotations = (
        pl.concat(part.drop_nulls("qid") for part in grouped.each("group", "qid", "label", "len"))
        .group_by("group", "label", maintain_order=True)
        .agg(pl.col("qid").first(), pl.col("len").sum())
        .group_by("group")
        .agg(
            pl.col("qid").first(),
            pl.col("label").sort_by(-pl.col("len"), "label").drop_nulls().first(),
        )
    )
    agreeing = annotations.join(links.drop("label"), on=["group", "qid"], how="left")
    others = links.join(annotations, on="group", how="anti").with_columns(annotated=False)
    return pl.concat([agreeing.with_columns(annotated=True), others], how="diagonal")


def _same_subject(all_links: pl.DataFrame) -> dict[str, str]:
    """Map each linked group to the first group that has the same Wikidata id or IRI."""
    subject = pl.coalesce("qid", "iri")
    linked = all_links.filter(subject.is_not_null())
    return dict(linked.select("group", first=pl.col("group").min().over(subject)).iter_rows())


def _count_votes(mentions: pl.DataFrame, by: str) -> pl.DataFrame:
    """Each `head`'s vote weights and article counts. Results for different articles add up."""
    return (
        mentions.with_columns(articles=digest_of(by, "head", "article_id").is_first_distinct())
        .group_by(by, "head", "vote")
        .agg(pl.col("weight", "articles").sum())
    )


@bulk_allocation()
def _choose_names_and_types(votes: pl.DataFrame, by: str) -> pl.DataFrame:
    """The `name` and `type` for each value of the column `by`.

    The type has the heaviest vote. The name is used by the most articles, weighted by FULLER and
    PLURAL. Among its spellings, one that is not all capitals wins.
    """
    types = (
        votes.group_by(by, "vote")
        .agg(pl.col("weight").sum())
        .with_columns(pl.col("weight") * pl.col("vote").replace_strict(TYPE_WEIGHTS, default=1.0))
        .sort("weight", "vote", descending=[True, False])
        .unique(by, keep="first")
        .select(by, type="vote")
    )
    schema = {"head": pl.String, "key": pl.String, "full": pl.Boolean, "all_capitals": pl.Boolean}
    spellings = pl.DataFrame(map(_spelling, votes["head"].unique()), schema=schema, orient="row")
    fuller = pl.when(pl.col("type") == "Person").then(FULLER["Person"]).otherwise(FULLER["other"])
    is_plural_group = (pl.col("type") == "Group") & pl.col("head").str.ends_with("s")
    order = "score", "all_capitals", "articles", "length", "head"
    names = (
        votes.group_by(by, "head")
        .agg(pl.col("articles").sum())
        .join(spellings, on="head")
        .join(types, on=by)
        .with_columns(
            score=pl.col("articles").sum().over(by, "key")
            * pl.when("full").then(fuller).otherwise(1.0)
            * pl.when(is_plural_group).then(PLURAL).otherwise(1.0),
            length=pl.col("head").str.len_chars(),
        )
        .sort(order, descending=[column in ("score", "articles") for column in order])
        .unique(by, keep="first")
    )
    return names.select(by, pl.col("head").alias("name"), "type").sort(by)


def _spelling(head: str) -> tuple[str, str, bool, bool]:
    """The name, its key, whether it has several words, and whether it is needlessly in capitals."""
    full, all_capitals = " " in head and len(core_words(head)) > 1, head.isupper()
    if (full or all_capitals) and is_acronym(head):
        full = all_capitals = False
    return head, name_key(head), full, all_capitals
