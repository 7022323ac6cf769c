"""The words and dates by which articles are compared, in any language."""

import numpy as np
import polars as pl

ARTICLES_AT_ONCE = 5_000

# Scripts that are written without spaces are read one character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+"


def words(text: pl.Expr) -> pl.Expr:
    """The list of a text's words, in lower case."""
    return text.fill_null("").str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)


def joined(*fields: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(*fields, separator=" ", ignore_nulls=True)


def published_days(articles: pl.DataFrame) -> np.ndarray:
    """When each article came out, in days; NaN if undated."""
    return (articles["published_at"].dt.epoch("s") / 86_400).to_numpy()
