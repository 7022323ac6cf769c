"""From a typed name to the entities that it may mean, whatever its titles and typing errors.

Neither store can find a word by edit distance, so names are searched in memory, in the last
build's tables.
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

COLUMNS = ["id", "name", "type", "articles", "qid", "aliases", "guessed"]

# A match scores ln(1 + articles), less these costs. So a cost of 3 puts a name level with a
# perfect match that is in 20 times fewer articles.
LONGER_NAME = 1.0
OTHER_SPACING = 1.0
START_OF_WORD = 1.5
OMITTED_TITLE = 2.0
EDIT = 3.0
INSIDE_WORD = 4.0

# People type these beside a name that does not hold them: Mr Blair, Microsoft Corp.
OPTIONAL_WORDS = TITLE_PARTS | LEGAL_FORMS | {"the", "lord", "lady"}
LETTERS_FOR_ONE_EDIT, LETTERS_FOR_TWO_EDITS = 3, 7
# Longer text is not a name, and each word costs a pass over the vocabulary.
MOST_WORDS, MOST_CHARACTERS = 20, 300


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
        """The best matches. `guessed` says that one matches only if the text is misspelt."""
        check_text(text, "The name")
        words = pl.select(name_words_column(pl.lit(text))).item().split()
        if not words or len(words) > MOST_WORDS or len(text) > MOST_CHARACTERS:
            return []
        matches = pl.concat([self._by_words(words), self._by_letters(words)])
        articles = pl.lit(self._entities["articles"]).gather(pl.col("row"))
        # A name that is typed in full comes first, however rare. Only titles may differ.
        best = (
            matches.with_columns(score=articles.log1p() - pl.col("cost"))
            .sort("whole", "score", ~pl.col("guessed"), -pl.col("row").cast(int), descending=True)
            .unique("row", keep="first", maintain_order=True)
        )
        # A guess is offered only if it is likelier than everything that matches as typed.
        to_beat = pl.col("score").filter(~pl.col("guessed")).max().fill_null(-math.inf)
        best = best.filter(~pl.col("guessed") | (pl.col("score") > to_beat)).head(limit)
        return self._entities[best["row"]].with_columns(best["guessed"]).to_dicts()

    def _by_words(self, words: list[str]) -> pl.DataFrame:
        """The spellings that have each of these words, or something like it, in any order."""
        required = [word for word in words if word not in OPTIONAL_WORDS] or words
        names, name = self._names, pl.col("text")
        costs = []
        for word in required:
            near = self._near(word)
            # Two Latin letters are inside too many words, as "us" is in "Australia".
            as_typed = f" {word}" if word.isascii() and len(word) <= 2 else word
            names = names.filter(name.str.contains_any([as_typed, *near]))
            costs.append(_cost(word, near))
        titles = [_has(f" {word} ") for word in words if word not in required]
        omitted = len(titles) - pl.sum_horizontal(pl.lit(0), *titles)
        longer = name.str.count_matches(" ", literal=True) - 1 > len(words) - omitted
        spelling = pl.sum_horizontal(costs)
        return names.select(
            "row",
            cost=spelling + OMITTED_TITLE * omitted + LONGER_NAME * longer,
            guessed=~pl.all_horizontal(map(_has, required)),
            whole=(spelling == 0) & ~longer,
        )

    def _by_letters(self, words: list[str]) -> pl.DataFrame:
        """The spellings that differ from these words only in their spaces."""
        letters = " ?".join(map(re.escape, "".join(words)))
        found = self._names.filter(pl.col("text").str.contains(f"^ {letters} $"))
        return found.select("row", cost=OTHER_SPACING, guessed=False, whole=False)

    def _near(self, word: str) -> dict[str, int]:
        """The known words that this one may be a misspelling of, each between spaces."""
        edits = (len(word) >= LETTERS_FOR_ONE_EDIT) + (len(word) >= LETTERS_FOR_TWO_EDITS)
        if not edits or word.isdecimal():
            return {}
        # OSA is Levenshtein's distance, in which swapping two neighbours is also one edit.
        found = process.extract(
            word, self._vocabulary, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return {f" {other} ": int(distance) for other, distance, _ in found}


def _cost(word: str, near: dict[str, int]) -> pl.Expr:
    def within(edits: int) -> pl.Expr:
        return _has(*(other for other, distance in near.items() if distance == edits))

    return (
        pl.when(_has(f" {word} "))
        .then(0.0)
        .when(_has(f" {word}"))
        .then(START_OF_WORD)
        .when(within(1))
        .then(EDIT)
        .when(_has(word))
        .then(INSIDE_WORD)
        .otherwise(2 * EDIT)
    )


def _has(*parts: str) -> pl.Expr:
    return pl.col("text").str.contains_any(list(parts)) if parts else pl.lit(False)


_lock = threading.Lock()
_last: dict[tuple[Path, str], NameIndex] = {}


def search_entities(storage: WorkspaceStorage, text: str, limit: int) -> Rows:
    """Search the last build's names. Their index is kept until another build's is needed."""
    if limit < 0:
        raise NewskgError(f"limit must be 0 or more, not {limit}.")
    if not (record := last_record(storage)):
        return Rows((), COLUMNS)
    key = storage.root.absolute(), record.id
    with _lock:
        if key not in _last:
            _last.clear()
            _last[key] = NameIndex(_entities(BuildOutput(storage)))
        index = _last[key]
    return Rows(index.search(text, limit), COLUMNS)


def _entities(built: BuildOutput) -> pl.DataFrame:
    def count(mentions: pl.LazyFrame) -> pl.DataFrame:
        counts = mentions.group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
        return counts.collect(engine="streaming")

    entities = built.table("entities", "id", "name", "type", "qid", "aliases")
    return entities.join(built.use("mentions", count), on="id", how="left").select(
        "id",
        "name",
        "type",
        pl.col("articles").fill_null(0),
        "qid",
        pl.col("aliases").fill_null([]),
    )
