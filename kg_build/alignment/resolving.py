"""From groups of mentions to entities: links, curation and lasting ids."""

from dataclasses import dataclass

import polars as pl

from kg_build.alignment.grouping import GROUPS
from kg_build.alignment.identity import identify
from kg_build.alignment.mention import Mention
from kg_build.alignment.naming import describe, tally
from kg_build.alignment.parting import loans, on_their_own
from kg_build.parts import Parts
from newsdata.catalogue import Catalogue
from newsdata.graph_schema import ENTITIES
from newsdata.sql.decisions import Decision


@dataclass(frozen=True)
class Resolved:
    mentions: Parts
    """The mentions in their order, with `entity_id` and that entity's `type` and `qid`."""
    entities: pl.DataFrame
    """ENTITIES, sorted by id."""


def resolve(
    grouped: Parts, links: pl.DataFrame, decisions: list[Decision], catalogue: Catalogue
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


def _tallies(mentions: Parts, units: pl.DataFrame) -> pl.DataFrame:
    lent, tallies = loans(units), []
    voting = Mention._fields[1:] if lent.height else ["article_id"]
    for part in mentions.each(*voting, *GROUPS, "unit"):
        named = part.with_columns(units["entity_id"][part["unit"]])
        tallies.append(tally(on_their_own(named, lent), "entity_id"))
    return pl.concat(tallies).group_by("entity_id", "head", "vote").sum()


def _addresses(grouped: Parts, links: pl.DataFrame) -> pl.DataFrame:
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
