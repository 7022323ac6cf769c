"""The tables of a build that have rows for each article. Only changed articles get new rows.

Some follow from an article alone, and are written before entity resolution. The others also need
its entities. They are written again for an old article if one of its names has another entity now.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import NamedTuple

import polars as pl

from kg_build import assemble
from kg_build.curation import without_rejected
from kg_build.events.reports import between_entities
from kg_build.extraction import ExtractionRun, Found
from kg_build.increments import TableFolder
from kg_build.memo import FOLDER, Memo, digest_of
from kg_build.partitioned_table import PartitionedTable
from kg_build.quotes.table import quote_rows
from kg_build.record import RESOLVED_MENTIONS
from kg_build.relations import rejected_examples
from kg_build.resolution.cluster_table import cluster_rows, with_turns
from kg_build.resolution.descriptions import description_rows, with_qualifiers
from kg_build.resolution.entities import RESOLVED, name_rows, with_entities
from kg_build.stories.vectors import word_weights
from kg_build.tables import scan_table
from newsdata.decisions import Decision
from newsdata.tables import TEXT_FIELDS

# The tables that are not part of the graph. The function that makes each one describes it.
HEADINGS, CLUSTERS, NAMES, WORDS, TAUGHT, FACTS, REPORTS, DESCRIPTIONS = (
    f"{FOLDER}/{name}"
    for name in (
        *("headings", "clusters", "names", "words", "taught"),
        *("facts", "reports", "descriptions"),
    )
)
# The columns of the mentions that the export needs.
EXPORTED = "article_id", "field", "start", "end", "text", "type", "entity_id", "qid"
_ARTICLE, _PAIR = pl.col("article_id"), pl.col("source_id") + pl.col("target_id")

Add = Callable[[dict[str, pl.DataFrame]], None]


class Parsed(NamedTuple):
    """Some articles, and what was found in them."""

    run: ExtractionRun
    found: Found


def write_unresolved(folder: TableFolder, changed: Parsed, stale: pl.Series) -> None:
    """Write the tables that need no entities. `stale` are the articles whose old rows must go."""
    found = changed.found
    with _writing(folder, stale) as add:
        for articles, mentions, taught in zip(
            changed.run.articles.each(),
            found.mentions.each(),
            found.facts.each("article_id", *rejected_examples.COLUMNS),
            strict=True,
        ):
            add(
                {
                    HEADINGS: assemble.headings(articles),
                    CLUSTERS: cluster_rows(mentions, articles),
                    NAMES: name_rows(with_turns(mentions)),
                    WORDS: word_weights(articles),
                    TAUGHT: taught.drop_nulls("vector").sort("article_id", maintain_order=True),
                }
            )


def with_other_entities(names: PartitionedTable, namesakes: pl.Series, memo: Memo) -> pl.Series:
    """The articles whose resolved `names` differ from the last build's in a way that shows."""
    described = pl.col("entity_id").is_in(namesakes.implode())
    digest = digest_of(
        "article_id",
        "position",
        *RESOLVED[:-1],
        described.alias("described"),
        pl.when(described).then("qualifier"),
    )
    digests = pl.concat(
        with_qualifiers(part).select("article_id", digest=digest).group_by("article_id").sum()
        for part in names.each("article_id", "position", *RESOLVED)
    )
    before = memo.scan("resolved", digests.select("digest").clear()).collect()
    memo.keep("resolved", digests.select("digest"))
    return digests.join(before, on="digest", how="anti")["article_id"]


def write_resolved(
    folder: TableFolder,
    articles: Iterable[Parsed],
    stale: pl.Series,
    names: PartitionedTable,
    namesakes: pl.Series,
    decisions: list[Decision],
) -> None:
    """Write the tables that need entities, with new rows for these articles."""
    with _writing(folder, stale) as add:
        for texts, mentions, stated, reports, quotes in chain.from_iterable(
            _resolved_parts(parsed, names) for parsed in articles
        ):
            exported = mentions.sort("article_id", "sentence", "start").select(EXPORTED)
            add(
                {
                    RESOLVED_MENTIONS: exported,
                    "mentions": assemble.mention_edges(mentions),
                    assemble.SHARED_SENTENCES: assemble.shared_sentences(mentions),
                    "quotes": without_rejected(quote_rows(quotes, mentions), decisions),
                    FACTS: assemble.facts_between_entities(stated, mentions, texts),
                    REPORTS: between_entities(reports, mentions).sort("article_id", "id"),
                    DESCRIPTIONS: description_rows(mentions, namesakes),
                }
            )


def _resolved_parts(parsed: Parsed, names: PartitionedTable) -> Iterator[tuple[pl.DataFrame, ...]]:
    run, found = parsed
    own, parts = found.mentions.another(), run.rows.select("part", article_id="id").drop_nulls()
    for part in names.each("article_id", "turn", "name", *RESOLVED):
        own.scatter(part.join(parts, on="article_id"))
    mentions = map(with_entities, map(with_turns, found.mentions.each()), own.each())
    others = (table.each() for table in (found.facts, found.reports, found.quotes))
    return zip(run.articles.each("id", "published_at"), mentions, *others, strict=True)


def write_all_co_occurrences(folder: TableFolder, articles: PartitionedTable) -> None:
    pairs = articles.another()
    by_source = pairs.by_digest(pl.col("source_id").str.slice(1))
    for texts in articles.each("id", *TEXT_FIELDS):
        named = of_articles(folder.scan(assemble.SHARED_SENTENCES), texts["id"])
        pairs.scatter(assemble.quoted(assemble.pairs(named), texts).with_columns(by_source))
    with folder.writing("co_occurrences", pl.lit(True), _PAIR) as add:
        for part in pairs.each():
            add(assemble.co_occurrences(part))


def write_changed_co_occurrences(
    folder: TableFolder, stale: pl.Series, texts_of: Callable[[pl.Series], pl.DataFrame]
) -> None:
    """Count again each pair that a stale article names, or named in the last build."""
    assert folder.last
    before, now = (scan_table(at, assemble.SHARED_SENTENCES) for at in (folder.last, folder.path))
    changed = pl.concat(
        assemble.pairs(table.filter(_ARTICLE.is_in(stale.implode()))) for table in (before, now)
    ).select("source_id", "target_id")
    named = now.filter(pl.col("entity_id").is_in(pl.concat(changed).implode()))
    pairs = assemble.pairs(named, among=changed)
    is_changed = _PAIR.is_in(changed.select(_PAIR).to_series().implode())
    with folder.writing("co_occurrences", is_changed, _PAIR) as add:
        add(assemble.co_occurrences(assemble.quoted(pairs, texts_of(pairs["article_id"]))))


def of_articles(table: pl.LazyFrame, ids: pl.Series) -> pl.LazyFrame:
    """The rows of a range of articles. A table that is sorted by article is read only there."""
    first, last = (pl.lit(end, pl.String) for end in (ids.min(), ids.max()))
    return table.filter(_ARTICLE.is_between(first, last))


@contextmanager
def _writing(folder: TableFolder, stale: pl.Series) -> Iterator[Add]:
    """Yield the function that adds rows to tables, by name. Call it at least once."""
    with ExitStack() as stack:
        writers = {}

        def add(tables: dict[str, pl.DataFrame]) -> None:
            for name, rows in tables.items():
                if name not in writers:
                    writing = folder.writing(name, _ARTICLE.is_in(stale.implode()), _ARTICLE)
                    writers[name] = stack.enter_context(writing)
                writers[name](rows)

        yield add
