"""Extracting the mentions and facts of all articles. spaCy runs only on uncached texts."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kg_build.model.files import encoder_folder, weights_digest
from kg_build.parse_cache import ParseCache, Shard
from kg_build.partitioned_table import PartitionedTable
from kg_build.rules import Rules
from kg_build.spacy_pipelines import Pipeline, find_pipeline, no_pipeline
from kg_build.tables import MENTIONS, STATED
from kg_build.versions import EXTRACTOR_VERSION
from kg_build.workers import parse_texts
from newsdata.errors import NewskgError
from newsdata.progress import task
from newsdata.settings import ExtractionSettings
from newsdata.tables import TEXT_FIELDS

log = logging.getLogger(__name__)

UNDETERMINED = "und"
CONTENT = (*TEXT_FIELDS, "annotations")
LENGTH = pl.sum_horizontal(pl.col(TEXT_FIELDS).str.len_chars().cast(pl.Int64))
# The size of the articles in one partition. Later steps need about twenty times as much memory.
PART_BYTES = 32 << 20


class Found(NamedTuple):
    """What parsing found, partitioned like the articles."""

    mentions: PartitionedTable
    facts: PartitionedTable
    """With the columns of STATED."""
    reports: PartitionedTable
    quotes: PartitionedTable


class ExtractionRun:
    """A snapshot of a workspace's published articles, and the mentions and facts found in them."""

    def __init__(
        self,
        batches: Iterable[pl.DataFrame],
        cache: Path,
        settings: ExtractionSettings,
        rules: Rules,
    ) -> None:
        """There must be at least one batch. The partitions keep the order of the batches."""
        cache.mkdir(parents=True, exist_ok=True)
        self.settings, self.rules = settings, rules
        self.unparsed: dict[str, int] = {}
        """Articles that no pipeline read, by language. `und` is text wrongly marked as English."""
        self.cache = ParseCache(cache)
        self._pipelines: dict[str, Pipeline] = {}
        self._extractor_digests: dict[str, str | None] = {}
        self._folder = cache
        self.read(batches)

    def read(self, batches: Iterable[pl.DataFrame]) -> None:
        """Make these the run's articles."""
        self.articles = PartitionedTable(self._folder)
        rows, size = [], 0
        for batch in batches:
            part, size = size // PART_BYTES, size + int(min(batch.estimated_size(), PART_BYTES))
            self.articles.add(part, batch)
            batch = batch.with_columns(extractor=self._extractors(batch["language"]))
            keys = pl.Series(_keys(batch), dtype=pl.String)
            rows.append(
                batch.select("id", "language", "extractor", key=keys, length=LENGTH, part=part)
            )
        self.rows = pl.concat(rows, rechunk=True)
        """Each article's `id`, `language`, `extractor`, `length`, `part` and its text's `key`."""

    def another(self, batches: Iterable[pl.DataFrame]) -> "ExtractionRun":
        """A run over other articles, with the same cache."""
        run = copy(self)
        run.read(batches)
        return run

    def include(self, unread: pl.DataFrame) -> bool:
        """Add `rows` of an earlier run without reading their articles. Their `part` is null.

        Return False, and add none, if one of them would have to be parsed again.
        """
        missing = unread.drop_nulls("key").join(self.cache.index(), on="key", how="anti")
        if missing.height or not unread["extractor"].equals(self._extractors(unread["language"])):
            return False
        unread = unread.with_columns(part=None).select(self.rows.columns).cast(self.rows.schema)
        self.rows = pl.concat([self.rows, unread])
        return True

    def languages(self) -> list[str]:
        """The articles' languages, the commonest first."""
        counts = self.rows["language"].value_counts()
        return counts.sort("count", "language", descending=[True, False])["language"].to_list()

    def parse_new(self, ray: str | None = None) -> int:
        """Run spaCy on the texts that are not in the cache, and return their number."""
        counts = Counter(dict(self.rows["language"].value_counts().sort("language").iter_rows()))
        for language in counts:
            if language not in self._pipelines:
                _warn_unparsed(counts[language], no_pipeline(language))
        new = self.rows.drop_nulls("key").join(self.cache.index(), on="key", how="anti")
        new = new.unique("key")
        for language in new["language"].unique().sort():
            try:
                self._pipelines[language].make_ready()
                if language == "en":
                    encoder_folder(self.settings.encoder)
            except NewskgError as error:
                # A few stray articles in another language should not stop a build.
                if language in self.settings.pipelines or counts[language] == max(counts.values()):
                    raise
                _warn_unparsed((new["language"] == language).sum(), str(error))
                new = new.filter(pl.col("language") != language)
        if new.height:
            texts, characters = self._texts(new), int(new["length"].sum())
            with task("Finding names and facts", total=new.height) as advance:
                for found in parse_texts(texts, characters, self.settings, self.rules, ray):
                    self.cache.add(found)
                    advance(found.height)
        self.forget_others()
        self._count_unparsed(counts)
        return new.height

    def forget_others(self) -> None:
        """Delete the cached results of all texts but those of these articles."""
        self.cache.keep_only(self.rows["key"].drop_nulls())

    def digest(self) -> str:
        """A digest that changes whenever the extracted mentions and facts could change."""
        return _digest(self.cache.index().hash_rows().sum())

    def found(self, shards: Iterable[Shard]) -> Found:
        """The rows of these shards, for each article that was read and has their text."""
        found = Found(*(self.articles.another() for _ in Found._fields))
        rows = self.rows.select("key", "part", article_id="id").drop_nulls()
        with task("Gathering names and facts", rows["key"].n_unique()) as advance:
            for shard in shards:
                texts = shard.keys.to_frame().with_row_index("text_number").join(rows, on="key")
                named = _for_each_article(texts, shard.mentions)
                found.mentions.scatter(named.select(*MENTIONS, pl.exclude(MENTIONS.names())))
                facts = _with_ids(_for_each_article(texts, shard.facts))
                found.facts.scatter(facts.select(*STATED, "part"))
                found.reports.scatter(_with_ids(_for_each_article(texts, shard.reports)))
                found.quotes.scatter(_for_each_article(texts, shard.quotes))
                advance(len(shard.keys))
        return found

    def _extractors(self, languages: pl.Series) -> pl.Series:
        """The digest of each language's extractor, or null if it has no pipeline."""
        for language in set(languages.unique()) - set(self._extractor_digests):
            self._extractor_digests[language] = None
            if pipeline := find_pipeline(language, self.settings):
                self._pipelines[language] = pipeline
                self._extractor_digests[language] = _extractor_digest(pipeline, self.rules)
        return languages.replace_strict(self._extractor_digests, return_dtype=pl.String)

    def _texts(self, new: pl.DataFrame) -> Iterator[pl.DataFrame]:
        together = "language", "part"
        for rows in new.sort(together).partition_by(together):
            articles = self.articles.read(rows["part"][0], ("id", *CONTENT))
            yield rows.select("id", "language", "key").join(articles, on="id").sort("key")

    def _count_unparsed(self, counts: Counter[str]) -> None:
        read = self.rows.join(self.cache.index(), on="key")
        counts.subtract(dict(read["language"].value_counts().iter_rows()))
        if (foreign := read.filter("foreign")["id"].sort()).len():
            counts[UNDETERMINED] += foreign.len()
            _warn_unparsed(
                foreign.len(),
                f"Their language is given as English, and their text is not (see '{foreign[0]}'). "
                "Ingest them again with a `language` field, or after setting `language` in "
                "newskg.toml.",
            )
        self.unparsed = dict(+counts)


