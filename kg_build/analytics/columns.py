"""The text and dates by which articles are compared."""

import numpy as np
import polars as pl

ARTICLES_AT_ONCE = 5_000


def joined(*fields: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(*fields, separator=" ", ignore_nulls=True)


def published_days(articles: pl.DataFrame) -> np.ndarray:
    """When each article came out, in days; NaN if undated."""
    return (articles["published_at"].dt.epoch("s") / 86_400).to_numpy()
