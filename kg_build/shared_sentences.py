"""The sentences that name two entities together. A CO_OCCURS edge counts them."""

import polars as pl

SHARED_SENTENCES = "shared_sentences"
"""A table of a build, with a row for each entity in each such sentence."""
COLUMNS = "entity_id", "article_id", "field", "sentence_start", "sentence_end", "start", "text"
# A sentence with more entities is a list, such as a line-up. It says little about any one pair,
# and its pairs grow as the square of its length.
MOST_ENTITIES_IN_A_SENTENCE = 15


def in_shared_sentences(mentions: pl.DataFrame) -> pl.LazyFrame:
    """The first mention of each entity, in each sentence that names another one too."""
    sentence = ["article_id", "sentence"]
    return (
        mentions.lazy()
        .sort(*sentence, "start")
        .unique([*sentence, "entity_id"], keep="first", maintain_order=True)
        .filter(pl.len().over(sentence).is_between(2, MOST_ENTITIES_IN_A_SENTENCE))
    )


def shared_sentences(mentions: pl.DataFrame) -> pl.DataFrame:
    """These mentions' rows of the table."""
    return in_shared_sentences(mentions).select(COLUMNS).collect()


def naming_both(table: pl.LazyFrame, first: str, second: str) -> pl.DataFrame:
    """Each sentence of the table with both entities, and the `start` and `text` of both names."""
    return (
        table.filter(pl.col("entity_id").is_in([first, second]))
        .group_by("article_id", "field", "sentence_start", "sentence_end")
        .agg("start", "text")
        .filter(pl.col("start").list.len() == 2)
        .collect(engine="streaming")
    )
