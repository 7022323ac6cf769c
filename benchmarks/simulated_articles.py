"""Simulated articles: copies of real ones, each with its names spelt another way.

In each copy, every word that is only a name takes a spelling drawn by a power law. So some people
and companies are everywhere, most are rare, and new ones never stop coming. First names change now
and then, which gives a surname many bearers. Countries, cities, acronyms and names made of ordinary
words stay as they are, and become hubs. A spelling keeps its word's length, so offsets hold.
"""

import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from hashlib import shake_128
from pathlib import Path
from random import Random

import polars as pl

from kg_build.build import open_extraction
from kg_build.extraction import ExtractionRun
from kg_build.mentions.gazetteers import CITIES, is_given_name, known_place
from kg_build.mentions.spellings import is_common
from kg_build.parse_cache import FULL_SHARD, ParseCache
from kg_build.rules import Rules
from newsdata.sql import schema
from newsdata.sql.database import new_revision
from newsdata.storage import WorkspaceStorage
from newsdata.tables import TEXT_FIELDS

# With n copies, a word has about n to this power of spellings (Heaps' law).
GROWTH = 0.7
OTHER_FIRST_NAME = 0.1
WORD = r"\b[A-Z][a-z]{2,}\b"
VOWELS, CONSONANTS = "aeiou", "bdfghklmnprtvz"
FIRST_DAY, BETWEEN_COPIES = datetime(2005, 1, 1, tzinfo=UTC), timedelta(days=14)
INGESTED = ("id", *TEXT_FIELDS, "category", "published_at")


class Originals:
    """The articles of a built workspace, or the first `most` in a fixed random order."""

    def __init__(self, workspace: Path, most: int | None = None) -> None:
        storage = WorkspaceStorage(workspace)
        archive = open_extraction(storage)
        found = pl.read_parquet(storage.extractions / "*.parquet")
        every = archive.articles.whole().hstack(archive.rows.select("key")).join(found, on="key")
        self._rows = every.sort("id").sample(fraction=1, shuffle=True, seed=0)[:most]
        self._found_columns = found.columns

        names = self._rows["mentions"].explode().struct.field("name").drop_nulls()
        self._first_names: dict[int, list[str]] = defaultdict(list)
        self._changing = []
        for word in _words(names):
            if is_given_name(word.lower()):
                self._first_names[len(word)].append(word)
            elif not (is_common(word) or known_place(word) or word.lower() in CITIES):
                self._changing.append(word)
        # Every word has a replacement, the longest first, so that none is changed in part.
        texts = self._rows.select(pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True))
        words = _words(pl.concat([texts.to_series(), names]))
        self._unchanged = {word: word for word in sorted(words, key=len, reverse=True)}

    def __len__(self) -> int:
        return len(self._rows)

    def real(self) -> pl.DataFrame:
        """The articles themselves, as `ingest` takes them."""
        return self._rows.select(INGESTED)

    def copy(self, number: int) -> pl.DataFrame:
        """Simulated articles, as `ingest` takes them."""
        return self._copy(number, self._spellings(number)).select(INGESTED)

    def fill(self, workspace: Path, size: int) -> int:
        """Put simulated articles and their extractions straight into a new workspace.

        Return the number of their mentions. The index for searching articles stays empty.
        """
        storage, mentions, shard = WorkspaceStorage(workspace), 0, []
        storage.create()
        cache, settings, rules = (
            ParseCache(storage.extractions),
            storage.settings.extraction,
            Rules(),
        )
        with storage.catalogue.database.writing() as connection:
            for number, start in enumerate(range(0, size, len(self))):
                spellings = self._spellings(number)
                rows = self._copy(number, spellings).head(size - start)
                stored = rows.select(*INGESTED, "language", "ingested_at")
                stored = stored.with_columns(pl.selectors.datetime().dt.epoch("us"))
                connection.execute(schema.articles.insert(), stored.to_dicts())

                with tempfile.TemporaryDirectory() as empty:
                    texts = rows.drop("mentions", "facts")
                    keyed = ExtractionRun([texts], Path(empty), settings, rules)
                found = rows.with_columns(
                    keyed.rows["key"],
                    _respelt_in("mentions", ("name", "text"), spellings),
                    _respelt_in("facts", ("sentence",), spellings),
                )
                mentions += int(found["mentions"].list.len().sum())
                shard.append(found.select(self._found_columns).unique("key"))
                if sum(map(len, shard)) >= FULL_SHARD or start + len(self) >= size:
                    cache.add(pl.concat(shard))
                    shard = []
            new_revision(connection)
        return mentions

    def _copy(self, number: int, spellings: dict[str, str]) -> pl.DataFrame:
        ids = [shake_128(f"{number} {old}".encode()).hexdigest(8) for old in self._rows["id"]]
        # Even an article with no name that changes is a new text.
        ending = f"\n\nThis is simulated copy {number}."
        return self._rows.with_columns(
            _respelt(pl.col(TEXT_FIELDS), spellings),
            id=pl.Series(ids),
            published_at=FIRST_DAY + number * BETWEEN_COPIES,
            annotations=pl.lit(None, self._rows["annotations"].dtype),
        ).with_columns(body=pl.col("body").fill_null("") + ending)

    def _spellings(self, number: int) -> dict[str, str]:
        random, spellings = Random(number), self._unchanged.copy()
        for word in self._changing:
            if (rank := int(random.paretovariate(1 / GROWTH - 1))) > 1:
                spellings[word] = _spelling(word, rank)
        for alike in self._first_names.values():
            for name in alike:
                if random.random() < OTHER_FIRST_NAME:
                    spellings[name] = random.choice(alike)
        return spellings


def _words(texts: pl.Series) -> list[str]:
    return texts.str.extract_all(WORD).explode().drop_nulls().unique().sort().to_list()


def _spelling(word: str, rank: int) -> str:
    """A made-up word with the same initial, pattern of vowels and any final `s`."""
    stem = word.removesuffix("s")
    kinds = [VOWELS if letter in VOWELS else CONSONANTS for letter in stem[1:]]
    draws = shake_128(f"{word} {rank}".encode()).digest(len(kinds))
    letters = (kind[draw % len(kind)] for kind, draw in zip(kinds, draws, strict=True))
    return word[0] + "".join(letters) + word[len(stem) :]


def _respelt(text: pl.Expr, spellings: dict[str, str]) -> pl.Expr:
    return text.str.replace_many(spellings, leftmost=True)


def _respelt_in(column: str, fields: tuple[str, ...], spellings: dict[str, str]) -> pl.Expr:
    changed = (_respelt(pl.field(name), spellings) for name in fields)
    return pl.col(column).list.eval(pl.element().struct.with_fields(*changed))
