"""The index of articles' words: FTS5 in SQLite, and GIN in PostgreSQL.

Words are cut here and not by the database, so that both find the same articles.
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

MOST_SEARCHED_WORDS = 50
SPACED_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]+"
# A word of the title stands a second time, behind this.
IN_TITLE = "_"
# An abbreviation stands a second time, without its stops and before this. So US is U.S., not "us".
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
# In a script without spaces a search may begin anywhere, so each character begins a word this long.
WINDOW = 4
# In characters. PostgreSQL takes 2 kB for a word, and 1 MB for those of one article.
LONGEST_WORD, LONGEST_ENTRY = 100, 200_000
REINDEXED_AT_ONCE = 2_000


class Word(NamedTuple):
    """One word of a search."""

    forms: list[str]
    """The whole words that it stands for, such as its singular and its plural."""
    prefix: str | None
    """A word that only begins with this matches too, but less well."""


def entries(articles: pl.DataFrame) -> pl.Series:
    """What is indexed of each."""
    text = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    title, whole = (
        _abbreviations(texts) + " " + _words(texts)
        for texts in articles.select(or_opening("title"), text=text)
    )
    marked = (" " + title).str.replace_all(r" (\S)", f" {IN_TITLE}$1")
    entry = (marked + " " + whole).str.replace_all("  +", " ")
    return entry.str.head(LONGEST_ENTRY).str.strip_chars()


def reindex(connection: sa.Connection) -> None:
    """Index every article again. For a migration, after a change in what `entries` gives."""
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
            indexed = table.select(rowid="serial", words=entries(table))
            connection.execute(search.insert(), indexed.to_dicts())
            advance(len(rows))


def searched_words(text: str) -> list[Word]:
    dotted = rf"\b{DOTTED}\b"
    rest = re.sub(rf"{dotted}|(?<=[\w.])['’]s\b", " ", text)
    capitals = _abbreviations(pl.Series([rest])).item().split()
    words = [_dotted(found) for found in re.findall(dotted, text)] + [
        Word([word + ABBREVIATED] if word + ABBREVIATED in capitals else _inflected(word), word)
        for word in _words(pl.Series([rest])).item().split()
    ]
    if len(words) > MOST_SEARCHED_WORDS:
        raise NewskgError(f"A search takes up to {MOST_SEARCHED_WORDS} words.")
    return words


def _dotted(abbreviation: str) -> Word:
    letters = abbreviation.replace(".", "").lower()[:LONGEST_WORD]
    # A long one may be written as a word, as Nato is. A short one would find "us" and "who".
    return Word([letters + ABBREVIATED] + [letters] * (len(letters) > 3), None)


def _inflected(word: str) -> list[str]:
    """The word, and what may be its singular or its plural. A form that no text has does no harm.

    Unlike a stemmer, this leaves the index whole for searches by a word's beginning.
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


def hits(words: list[Word], in_file: bool) -> sa.Subquery:
    """`serial` and `relevance` of the articles that have all of these words.

    Whole words count for more than beginnings of words, and then a title for more than a text.
    """
    whole = [Word(word.forms, None) for word in words]
    ways = [(words, "", 0), (words, IN_TITLE, 1), (whole, "", 2), (whole, IN_TITLE, 1)]
    found = sa.union_all(
        *(
            _matching(wanted, mark, in_file).add_columns(sa.literal(points).label("points"))
            for wanted, mark, points in ways
        )
    ).subquery()
    relevance = sa.func.sum(found.c.points).label("relevance")
    return sa.select(found.c.rowid.label("serial"), relevance).group_by(found.c.rowid).subquery()


def _matching(words: list[Word], mark: str, in_file: bool) -> sa.Select:
    """The serials of the articles that have each of these words, behind this mark."""
    whole, prefix, either, both = (
        ('"{}"', '"{}"*', " OR ", " AND ") if in_file else ("'{}'", "'{}':*", " | ", " & ")
    )

    def alternatives(word: Word) -> str:
        terms = [whole.format(mark + form) for form in word.forms]
        if word.prefix:
            terms.append(prefix.format(mark + word.prefix))
        return f"({either.join(terms)})"

    asked = both.join(map(alternatives, words))
    if in_file:
        found = sa.literal_column(search.name).match(asked)
    else:
        from sqlalchemy.dialects.postgresql import TSQUERY

        indexed = sa.func.array_to_tsvector(sa.func.string_to_array(search.c.words, sa.text("' '")))
        found = indexed.bool_op("@@")(sa.cast(asked, TSQUERY))
    return sa.select(search.c.rowid).where(found)


def _abbreviations(texts: pl.Series) -> pl.Series:
    """Each once, as it is indexed, with a space between them."""
    letters = pl.element().str.replace_all("[. ]", "").str.to_lowercase().str.head(LONGEST_WORD)
    found = texts.fill_null("").str.extract_all(ABBREVIATION).list.eval(letters + ABBREVIATED)
    return found.list.unique(maintain_order=True).list.join(" ")


def _words(texts: pl.Series) -> pl.Series:
    """Each word once, in small letters and without accents, with a space between them."""
    plain = strip_accents_column(texts.fill_null(""))
    words = plain.str.to_lowercase().str.extract_all(SPACED_WORD)
    runs = plain.str.extract_all(f"[{UNSPACED}]+").list.join(" ")
    for skipped in range(WINDOW) if (runs != "").any() else ():
        rest = runs.str.replace_all(rf"\S{{0,{skipped}}}(\S*)", "$1")
        words = words.list.concat(rest.str.extract_all(rf"\S{{1,{WINDOW}}}"))
    cut = words.list.eval(pl.element().str.head(LONGEST_WORD))
    return cut.list.unique(maintain_order=True).list.join(" ")
