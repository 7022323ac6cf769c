"""Mentions and facts for every article, running spaCy only on texts that it has not read."""

import json
import logging
from collections import Counter
from dataclasses import dataclass
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kg_build.parse_cache import ParseCache
from kg_build.pipelines import Pipeline, extractor_code, find_pipeline, no_pipeline
from kg_build.rules import Rules
from kg_build.tables import MENTIONS, STATED
from kg_build.workers import parse_texts
from newsdata.errors import NewskgError
from newsdata.progress import task
from newsdata.settings import ExtractionSettings
from newsdata.tables import TEXT_FIELDS

log = logging.getLogger(__name__)

UNDETERMINED = "und"
CONTENT = (*TEXT_FIELDS, "annotations")
LENGTH = pl.sum_horizontal(pl.col(TEXT_FIELDS).str.len_chars().cast(pl.Int64))


@dataclass(frozen=True)
class Extraction:
    mentions: pl.DataFrame
    """MENTIONS, and the columns that alignment needs."""
    facts: pl.DataFrame
    """STATED."""
    parsed: int
    """Texts that spaCy ran on this time."""
    unparsed: dict[str, int]
    """Articles that no pipeline read, by language. `und` is text wrongly marked as English."""


def extract(
    articles: pl.DataFrame,
    cache: Path,
    settings: ExtractionSettings,
    rules: Rules,
    ray: str | None = None,
) -> Extraction:
    """Extract from all of a workspace's articles. The cache then holds these texts alone."""
    counts = Counter(dict(articles["language"].value_counts().sort("language").iter_rows()))
    pipelines = {}
    for language in counts:
        if pipeline := find_pipeline(language, settings):
            pipelines[language] = pipeline
        else:
            _warn_unparsed(counts[language], no_pipeline(language))
    texts = _keyed(articles.filter(pl.col("language").is_in(list(pipelines))), pipelines, rules)

    store = ParseCache(cache)
    new = texts.join(store.keys(), on="key", how="anti").unique("key").sort("language", "key")
    for language in new["language"].unique(maintain_order=True):
        try:
            pipelines[language].make_ready()
        except NewskgError as error:
            # A few stray articles in another language should not stop a build.
            if language in settings.pipelines or counts[language] == max(counts.values()):
                raise
            _warn_unparsed((new["language"] == language).sum(), str(error))
            new = new.filter(pl.col("language") != language)
    if new.height:
        characters = new.select(LENGTH.sum()).item()
        with task("Finding names and facts", total=new.height) as advance:
            for found in parse_texts([new], characters, settings, rules, ray):
                store.add(found)
                advance(found.height)

    store.keep_only(texts["key"])
    results = texts.select("key", "language", article_id="id").join(store.read(), on="key")
    counts.subtract(dict(results["language"].value_counts().iter_rows()))
    if (foreign := results.filter("foreign")["article_id"].sort()).len():
        counts[UNDETERMINED] += foreign.len()
        _warn_unparsed(
            foreign.len(),
            f"Their language is given as English, and their text is not (see '{foreign[0]}'). "
            "Ingest them again with a `language` field, or after setting `language` in "
            "newskg.toml.",
        )
    return Extraction(_mentions(results), _facts(results), new.height, dict(+counts))


def keep_only(
    articles: pl.DataFrame, cache: Path, settings: ExtractionSettings, rules: Rules
) -> None:
    """Delete what was found in any other text than these articles', and read nothing new."""
    languages = articles["language"].unique()
    pipelines = {name: found for name in languages if (found := find_pipeline(name, settings))}
    texts = _keyed(articles.filter(pl.col("language").is_in(list(pipelines))), pipelines, rules)
    ParseCache(cache).keep_only(texts["key"])


def _warn_unparsed(count: float, reason: str) -> None:
    noun = "article was" if count == 1 else "articles were"
    log.warning("%s %s not read for names and facts. %s", f"{count:,}", noun, reason)


def _keyed(articles: pl.DataFrame, pipelines: dict[str, Pipeline], rules: Rules) -> pl.DataFrame:
    """Each article's content, with a key that changes whenever its results could."""
    shared = _digest(extractor_code(), version("spacy"), rules.names, rules.for_parsing())
    extractors = {name: _digest(shared, p.name, p.version) for name, p in pipelines.items()}
    keys = [
        _digest(extractors[language], *fields, annotations or None)
        for language, *fields, annotations in articles.select("language", *CONTENT).iter_rows()
    ]
    return articles.select("id", "language", *CONTENT, key=pl.Series(keys, dtype=pl.String))


def _digest(*values: object) -> str:
    return blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=16).hexdigest()


def _rows(results: pl.DataFrame, column: str) -> pl.DataFrame:
    filled = results.select("article_id", column).filter(pl.col(column).list.len() > 0)
    return filled.explode(column).unnest(column)


def _mentions(results: pl.DataFrame) -> pl.DataFrame:
    rows = _rows(results, "mentions")
    rows = rows.select(*MENTIONS.names(), pl.exclude(MENTIONS.names()))
    return rows.sort("article_id", maintain_order=True)


def _facts(results: pl.DataFrame) -> pl.DataFrame:
    rows = _rows(results, "facts").sort("article_id", maintain_order=True)
    ids = [_digest(*row)[:16] for row in rows.select("article_id", "statement").iter_rows()]
    return rows.with_columns(id=pl.Series(ids, dtype=pl.String)).select(STATED.names())
