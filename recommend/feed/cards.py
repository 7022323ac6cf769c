"""The articles' card fields: what an item shows of its article, and what lists filter by."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from newsdata.tables import LIST_FIELDS
from recommend.dataset import seconds


class Cards:
    """Its arrays are by position in the article index."""

    def __init__(self, articles: pl.DataFrame) -> None:
        self._articles = articles
        self._shown = articles.select(
            *("url", "image_url", "category", "published_at"),
            pl.col("authors").fill_null([]),
            pl.col("paywalled").fill_null(False),
        )
        self.paywalled = self._shown["paywalled"].to_numpy()
        self.sensitive = articles["sensitive"].fill_null(False).to_numpy()
        self.sensitive_articles = np.flatnonzero(self.sensitive)
        self.expires = np.nan_to_num(seconds(articles["expires_at"]), nan=np.inf)

    def __getitem__(self, article: int) -> dict[str, Any]:
        """The fields that a `Recommendation` has of its article."""
        return self._shown.row(int(article), named=True)

    def names(self, field: str) -> list[str]:
        """Every tag or every author, in lower case."""
        return self._named[field]["name"].unique().to_list()

    def having(self, field: str, names: Iterable[str]) -> np.ndarray:
        """A mask of the articles that have any of these `tags` or `authors`, in any case."""
        named, mask = self._named[field], np.zeros(len(self._articles), dtype=bool)
        wanted = named["name"].is_in([name.strip().lower() for name in names])
        mask[named["article"].filter(wanted).to_numpy()] = True
        return mask

    @cached_property
    def _named(self) -> dict[str, pl.DataFrame]:
        return {
            field: self._articles.select(name=field)
            .with_row_index("article")
            .explode("name")
            .drop_nulls()
            .with_columns(pl.col("name").str.to_lowercase())
            for field in LIST_FIELDS
        }
