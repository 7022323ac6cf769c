"""Folding: the ways in which a text is simplified, so that its spellings compare equal.

The results are stored, in the graph, the search index, entities' ids and models' vocabularies. A
change to any of these functions therefore needs a migration. Those that end in `_column` work on
polars strings. Polars can only lower the case, so there `ß` does not become `ss` by itself.
"""

import unicodedata
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import polars as pl

Column = TypeVar("Column", "pl.Expr", "pl.Series")

# Latin, Greek and Cyrillic accents. In other scripts a combining mark makes another letter.
_FIRST_ACCENT, _LAST_ACCENT = "\u0300", "\u036f"
_ACCENTS = dict.fromkeys(range(ord(_FIRST_ACCENT), ord(_LAST_ACCENT) + 1))
_STRAIGHT_PUNCTUATION = str.maketrans("‘’ʼ“”‐‑–—", "'''\"\"----")


def strip_accents(text: str) -> str:
    """Ligatures and full-width letters become plain letters too."""
    return unicodedata.normalize("NFKD", text).translate(_ACCENTS)


def fold(name: str) -> str:
    """A name without its letter case, accents, curly quotes and extra spaces."""
    if not name.isascii():
        name = strip_accents(name).translate(_STRAIGHT_PUNCTUATION)
    return " ".join(name.casefold().split())


def fold_case(name: str) -> str:
    """A name without its letter case. It keeps accents, and so tells Zoë from Zoe."""
    return unicodedata.normalize("NFC", name).casefold().strip()


def strip_accents_column(texts: Column) -> Column:
    return texts.str.normalize("NFKD").str.replace_all(f"[{_FIRST_ACCENT}-{_LAST_ACCENT}]", "")


def lower_column(texts: Column) -> Column:
    """In small letters, with plain letters for ligatures and full-width ones. Accents stay."""
    return texts.str.normalize("NFKC").str.to_lowercase()


def name_words_column(names: "pl.Expr") -> "pl.Expr":
    """Each name's words in small letters, without accents or punctuation, each between spaces."""
    plain = (
        strip_accents_column(names)
        .str.to_lowercase()
        .str.replace_all("[.'‘’ʼ]", "")
        .str.replace_many(["ß", "ς", "ø", "æ", "ł"], ["ss", "σ", "o", "ae", "l"])
    )
    # C++ and AT&T keep their signs.
    return (" " + plain + " ").str.replace_all(r"[^\p{L}\p{M}\p{N}+&#]+", " ")
