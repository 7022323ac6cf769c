"""The language of a table's articles, where neither the table nor the catalogue states one."""

import polars as pl
import sqlalchemy as sa

from newsdata.catalogue import Catalogue
from newsdata.readers.language_detection import detect_column_languages
from newsdata.sql.database import BATCH
from newsdata.sql.schema import articles
from newsdata.tables import TEXT_FIELDS

CHARACTERS_READ = 300


def with_languages(catalogue: Catalogue, table: pl.DataFrame) -> pl.DataFrame:
    """An article in the workspace's own language gets none, and so follows that setting."""
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    stated = table.get_column("language", default=blank)
    if not stated.has_nulls():
        return table
    fields = [pl.col(name).str.slice(0, CHARACTERS_READ) for name in TEXT_FIELDS if name in table]
    text = pl.concat_str(fields, separator="\n", ignore_nulls=True).str.slice(0, CHARACTERS_READ)
    unstated = table.filter(stated.is_null()).select("id", text=text)
    guesses = unstated.select(
        "id", guess=detect_column_languages(unstated["text"], catalogue.language)
    )
    guesses = guesses.filter(pl.col("guess") != catalogue.language)
    if guesses.is_empty():
        return table
    by_id = dict(guesses.iter_rows()) | _stored_languages(catalogue, unstated["id"])
    found = table["id"].replace_strict(by_id, default=None, return_dtype=pl.String)
    return table.with_columns(language=stated.fill_null(found))


def _stored_languages(catalogue: Catalogue, ids: pl.Series) -> dict[str, str]:
    query = sa.select(articles.c.id, articles.c.language).where(articles.c.language.is_not(None))
    parts = (ids[start : start + BATCH].to_list() for start in range(0, len(ids), BATCH))
    queries = (query.where(articles.c.id.in_(part)) for part in parts)
    return {row.id: row.language for query in queries for row in catalogue.database.rows(query)}
