"""Erasing a removed article's words and names from the vocabularies of saved models."""

import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from newsdata.tables import TEXT_FIELDS, words_of
from newsdata.text import lower_column
from recommend.graph import entity_keys
from recommend.text.tokens import category_word

VOCABULARY = "vocabulary.json"
# No text has such a word, and no entity such a key. The row stays, so the weights still fit.
ERASED = "[erased {}]"
ARTICLES_AT_ONCE = 5_000


class VocabularyEraser:
    """The articles and the graph's entities (`id`, `name`, `type`, `qid`) after a removal."""

    def __init__(self, articles: pl.DataFrame, entities: pl.DataFrame) -> None:
        self._articles, self._keys = articles, set(entity_keys(entities))
        categories = articles.select(category_word().unique()).to_series()
        self._present = {"", *categories}
        self._absent: set[str] = set()

    def vocabulary_for(self, folder: Path) -> dict[str, list[str]] | None:
        """A saved model's vocabulary with only what remains, or None if that changes nothing."""
        if not (folder / VOCABULARY).exists():
            return None
        saved = json.loads((folder / VOCABULARY).read_text(encoding="utf-8"))
        self._search(saved["words"])
        remaining = {"words": self._present, "entities": self._keys}
        erased = {
            kind: [
                name if name in known else ERASED.format(n) for n, name in enumerate(saved[kind])
            ]
            for kind, known in remaining.items()
            if kind in saved
        }
        return saved | erased if saved | erased != saved else None

    def _search(self, words: Iterable[str]) -> None:
        """Sort words into present and absent. Each is sought once, for all of the models."""
        sought = set(words) - self._present - self._absent
        text = pl.concat_str(TEXT_FIELDS, separator="\n", ignore_nulls=True)
        for part in self._articles.iter_slices(ARTICLES_AT_ONCE):
            if not sought:
                break
            # Most words are found in the first parts. After those, few texts have to be split.
            likely = lower_column(text).str.contains_any(list(sought))
            found = part.filter(likely).select(words_of(text).explode().unique()).to_series()
            self._present |= sought.intersection(found)
            sought -= self._present
        self._absent |= sought
