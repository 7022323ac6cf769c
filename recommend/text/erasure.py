"""Erasing a removed article's words and entities from the vocabularies of saved models.

This is separate from `lexicon` so that a removal need not import torch.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from newsdata.tables import TEXT_FIELDS, words_of
from newsdata.text import lower_column
from recommend.graph import entity_keys
from recommend.text.tokens import category_word

VOCABULARY = "vocabulary.json"
# Replaces an erased word or entity, and can match no real one. Its row stays, so the weights fit.
ERASED = "[erased {}]"
ARTICLES_AT_ONCE = 5_000


class VocabularyEraser:
    """Takes the articles and entities (`id`, `name`, `type`, `qid`) that remain after a removal."""

    def __init__(self, articles: pl.DataFrame, entities: pl.DataFrame) -> None:
        self._articles, self._keys = articles, set(entity_keys(entities))
        categories = articles.select(category_word().unique()).to_series()
        self._present = {"", *categories}
        self._absent: set[str] = set()

    def vocabulary_for(self, folder: Path) -> dict[str, list[str]] | None:
        """A saved model's vocabulary with only what remains, or None if nothing would change."""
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
        """Record which words still occur in an article. All models share the results."""
        sought = set(words) - self._present - self._absent
        text = pl.concat_str(TEXT_FIELDS, separator="\n", ignore_nulls=True)
        for part in self._articles.iter_slices(ARTICLES_AT_ONCE):
            if not sought:
                break
            # Most words are found in the first parts. After that, this filter leaves few texts to
            # tokenise.
            likely = lower_column(text).str.contains_any(list(sought))
            found = part.filter(likely).select(words_of(text).explode().unique()).to_series()
            self._present |= sought.intersection(found)
            sought -= self._present
        self._absent |= sought
