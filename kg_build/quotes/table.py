"""From the quotes that parsing found to the rows of the `quotes` table."""

from hashlib import blake2b

import polars as pl

from newsdata import graph_schema

# A quote in the parse cache. Offsets are into the stored field. A name may be in another field, so
# it is given as `name_key` makes it.
PARSED: dict[str, pl.DataType] = {
    "field": pl.String(),
    "start": pl.Int32(),
    "end": pl.Int32(),
    "text": pl.String(),
    "direct": pl.Boolean(),
    "has_marks": pl.Boolean(),
    "speaker": pl.String(),
    "speaker_start": pl.Int32(),
    "speaker_end": pl.Int32(),
    "speaker_name": pl.String(),
    "about_names": pl.List(pl.String),
}
# A place speaks as its government or its team. A film or a product does not speak.
SPEAKER_TYPES = ("Person", "Organization", "Place", "Group")


def name_key(field: str, start: int) -> str:
    return f"{field}:{start}"


def quote_rows(parsed: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """QUOTES, from the PARSED quotes and the resolved mentions of the same articles."""
    names = mentions.select(
        "article_id", "entity_id", "type", key=pl.format("{}:{}", "field", "start")
    )
    speakers = names.filter(pl.col("type").is_in(SPEAKER_TYPES))
    speakers = speakers.select("article_id", speaker_name="key", speaker_id="entity_id")
    quotes = (
        parsed.join(speakers, on=["article_id", "speaker_name"], how="left")
        .filter(pl.col("has_marks") | pl.col("speaker_id").is_not_null())
        .sort("article_id", "field", "start")
        .with_columns(words=pl.col("text").str.replace_all(r"\W+", " ").str.strip_chars())
        # A standfirst or a pull quote repeats the body.
        .unique(["article_id", "words", "speaker_id"], keep="first", maintain_order=True)
    )
    quotes = quotes.with_columns(id=_ids(quotes))
    about = (
        quotes.select("id", "article_id", "speaker_id", key="about_names")
        .explode("key")
        .join(names, on=["article_id", "key"])
        .filter(pl.col("entity_id").ne_missing(pl.col("speaker_id")))
        .group_by("id")
        .agg(about=pl.col("entity_id").unique().sort())
    )
    quotes = quotes.join(about, on="id", how="left", maintain_order="left")
    return quotes.with_columns(pl.col("about").fill_null([])).select(*graph_schema.QUOTES)


def _ids(quotes: pl.DataFrame) -> pl.Series:
    """A digest of the article's id and the words, so that a rejection outlasts other changes."""
    repeat = pl.int_range(pl.len()).over("article_id", "words")
    keys = quotes.select(pl.format("quote|{}|{}|{}", "article_id", repeat, "words")).to_series()
    ids = [blake2b(key.encode(), digest_size=8).hexdigest() for key in keys]
    return pl.Series(ids, dtype=pl.String)
