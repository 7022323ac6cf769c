"""Dropping a fact that one article states and many articles contradict.

Such a fact is usually an extraction error. It comes back as soon as a second article states it.
Rivals for an office or for an ownership are left to `kg_build.standing.succession`.
"""

from datetime import timedelta

import polars as pl

from kg_build.mentions.gazetteers import place_named

# How many articles must state the rival fact.
MIN_RIVALS = 4
# An article this much later than all its rivals may report a change, such as a new chairman.
LATER = timedelta(days=1)
# Functional relations: a subject has only one object of each listed rank at a time. So a company is
# in one town and one country. A person is in one party, but in any number of clubs.
ONE_OBJECT = {
    "BASED_IN": ("country", "state", "town"),
    "BORN_IN": ("country", "state", "town"),
    "CITIZEN_OF": ("country",),
    "LEADS": ("country", "party", "other"),
    "MEMBER_OF": ("party",),
    "SPOUSE_OF": ("other",),
}

_EDGE = ["subject_id", "relation", "object_id"]


def undisputed(facts: pl.DataFrame, entities: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """Drop each fact that only one article states, if MIN_RIVALS articles state a rival fact.

    `facts` have an `office_id`, `entities` have `id`, `name` and `type`, and
    `articles` have `id` and `published_at`.
    """
    current = (
        facts.filter(pl.col("relation").is_in(list(ONE_OBJECT)), ~pl.col("former"))
        .select("id", "article_id", *_EDGE, "office_id")
        .join(articles.select("published_at", article_id="id"), on="article_id")
    )
    # "Quill's wife, Ada" and "Ada's husband, Quill" are one fact.
    reversed_spouses = current.filter(relation="SPOUSE_OF").with_columns(
        subject_id="object_id", object_id="subject_id"
    )
    edges = (
        pl.concat([current, reversed_spouses])
        .group_by(_EDGE)
        .agg(
            "id",
            in_office=pl.col("office_id").is_not_null().any(),
            support=pl.col("article_id").n_unique(),
            latest=pl.col("published_at").max(),
        )
    )
    edges = edges.join(_ranks(entities, edges["object_id"]), on="object_id")
    single_source = edges.filter(support=1)
    rivals = edges.filter(pl.col("support") >= MIN_RIVALS)

    exclusive = pl.DataFrame(
        [(relation, rank) for relation, ranks in ONE_OBJECT.items() for rank in ranks],
        schema=["relation", "rank"],
        orient="row",
    )
    other_object = single_source.join(exclusive, on=["relation", "rank"]).join(
        rivals, on=["subject_id", "relation", "rank"]
    )
    # Someone who leads in no known office is a rival of every leader.
    other_leader = single_source.filter(relation="LEADS", in_office=False).join(
        rivals, on=["object_id", "relation"]
    )
    later = pl.col("latest") > pl.col("latest_right") + LATER
    changed = later & (pl.col("relation") != "BORN_IN")
    disputed = pl.concat(
        pairs.filter(~changed.fill_null(False)).select("id").explode("id")
        for pairs in (other_object, other_leader)
    )
    return facts.join(disputed, on="id", how="anti", maintain_order="left")


def _ranks(entities: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    named = entities.filter(pl.col("id").is_in(ids.implode())).select("id", "name", "type")
    rows = [(entity_id, _rank(name, kind)) for entity_id, name, kind in named.iter_rows()]
    return pl.DataFrame(rows, schema={"object_id": pl.String, "rank": pl.String}, orient="row")


def _rank(name: str, kind: str) -> str:
    """Two objects of different ranks can both be right: Hamburg and Germany."""
    if kind == "Place":
        if not (place := place_named(name)):
            return "town"
        return "country" if place.country == place.name else "state" if place.is_state else "region"
    return "party" if kind == "Group" or name.endswith(" Party") else "other"
