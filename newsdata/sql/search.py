"""The index of articles' words: FTS5 in SQLite, and GIN in PostgreSQL.

Words are cut here and not by the database, so that both find the same articles.
"""

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NewskgError
from newsdata.sql.schema import search
from newsdata.tables import TEXT_FIELDS, UNSPACED, or_opening

MOST_SEARCHED_WORDS = 50
SPACED_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]+"
# A word of the title stands a second time, behind this.
IN_TITLE = "_"
# In a script without spaces a search may begin anywhere, so each character begins a word this long.
WINDOW = 4
# In characters. PostgreSQL takes 2 kB for a word, and 1 MB for those of one article.
LONGEST_WORD, LONGEST_ENTRY = 100, 200_000


def entries(articles: pl.DataFrame) -> pl.Series:
    """What is indexed of each."""
    text = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    title, whole = map(_words, articles.select(or_opening("title"), text=text))
    marked = (" " + title).str.replace_all(r" (\S)", f" {IN_TITLE}$1")
    return (marked + " " + whole).str.head(LONGEST_ENTRY).str.strip_chars()


def searched_words(text: str) -> list[str]:
    words = _words(pl.Series([text])).item().split()
    if len(words) > MOST_SEARCHED_WORDS:
        raise NewskgError(f"A search takes up to {MOST_SEARCHED_WORDS} words.")
    return words


def hits(words: list[str], in_file: bool) -> sa.Subquery:
    """`serial` and `titled` of the articles that have all of these words."""
    anywhere, in_title = (_matching([mark + w for w in words], in_file) for mark in ("", IN_TITLE))
    both = sa.union_all(anywhere, in_title).subquery()
    titled = (sa.func.count() > 1).label("titled")
    return sa.select(both.c.rowid.label("serial"), titled).group_by(both.c.rowid).subquery()


def _matching(words: list[str], in_file: bool) -> sa.Select:
    """The serials of the articles in which each of these begins a word."""
    if in_file:
        found = sa.literal_column(search.name).match(" ".join(f'"{word}"*' for word in words))
    else:
        from sqlalchemy.dialects.postgresql import TSQUERY

        indexed = sa.func.array_to_tsvector(sa.func.string_to_array(search.c.words, sa.text("' '")))
        asked = " & ".join(f"'{word}':*" for word in words)
        found = indexed.bool_op("@@")(sa.cast(asked, TSQUERY))
    return sa.select(search.c.rowid).where(found)


def _words(texts: pl.Series) -> pl.Series:
    """Each word once, in small letters and without accents, with a space between them."""
    plain = texts.fill_null("").str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
    words = plain.str.to_lowercase().str.extract_all(SPACED_WORD)
    runs = plain.str.extract_all(f"[{UNSPACED}]+").list.join(" ")
    for skipped in range(WINDOW) if (runs != "").any() else ():
        rest = runs.str.replace_all(rf"\S{{0,{skipped}}}(\S*)", "$1")
        words = words.list.concat(rest.str.extract_all(rf"\S{{1,{WINDOW}}}"))
    cut = words.list.eval(pl.element().str.head(LONGEST_WORD))
    return cut.list.unique(maintain_order=True).list.join(" ")
