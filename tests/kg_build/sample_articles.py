"""ARTICLES made from a few texts, and extraction from them."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kg_build.extraction import ExtractionRun
from kg_build.rules import Rules
from newsdata.settings import ExtractionSettings
from newsdata.tables import ARTICLES


def articles_of(*texts: str | dict[str, object]) -> pl.DataFrame:
    """English articles a0, a1, ... Each is given as its body, or as a dict of its fields."""
    rows = [
        {"id": f"a{number}", "language": "en"} | ({"body": text} if isinstance(text, str) else text)
        for number, text in enumerate(texts)
    ]
    return pl.DataFrame(rows, schema=ARTICLES)


@dataclass(frozen=True)
class Extraction:
    mentions: pl.DataFrame
    """MENTIONS, and the columns that entity resolution needs."""
    facts: pl.DataFrame
    """STATED."""
    parsed: int
    """Texts that spaCy ran on this time."""
    unparsed: dict[str, int]
    """See `ExtractionRun.unparsed`."""


def extract(
    articles: pl.DataFrame,
    cache: Path,
    settings: ExtractionSettings,
    rules: Rules,
    ray: str | None = None,
) -> Extraction:
    """Extract from articles that fit in memory. The cache then holds these texts alone."""
    run = ExtractionRun([articles], cache, settings, rules)
    parsed = run.parse_new(ray)
    found = run.found(run.cache.shards())
    mentions, facts = (parts.whole().sort("article_id", maintain_order=True) for parts in found[:2])
    return Extraction(mentions, facts, parsed, run.unparsed)
