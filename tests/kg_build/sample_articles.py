"""ARTICLES made from a few texts."""

import polars as pl

from newsdata.tables import ARTICLES


def articles_of(*texts: str | dict[str, object]) -> pl.DataFrame:
    """English articles a0, a1, ... Each is given as its body, or as a dict of its fields."""
    rows = [
        {"id": f"a{number}", "language": "en"} | ({"body": text} if isinstance(text, str) else text)
        for number, text in enumerate(texts)
    ]
    return pl.DataFrame(rows, schema=ARTICLES)
