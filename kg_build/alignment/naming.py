"""The name and the type of a set of mentions."""

import polars as pl

from kg_build.alignment.memory import in_bulk
from kg_build.alignment.names import core_words, is_acronym, name_key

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


@in_bulk()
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
