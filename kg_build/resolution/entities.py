"""MERGED: write one docstring.

From groups of mentions to entities: links, curation and lasting ids.

The name and the type of a set of mentions.
"""

from dataclasses import dataclass

import polars as pl

from kg_build.partitioned_table import PartitionedTable
from kg_build.resolution.cross_document import GROUP_COLUMNS
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.merges_and_splits import loans, on_their_own
from kg_build.resolution.names import core_words, is_acronym, name_key
from kg_build.resolution.stable_ids import identify
from kg_build.resolution.type_votes import Mention
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.graph_schema import ENTITIES


@dataclass(frozen=True)
class Resolved:
    mentions: PartitionedTable
    """The mentions in their order, with `entity_id` and that entity's `type` and `qid`."""
    entities: pl.DataFrame
    """ENTITIES, sorted by id."""


def make_entities(
    grouped: PartitionedTable, links: pl.DataFrame, decisions: list[Decision], catalogue: Catalogue
) -> Resolved:
    """Join the groups that a knowledge base or the user says are one, and give each its id."""
    addresses = _addresses(grouped, links)
    mentions, units = identify(grouped, _joined(addresses), decisions, catalogue)
    linked = (
        units.filter(~pl.col("split_off"))
        .group_by("entity_id", "group")
        .agg(pl.col("len").sum())
        .join(addresses, on="group")
        .sort("len", "group", descending=[True, False])
        .unique("entity_id", keep="first")
        .drop("group", "len")
    )
    spellings = units.group_by("entity_id").agg(aliases=pl.col("name").unique().sort())
    # A base's label is the name only if the news uses it too, or the publisher made the link.
    labelled = pl.col("annotated") | pl.col("aliases").list.contains(pl.col("label"))
    entities = (
        describe(_tallies(mentions, units), "entity_id")
        .join(spellings, on="entity_id")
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
    resolved = (of_units[part["unit"]] for part in mentions.each("unit"))
    return Resolved(mentions.with_columns(resolved), entities)


def _tallies(mentions: PartitionedTable, units: pl.DataFrame) -> pl.DataFrame:
    lent, tallies = loans(units), []
    voting = Mention._fields[1:] if lent.height else ["article_id"]
    for part in mentions.each(*voting, *GROUP_COLUMNS, "unit"):
        named = part.with_columns(units["entity_id"][part["unit"]])
        tallies.append(tally(on_their_own(named, lent), "entity_id"))
    return pl.concat(tallies).group_by("entity_id", "head", "vote").sum()


def _addresses(grouped: PartitionedTable, links: pl.DataFrame) -> pl.DataFrame:
    """LINKS, with the publisher's annotations, which overrule a link that disagrees."""
    annotations = (
        pl.concat(part.drop_nulls("qid") for part in grouped.each("group", "qid", "label"))
        .group_by("group")
        .agg(pl.col("qid").first(), pl.col("label").drop_nulls().mode().min())
    )
    agreeing = annotations.join(links.drop("label"), on=["group", "qid"], how="left")
    return pl.concat(
        [
            agreeing.with_columns(annotated=True),
            links.join(annotations, on="group", how="anti").with_columns(annotated=False),
        ],
        how="diagonal",
    )


def _joined(addresses: pl.DataFrame) -> dict[str, str]:
    """For each linked group, the first of the groups that have its address."""
    address = pl.coalesce("qid", "iri")
    linked = addresses.filter(address.is_not_null())
    return dict(linked.select("group", first=pl.col("group").min().over(address)).iter_rows())


# A fuller name wins unless the short one is used this many times as often: BBC, but not Quill.
FULLER = {"Person": 1e9, "other": 8.0}
# A group goes by its plural, the Tories, unless the singular is this many times as common.
PLURAL = 4.0


def tally(mentions: pl.DataFrame, by: str) -> pl.DataFrame:
    """What `describe` needs of grouped mentions. Tallies of different articles can be stacked."""
    return (
        mentions.with_columns(articles=pl.struct(by, "head", "article_id").is_first_distinct())
        .group_by(by, "head", "vote")
        .agg(pl.col("weight", "articles").sum())
    )


@bulk_allocation()
def describe(tallies: pl.DataFrame, by: str) -> pl.DataFrame:
    """`by`, `name` and `type`, one row for each value of the column `by`."""
    types = (
        tallies.group_by(by, "vote")
        .agg(pl.col("weight").sum())
        .sort("weight", "vote", descending=[True, False])
        .unique(by, keep="first")
        .select(by, type="vote")
    )
    spellings = pl.DataFrame(
        map(_spelling, tallies["head"].unique()),
        schema={"head": pl.String, "key": pl.String, "full": pl.Boolean, "shouted": pl.Boolean},
        orient="row",
    )
    fuller = pl.when(pl.col("type") == "Person").then(FULLER["Person"]).otherwise(FULLER["other"])
    members = (pl.col("type") == "Group") & pl.col("head").str.ends_with("s")
    names = (
        tallies.group_by(by, "head")
        .agg(pl.col("articles").sum())
        .join(spellings, on="head")
        .join(types, on=by)
        .with_columns(
            score=pl.col("articles").sum().over(by, "key")
            * pl.when("full").then(fuller).otherwise(1.0)
            * pl.when(members).then(PLURAL).otherwise(1.0),
            length=pl.col("head").str.len_chars(),
        )
        .sort(
            "score",
            "shouted",
            "articles",
            "length",
            "head",
            descending=[True, False, True, False, False],
        )
        .unique(by, keep="first")
    )
    return names.select(by, pl.col("head").alias("name"), "type").sort(by)


def _spelling(head: str) -> tuple[str, str, bool, bool]:
    full, shouted = len(core_words(head)) > 1, head.isupper()
    if (full or shouted) and is_acronym(head):
        full = shouted = False
    return head, name_key(head), full, shouted


def with_group_names(grouped: pl.DataFrame) -> pl.DataFrame:
    """The mentions with `group_name` and `group_type`."""
    groups = describe(tally(grouped, "group"), "group")
    groups = groups.rename({"name": "group_name", "type": "group_type"})
    return grouped.join(groups, on="group", how="left", maintain_order="left")
