"""Text normalisation, so that different spellings of a name, word or language compare equal.

The results are stored in the graph, the search index, entity ids and models' vocabularies. A change
to the folding functions therefore needs a migration.

Functions that end in `_column` work on polars strings. Polars has lower-casing but no case folding,
so there `ß` does not become `ss` by itself.
"""

import re
import unicodedata
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import polars as pl

Column = TypeVar("Column", "pl.Expr", "pl.Series")

# Latin, Greek and Cyrillic accents. In other scripts a combining mark makes another letter.
_FIRST_ACCENT, _LAST_ACCENT = "\u0300", "\u036f"
_ACCENTS = dict.fromkeys(range(ord(_FIRST_ACCENT), ord(_LAST_ACCENT) + 1))
_STRAIGHT_PUNCTUATION = str.maketrans("‘’ʼ“”‐‑–—", "'''\"\"----")

# Each language that spaCy has a trained pipeline for: its ISO 639-1 code, other codes and its name.
_LANGUAGES = """
    ca cat catalan, da dan danish, de deu ger german, el ell gre greek, en eng english,
    es spa spanish, fi fin finnish, fr fra fre french, hr hrv croatian, it ita italian,
    ja jpn japanese, ko kor korean, lt lit lithuanian, mk mkd mac macedonian,
    nb no nor nob norwegian, nl nld dut dutch, pl pol polish, pt por portuguese,
    ro ron rum romanian, ru rus russian, sl slv slovenian, sv swe swedish, uk ukr ukrainian,
    zh zho chi chinese
"""
LANGUAGE_CODES = {
    name: names.split()[0] for names in _LANGUAGES.split(",") for name in names.split()
}


def strip_accents(text: str) -> str:
    """Remove accents. Ligatures and full-width letters also become plain letters."""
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
    """Lower-case texts, and replace ligatures and full-width letters. Accents are kept."""
    return texts.str.normalize("NFKC").str.to_lowercase()


def name_words_column(names: "pl.Expr") -> "pl.Expr":
    """Each name's words in lower case, without accents or punctuation, each between spaces."""
    plain = (
        strip_accents_column(names)
        .str.to_lowercase()
        .str.replace_all("[.'‘’ʼ]", "")
        .str.replace_many(["ß", "ς", "ø", "æ", "ł"], ["ss", "σ", "o", "ae", "l"])
    )
    # C++ and AT&T keep their signs.
    return (" " + plain + " ").str.replace_all(r"[^\p{L}\p{M}\p{N}+&#]+", " ")


def words(text: str) -> frozenset[str]:
    """A word list, from source text with white space between the words."""
    return frozenset(text.split())


def phrases(text: str) -> frozenset[str]:
    """A phrase list, from source text with commas between the phrases. Lines may break anywhere."""
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


def language_code(spelling: str) -> str | None:
    """`en` for `en-GB`, `EN`, `eng` or `English`. None if the text does not name a language."""
    name = re.split(r"[-_ ]", spelling.strip().lower())[0]
    return LANGUAGE_CODES.get(name) or (name if re.fullmatch("[a-z]{2,3}", name) else None)
