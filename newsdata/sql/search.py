"""Full-text search over articles, with FTS5 in SQLite and a GIN index in PostgreSQL.

Texts are tokenised here and not by the database, so that both databases find the same articles.
"""

import re
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NewskgError
from newsdata.progress import task
from newsdata.sql.schema import articles, listing, search
from newsdata.tables import TEXT_FIELDS, UNSPACED, or_opening
from newsdata.text import strip_accents_column
from newsdata.text import words as word_set

MAX_QUERY_WORDS = 50
SPACED_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]+"
# Each word of the title is indexed a second time, with this prefix.
IN_TITLE = "_"
# An abbreviation is indexed a second time, without its dots and with this suffix. So a search for
# US finds U.S., but not "us".
ABBREVIATED = "_"
DOTTED = r"[A-Za-z](?:\.[A-Za-z])+"
# U.S., US, and the initials of J. K. Rowling. A Unicode word boundary would be many times slower.
ABBREVIATION = rf"(?-u:\b)(?:{DOTTED}|[A-Z]{{2,6}}|[A-Z](?:\. [A-Z])+)(?-u:\b)"
# The endings of an English noun's singular and plural.
ENDINGS = (
    *(("", "s"), ("y", "ies"), ("man", "men"), ("child", "children"), ("sis", "ses")),
    *((ending, f"{ending}es") for ending in ("s", "x", "z", "ch", "sh", "o")),
    *(("f", "ves"), ("fe", "ves")),
)
NO_PLURALS = word_set("news aids goods means blues wales leeds his its has was")
SHORTEST_NOUN = 3
# In a script without spaces a word may start anywhere, so n-grams of this length are indexed.
WINDOW = 4
# In characters. PostgreSQL allows 2 kB for a word, and 1 MB for all words of one article.
LONGEST_WORD, LONGEST_ENTRY = 100, 200_000
REINDEXED_AT_ONCE = 2_000


class SearchTerm(NamedTuple):
    """One word of a search."""

    forms: list[str]
    """The whole words that match, such as the singular and the plural."""
    prefix: str | None
    """A word that starts with this also matches, but ranks lower."""


def index_entries(articles: pl.DataFrame) -> pl.Series:
    """The text to index for each article: its tokens, with spaces between them."""
    text = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    title, whole = (
        _abbreviations(texts) + " " + _words(texts)
        for texts in articles.select(or_opening("title"), text=text)
    )
    marked = (" " + title).str.replace_all(r" (\S)", f" {IN_TITLE}$1")
    entry = (marked + " " + whole).str.replace_all("  +", " ")
    return entry.str.head(LONGEST_ENTRY).str.strip_chars()


def reindex(connection: sa.Connection) -> None:
    """Index every article again. A migration must call this when `index_entries` changes."""
    if not (count := connection.scalar(sa.select(sa.func.count()).select_from(listing))):
        return
    stored = sa.select(listing.c.serial, *articles.c[*TEXT_FIELDS]).join_from(
        listing, articles, listing.c.id == articles.c.id
    )
    schema = pl.Schema({"serial": pl.Int64} | dict.fromkeys(TEXT_FIELDS, pl.String))
    connection.execute(search.delete())
    with task("Indexing the articles' words, once", count) as advance:
        result = connection.execute(stored.execution_options(stream_results=True))
        for rows in result.partitions(REINDEXED_AT_ONCE):
            table = pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
            indexed = table.select(rowid="serial", words=index_entries(table))
            connection.execute(search.insert(), indexed.to_dicts())
            advance(len(rows))


def parse_query(text: str) -> list[SearchTerm]:
    dotted = rf"\b{DOTTED}\b"
    rest = re.sub(rf"{dotted}|(?<=[\w.])['’]s\b", " ", text)
    capitals = _abbreviations(pl.Series([rest])).item().split()
    words = [_dotted(found) for found in re.findall(dotted, text)] + [
        SearchTerm(
            [word + ABBREVIATED] if word + ABBREVIATED in capitals else _inflected(word), word
        )
        for word in _words(pl.Series([rest])).item().split()
    ]
    if len(words) > MAX_QUERY_WORDS:
        raise NewskgError(f"A search takes up to {MAX_QUERY_WORDS} words.")
    return words


