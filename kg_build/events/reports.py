"""Parsed reports with their entities and dates, ready for event coreference."""

import polars as pl

from kg_build.events.kinds import KINDS, ROLES, SENSITIVE_KINDS
from kg_build.values import date_column
from newsdata.ontology import ENTITY_TYPES
from newsdata.tables import TEXT_FIELDS

SYMMETRIC = [name for name, kind in KINDS.items() if kind.symmetric]


def between_entities(parsed: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """The parsed reports of some articles, with the ids of their parties and of their place."""
    reports = parsed
    for role in (*ROLES, "place"):
        named = mentions.select(
            "article_id",
            "field",
            pl.col("start").alias(f"{role}_start"),
            pl.col("entity_id").alias(f"{role}_id"),
        )
        reports = reports.join(named, on=["article_id", "field", f"{role}_start"], how="left")
    for role in ROLES:
        is_named = pl.col(f"{role}_id").is_not_null()
        reports = reports.with_columns(
            pl.when(is_named).then(pl.col(f"{role}_start", f"{role}_end"))
        )
    actor, target = pl.col("actor_id"), pl.col("target_id")
    one_will_do = ~pl.col("kind").is_in(SYMMETRIC) & (actor.is_not_null() | target.is_not_null())
    return reports.filter((actor != target).fill_null(one_will_do))


def prepared(reports: pl.DataFrame, entities: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """The reports whose parties have fitting types, with `date`, in the order of publication.

    Extraction saw one article's guess at a type. The entity's type comes from all its mentions.
    Undated articles come first, by id, because the order of ingestion must not matter.
    """
    for role in (*ROLES, "place"):
        types = entities.select(
            pl.col("id").alias(f"{role}_id"), pl.col("type").alias(f"{role}_type")
        )
        reports = reports.join(types, on=f"{role}_id", how="left")
    for role in ROLES:
        ruled_out = [
            (name, entity_type)
            for name, kind in KINDS.items()
            for entity_type in ENTITY_TYPES
            if not kind.allows(role, entity_type)
        ]
        wrong = pl.DataFrame(ruled_out, schema=["kind", f"{role}_type"], orient="row")
        reports = reports.join(wrong, on=wrong.columns, how="anti")
    # The guards for people did not see a name that its own article took for a firm or a place.
    people = pl.sum_horizontal((pl.col(f"{role}_type") == "Person").cast(pl.Int8) for role in ROLES)
    reports = reports.filter(~pl.col("kind").is_in(SENSITIVE_KINDS) | (people <= pl.col("people")))
    field_number = pl.col("field").cast(pl.Enum(TEXT_FIELDS))
    return (
        reports.join(articles.select("published_at", article_id="id"), on="article_id")
        .with_columns(
            place_id=pl.when(pl.col("place_type") == "Place").then("place_id"),
            date=date_column(pl.col("date_text"), pl.col("published_at"), pl.col("coming")),
        )
        .sort("published_at", "article_id", field_number, "position", "id")
    )