def _keys(articles: pl.DataFrame) -> Iterator[str | None]:
    """Each article's cache key, which changes whenever the article's results could change."""
    for extractor, *fields, annotations in articles.select("extractor", *CONTENT).iter_rows():
        yield extractor and _digest(extractor, *fields, annotations or None)


def _warn_unparsed(count: float, reason: str) -> None:
    noun = "article was" if count == 1 else "articles were"
    log.warning("%s %s not read for names and facts. %s", f"{count:,}", noun, reason)


def _extractor_digest(pipeline: Pipeline, rules: Rules) -> str:
    """A digest of everything but the text that decides the results of extraction."""
    shared = _digest(EXTRACTOR_VERSION, version("spacy"), rules.names, rules.for_parsing())
    return _digest(shared, pipeline.name, pipeline.version, weights_digest())


def _digest(*values: object) -> str:
    return blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=16).hexdigest()


def _for_each_article(texts: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Repeat a text's rows for each article that has the text. They stay together and in order."""
    joined = texts.join(rows, on="text_number", maintain_order="left_right")
    return joined.drop("key", "text_number")


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    ids = [_digest(*row)[:16] for row in rows.select("article_id", "statement").iter_rows()]
    return rows.with_columns(id=pl.Series(ids, dtype=pl.String)).drop("statement")
