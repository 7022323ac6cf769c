"""Describing entities that share a name, so that lists can tell them apart: "goalkeeper, Halden".

A description is shown without its sentence, so it is made only of words that cannot harm: a listed
job, a team, a company or a school, and a country. Any other organization could be a banned group.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from kg_build.mentions.gazetteers import GEORGIA, country_of, place_named
from kg_build.resolution.names import has_legal_form, national_institution, plain_words
from kg_build.resolution.occupations import SPORT, field_of, listed_role
from newsdata.text import words

_COLUMNS = "article_id", "entity_id", "name", "type", "qualifier", "fine_type", "sense"
_ATTRIBUTES = "title", "role", "affiliation", "plays", "region"
# An employer is named only if its article calls it a company or the like, or its name shows that.
_HARMLESS_SENSES = ["company", "school", "media"]
_HARMLESS_WORDS = words("bank school college university hospital airlines airways motors museum")

Row = dict[str, Any]


def with_descriptions(
    entities: pl.DataFrame, described: pl.LazyFrame, rejected: pl.DataFrame
) -> pl.DataFrame:
    """The entities, with the best `description` of each namesake in the `description_rows`.

    An article says nothing about the subject of one of its `rejected` facts.
    """
    doubted = rejected.lazy().select("article_id", entity_id="subject_id")
    chosen = (
        described.join(doubted, on=["article_id", "entity_id"], how="anti")
        .group_by("entity_id", "rank", "description")
        .agg(pl.col("count").sum())
        # The fullest kind of description wins, and then the commonest.
        .sort("rank", -pl.col("count"), "description")
        .unique("entity_id", keep="first")
        .select("description", id="entity_id")
    )
    return entities.update(chosen.collect(), on="id")


def description_rows(mentions: pl.DataFrame, namesakes: pl.Series) -> pl.DataFrame:
    """How often each article supports each description of these entities."""
    counts = Counter(
        (row["article_id"], row["entity_id"], *description)
        for row in _own_rows(with_qualifiers(mentions).select(*_COLUMNS, *_ATTRIBUTES), namesakes)
        for description in _descriptions(row)
    )
    schema = {"article_id": str, "entity_id": str, "rank": int, "description": str, "count": int}
    return pl.DataFrame(sorted((*one, n) for one, n in counts.items()), schema, orient="row")


def with_qualifiers(mentions: pl.DataFrame) -> pl.DataFrame:
    """Add a place's `qualifier`. A town's group ends in its state, if that tells it apart."""
    qualifier = pl.col("group").str.splitn("|", 2).struct.field("field_1")
    return mentions.with_columns(qualifier=pl.when(type="Place").then(qualifier))


def namesakes_to_describe(entities: pl.DataFrame) -> pl.Series:
    """The entities with no description, and with a name or an alias that is another's name."""
    names = entities.select("id", "name", spelling=pl.concat_list("name", "aliases"))
    names = names.explode("spelling").with_columns(pl.col("name", "spelling").str.to_lowercase())
    names = names.filter(pl.col("spelling").is_duplicated())
    is_a_name = (pl.col("name") == pl.col("spelling")).any()
    shared = names.filter(((pl.col("id").n_unique() > 1) & is_a_name).over("spelling"))
    return entities.join(shared, on="id", how="semi").filter(pl.col("description").is_null())["id"]


def _own_rows(mentions: pl.DataFrame, ids: pl.Series) -> Iterator[Row]:
    """The mentions of these entities, with their articles' `employers` and `places`."""
    name = pl.col("name")
    own = mentions.filter(pl.col("entity_id").is_in(ids.implode()))
    articles = (
        mentions.join(own, on="article_id", how="semi")
        .group_by("article_id")
        .agg(
            employers=name.filter(pl.col("sense").is_in(_HARMLESS_SENSES)).unique(),
            places=name.filter(pl.col("type") == "Place").unique(),
        )
    )
    return own.unique().join(articles, on="article_id").iter_rows(named=True)


def _descriptions(mention: Row) -> Iterator[tuple[int, str]]:
    """The descriptions that one mention supports, each with a rank. The lowest is the fullest."""
    national = mention["type"] == "Organization" and national_institution(mention["name"])
    region = mention["region"] or (national and national[0])
    if mention["type"] == "Person":
        if role := listed_role(mention["role"] or mention["title"] or ""):
            if _may_name_employer(mention, role):
                yield 0, f"{role}, {mention['affiliation']}"
            yield (1, f"{role}, {region}") if region else (2, role)
    elif mention["type"] == "Place":
        if described := _place(mention):
            yield 0, described
        return
    elif mention["fine_type"] == "team":
        yield 0, "sports team"
    if region:
        yield 3, region
    for place in filter(None, map(place_named, mention["places"])):
        yield 4, f"mentioned with {place.name}"


def _may_name_employer(mention: Row, role: str) -> bool:
    employer = mention["affiliation"]
    if not employer:
        return False
    if mention["plays"]:
        return field_of(role) == SPORT
    shown = has_legal_form(employer) or not _HARMLESS_WORDS.isdisjoint(plain_words(employer))
    return shown or employer in mention["employers"]


def _place(mention: Row) -> str | None:
    """What a place is, or where."""
    qualifier, place = mention["qualifier"] or "", place_named(mention["name"])
    if place is None:
        return qualifier if place_named(qualifier) else mention["region"]
    if place.name == place.country or (place.name == GEORGIA.name and qualifier):
        return "country"
    return f"state, {place.country}" if place.country else country_of(place.name)
