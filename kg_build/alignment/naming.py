"""The name and the type of a set of mentions."""

import polars as pl

from kg_build.alignment.names import core_words, is_acronym, name_key

# A fuller name wins unless the short one is used this many times as often: BBC, but not Quill.
FULLER = {"Person": 1e9, "other": 8.0}
# A group goes by its plural, the Tories, unless the singular is this many times as common.
PLURAL = 4.0
# An organization that is followed by 's every time, and at least this often, has it in its name.
ALWAYS_POSSESSIVE = 3


def describe(mentions: pl.DataFrame, by: str) -> pl.DataFrame:
    """`by`, `name` and `type`, one row for each value of the column `by` of grouped mentions."""
    types = (
        mentions.group_by(by, "vote")
        .agg(pl.col("weight").sum())
        .sort("weight", "vote", descending=[True, False])
        .unique(by, keep="first")
        .select(by, type="vote")
    )
    heads = mentions["head"].unique().to_list()
    spellings = pl.DataFrame(
        {
            "head": heads,
            "key": [name_key(head) for head in heads],
            "full": [len(core_words(head)) > 1 and not is_acronym(head) for head in heads],
            "shouted": [head.isupper() and not is_acronym(head) for head in heads],
        },
        schema={"head": pl.String, "key": pl.String, "full": pl.Boolean, "shouted": pl.Boolean},
    )
    fuller = pl.when(pl.col("type") == "Person").then(FULLER["Person"]).otherwise(FULLER["other"])
    members = (pl.col("type") == "Group") & pl.col("head").str.ends_with("s")
    names = (
        mentions.group_by(by, "head")
        .agg(articles=pl.col("article_id").n_unique())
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
    owned = mentions.group_by(by).agg(
        owned=pl.col("possessive").all() & (pl.len() >= ALWAYS_POSSESSIVE)
    )
    possessive = pl.col("owned") & (pl.col("type") == "Organization")
    name = pl.when(possessive).then(pl.col("head") + "'s").otherwise("head")
    return names.join(owned, on=by).select(by, name.alias("name"), "type").sort(by)
