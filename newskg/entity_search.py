"""Fuzzy search for entities by name. It tolerates titles, partial names and typing errors.

Neither graph store can search by edit distance, so the last build's names are searched in memory.
"""

import math
import re
import threading
from pathlib import Path
from typing import Any

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from cypher import Rows
from cypher.guard import check_text
from kg_build.mentions.english import LEGAL_FORMS, TITLE_PARTS
from kg_build.record import last_record
from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newsdata.text import name_words_column

COLUMNS = ["id", "name", "type", "articles", "qid", "aliases", "description", "guessed"]

# A match scores ln(1 + the entity's number of articles), minus these costs. So a match with a cost
# of 3 ties with a perfect match that is in 20 times fewer articles.
LONGER_NAME = 1.0
OTHER_SPACING = 1.0
START_OF_WORD = 1.5
OMITTED_TITLE = 2.0
EDIT = 3.0
INSIDE_WORD = 4.0

# People type these words even if the stored name lacks them: Mr Blair, Microsoft Corp.
OPTIONAL_WORDS = TITLE_PARTS | LEGAL_FORMS | {"the", "lord", "lady"}
LETTERS_FOR_ONE_EDIT, LETTERS_FOR_TWO_EDITS = 3, 7
# Longer text is not a name, and each word costs a pass over the vocabulary.
MAX_WORDS, MAX_CHARACTERS = 20, 300

_lock = threading.Lock()
_cached_index: dict[tuple[Path, str], "NameIndex"] = {}


def search_entities(storage: WorkspaceStorage, text: str, limit: int) -> Rows:
    """Search the last build's names. Only the most recently used build's index is cached."""
    if limit < 0:
        raise NewskgError(f"limit must be 0 or more, not {limit}.")
    if not (record := last_record(storage)):
        return Rows((), COLUMNS)
    key = storage.root.absolute(), record.id
    with _lock:
        if key not in _cached_index:
            _cached_index.clear()
            _cached_index[key] = NameIndex(_read_entities(BuildOutput(storage)))
        index = _cached_index[key]
    return Rows(index.search(text, limit), COLUMNS)


class NameIndex:
    def __init__(self, entities: pl.DataFrame) -> None:
        """`entities` has `id`, `name`, `aliases` and `articles`. Matches keep all its columns."""
        self._entities = entities.sort("id")
        spellings = self._entities.select(text=pl.concat_list("name", "aliases"))
        self._names = (
            spellings.with_row_index("row")
            .explode("text")
            .select("row", text=name_words_column(pl.col("text")))
            .unique()
        )
        """A row for each spelling of each entity."""
        words = self._names["text"].str.split(" ").explode().drop_nulls().unique()
        self._vocabulary: list[str] = words.to_list()

    def search(self, text: str, limit: int) -> list[dict[str, Any]]:
        """The best matches. `guessed` marks an entity that matches only if `text` is misspelt."""
        check_text(text, "The name")
        words = pl.select(name_words_column(pl.lit(text))).item().split()
        if not words or len(words) > MAX_WORDS or len(text) > MAX_CHARACTERS:
            return []
        matches = pl.concat([self._by_words(words), self._by_letters(words)])
        articles = pl.lit(self._entities["articles"]).gather(pl.col("row"))
        # A name that is typed in full comes first, however rare. Only titles may differ.
        best = (
            matches.with_columns(score=articles.log1p() - pl.col("cost"))
            .sort("whole", "score", ~pl.col("guessed"), -pl.col("row").cast(int), descending=True)
            .unique("row", keep="first", maintain_order=True)
        )
        # A spelling correction is offered only if it outscores every name that matches as typed.
        best_unguessed = pl.col("score").filter(~pl.col("guessed")).max().fill_null(-math.inf)
        best = best.filter(~pl.col("guessed") | (pl.col("score") > best_unguessed)).head(limit)
        return self._entities[best["row"]].with_columns(best["guessed"]).to_dicts()

    def _by_words(self, words: list[str]) -> pl.DataFrame:
        """The spellings that contain each of these words, or a similar word, in any order."""
        required = [word for word in words if word not in OPTIONAL_WORDS] or words
        names, name = self._names, pl.col("text")
        costs = []
        for word in required:
            similar = self._similar_words(word)
            # One or two Latin letters must start a word, or "us" would match "Australia".
            as_typed = f" {word}" if word.isascii() and len(word) <= 2 else word
            names = names.filter(name.str.contains_any([as_typed, *similar]))
            costs.append(_word_cost(word, similar))
        titles = [_contains(f" {word} ") for word in words if word not in required]
        omitted = len(titles) - pl.sum_horizontal(pl.lit(0), *titles)
        longer = name.str.count_matches(" ", literal=True) - 1 > len(words) - omitted
        spelling = pl.sum_horizontal(costs)
        return names.select(
            "row",
            cost=spelling + OMITTED_TITLE * omitted + LONGER_NAME * longer,
            guessed=~pl.all_horizontal(map(_contains, required)),
            whole=(spelling == 0) & ~longer,
        )

    def _by_letters(self, words: list[str]) -> pl.DataFrame:
        """The spellings that differ from these words only in their spaces."""
        letters = " ?".join(map(re.escape, "".join(words)))
        found = self._names.filter(pl.col("text").str.contains(f"^ {letters} $"))
        return found.select("row", cost=OTHER_SPACING, guessed=False, whole=False)

    def _similar_words(self, word: str) -> dict[str, int]:
        """The known words a few edits from `word`, padded with spaces, with their distances."""
        edits = (len(word) >= LETTERS_FOR_ONE_EDIT) + (len(word) >= LETTERS_FOR_TWO_EDITS)
        if not edits or word.isdecimal():
            return {}
        # OSA is Levenshtein's distance, in which swapping two neighbours is also one edit.
        found = process.extract(
            word, self._vocabulary, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return {f" {other} ": int(distance) for other, distance, _ in found}


def _word_cost(word: str, similar: dict[str, int]) -> pl.Expr:
    """For each spelling, the cost of its best match to one typed word."""
    one_edit_away = [other for other, distance in similar.items() if distance == 1]
    return (
        pl.when(_contains(f" {word} "))
        .then(0.0)
        .when(_contains(f" {word}"))
        .then(START_OF_WORD)
        .when(_contains(*one_edit_away))
        .then(EDIT)
        .when(_contains(word))
        .then(INSIDE_WORD)
        .otherwise(2 * EDIT)
    )


def _contains(*parts: str) -> pl.Expr:
    return pl.col("text").str.contains_any(list(parts)) if parts else pl.lit(False)


def _read_entities(built: BuildOutput) -> pl.DataFrame:
    def count(mentions: pl.LazyFrame) -> pl.DataFrame:
        counts = mentions.group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
        return counts.collect(engine="streaming")

    entities = built.table("entities", "id", "name", "type", "qid", "aliases", "description")
    return entities.join(built.use("mentions", count), on="id", how="left").select(
        "id",
        "name",
        "type",
        pl.col("articles").fill_null(0),
        "qid",
        pl.col("aliases").fill_null([]),
        "description",
    )