def search_hits(words: list[SearchTerm], is_sqlite: bool) -> sa.Subquery:
    """A subquery with `serial` and `relevance`, for the articles that have all of these words.

    Whole words rank above prefixes. After that, a match in the title ranks above one in the text.
    """
    whole = [SearchTerm(word.forms, None) for word in words]
    variants = [(words, "", 0), (words, IN_TITLE, 1), (whole, "", 2), (whole, IN_TITLE, 1)]
    found = sa.union_all(
        *(
            _matching(wanted, marker, is_sqlite).add_columns(sa.literal(points).label("points"))
            for wanted, marker, points in variants
        )
    ).subquery()
    relevance = sa.func.sum(found.c.points).label("relevance")
    return sa.select(found.c.rowid.label("serial"), relevance).group_by(found.c.rowid).subquery()


def _dotted(abbreviation: str) -> SearchTerm:
    letters = abbreviation.replace(".", "").lower()[:LONGEST_WORD]
    # A long abbreviation may be written as a word, like Nato. A short one would match "us".
    return SearchTerm([letters + ABBREVIATED] + [letters] * (len(letters) > 3), None)


def _inflected(word: str) -> list[str]:
    """The word, with its possible singulars and plurals. A form that does not exist is harmless.

    This is done in place of stemming, because a prefix search needs whole words in the index.
    """
    forms = [word]
    for singular, plural in ENDINGS:
        if word.endswith(singular):
            forms.append(word.removesuffix(singular) + plural)
        if word.endswith(plural):
            forms.append(word.removesuffix(plural) + singular)
    if len(word) < SHORTEST_NOUN or word in NO_PLURALS:
        return [word]
    return [form for form in forms if len(form) >= SHORTEST_NOUN and form not in NO_PLURALS]


def _matching(words: list[SearchTerm], marker: str, is_sqlite: bool) -> sa.Select:
    """The serial numbers of the articles that have each of these words with `marker` before it."""
    whole, prefix, either, both = (
        ('"{}"', '"{}"*', " OR ", " AND ") if is_sqlite else ("'{}'", "'{}':*", " | ", " & ")
    )

    def alternatives(word: SearchTerm) -> str:
        terms = [whole.format(marker + form) for form in word.forms]
        if word.prefix:
            terms.append(prefix.format(marker + word.prefix))
        return f"({either.join(terms)})"

    asked = both.join(map(alternatives, words))
    if is_sqlite:
        found = sa.literal_column(search.name).match(asked)
    else:
        from sqlalchemy.dialects.postgresql import TSQUERY

        indexed = sa.func.array_to_tsvector(sa.func.string_to_array(search.c.words, sa.text("' '")))
        found = indexed.bool_op("@@")(sa.cast(asked, TSQUERY))
    return sa.select(search.c.rowid).where(found)


def _abbreviations(texts: pl.Series) -> pl.Series:
    """The distinct abbreviations of each text, as they are indexed, with spaces between them."""
    letters = pl.element().str.replace_all("[. ]", "").str.to_lowercase().str.head(LONGEST_WORD)
    found = texts.fill_null("").str.extract_all(ABBREVIATION).list.eval(letters + ABBREVIATED)
    return found.list.unique(maintain_order=True).list.join(" ")


def _words(texts: pl.Series) -> pl.Series:
    """The distinct words of each text, in lower case, without accents, with spaces between them."""
    plain = strip_accents_column(texts.fill_null(""))
    words = plain.str.to_lowercase().str.extract_all(SPACED_WORD)
    runs = plain.str.extract_all(f"[{UNSPACED}]+").list.join(" ")
    for skipped in range(WINDOW) if (runs != "").any() else ():
        rest = runs.str.replace_all(rf"\S{{0,{skipped}}}(\S*)", "$1")
        words = words.list.concat(rest.str.extract_all(rf"\S{{1,{WINDOW}}}"))
    cut = words.list.eval(pl.element().str.head(LONGEST_WORD))
    return cut.list.unique(maintain_order=True).list.join(" ")
