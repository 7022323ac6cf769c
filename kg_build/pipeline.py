"""The middle of a build: from the parse cache to the graph's tables.

`write_tables` runs entity resolution, entity linking, assembly and inference. Tables that grow with
the number of mentions are processed one partition of articles at a time, to limit memory.
"""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack
from pathlib import Path

import polars as pl
from loky import cpu_count

from kg_build import assemble, parse_cache
from kg_build.curation import without_rejected
from kg_build.events.nodes import assemble_events
from kg_build.events.reports import between_entities
from kg_build.extraction import ExtractionRun
from kg_build.inference import infer
from kg_build.inputs import InputSnapshot
from kg_build.knowledge import KnowledgeBaseIndex, link_entities, open_knowledge, statements_about
from kg_build.parse_cache import ParseCache, Shard
from kg_build.partitioned_table import ROW_GROUP, PartitionedTable, writing_parquet
from kg_build.quotes.table import quote_rows
from kg_build.record import REJECTED, REJECTED_REPORTS, RESOLVED_MENTIONS
from kg_build.rejections import without_restated
from kg_build.relations import rejected_examples
from kg_build.resolution.clusters import CLUSTER_COLUMNS
from kg_build.resolution.cross_document import GROUP_COLUMNS, group_clusters, with_years
from kg_build.resolution.descriptions import describe_namesakes
from kg_build.resolution.entities import Resolved, make_entities, with_group_names
from kg_build.resolution.within_document import cluster_mentions
from kg_build.standing import standing_tables
from kg_build.standing.changes import changes_that_happened, opened_facts
from kg_build.stories.table import find_stories
from kg_build.tables import LINKS, scan_table, table_path
from kg_build.versions import graph_version
from kg_build.workers.jobs import ONE_THREAD, processes
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision, rejected_ids
from newsdata.progress import task
from newsdata.tables import TEXT_FIELDS

# The main process could not keep up with more workers.
MAX_WORKERS = 4
# The columns of the mentions that the export, assembly, stories and entity linking need.
EXPORTED = "article_id", "field", "start", "end", "text", "type", "entity_id", "qid"
ASSEMBLED = *EXPORTED, "name", "sentence", "sentence_start", "sentence_end"
SALIENT = "article_id", "entity_id", "field", "sentence", "name"
LINKED = "article_id", "field", "start", "end", "sentence", "name", "type", "fine_type", "qid"


def write_tables(
    snapshot: InputSnapshot, run: ExtractionRun, catalogue: Catalogue, folder: Path
) -> dict[str, int]:
    """Write the graph's tables, the resolved mentions and the rejected facts. Return row counts.

    The catalogue is used only to keep entity ids stable from one build to the next.
    """
    decisions, rules = snapshot.decisions, run.rules
    bases = snapshot.inputs.knowledge
    knowledge = open_knowledge(bases, catalogue.workspace_id, run.languages())
    workers = min(run.settings.workers or cpu_count(), MAX_WORKERS)
    found = run.found(clustered_shards(run.cache, workers))
    resolved = _resolve_entities(found.mentions, run.articles, knowledge, decisions, catalogue)

    with task("Assembling the graph"):
        logged = snapshot.first_logged
        nodes = pl.concat(assemble.article_nodes(part, logged) for part in run.articles.each())
        candidates, count = _write_by_article(resolved.mentions, found.facts, run.articles, folder)
        _write_quotes(found.quotes, resolved.mentions, decisions, folder)
        entities = resolved.entities
        named = resolved.mentions.each("article_id", "field", "start", "entity_id")
        reported = pl.concat(map(between_entities, found.reports.each(), named))
        events, reports, rejected_reports = assemble_events(reported, entities, nodes, decisions)
        edges = map(assemble.mention_edges, resolved.mentions.each(*SALIENT))
        nodes, stories = find_stories(nodes, run.articles, edges, reports)
        changes = changes_that_happened(reports, events)
        candidates = pl.concat([candidates, opened_facts(changes, candidates)])
        candidates = assemble.with_valid_types(candidates, entities, rules)
        facts = without_rejected(without_restated(candidates, decisions), decisions)
        taught = found.facts.each(*rejected_examples.COLUMNS)
        alike = rejected_examples.like_rejected(taught, rejected_ids(decisions))
        facts = facts.filter(~pl.col("id").is_in(alike))
        facts, relations, offices, holdings = standing_tables(
            facts, changes, entities, nodes, scan_table(folder, "mentions")
        )
        rejected = candidates.join(facts, on="id", how="anti")
        entities = describe_namesakes(entities, resolved.mentions, rejected)
        if knowledge:
            further, imported = statements_about(entities, knowledge)
            entities = pl.concat([entities, further])
            relations = assemble.with_further_edges(relations, imported)
        tables = {
            "articles": nodes,
            "entities": entities.sort("id"),
            "facts": facts,
            "relations": assemble.with_further_edges(relations, infer(relations, rules)),
        }
        uncounted = {
            "offices": offices,
            "holdings": holdings,
            "events": events,
            "reports": reports,
            "stories": stories,
            REJECTED_REPORTS: rejected_reports,
            REJECTED: rejected,
        }
        for name, table in (tables | uncounted).items():
            table.write_parquet(table_path(folder, name), row_group_size=ROW_GROUP)
    counts = {name: len(table) for name, table in tables.items()}
    return counts | {"mentions": count}


def clustered_shards(cache: ParseCache, workers: int) -> Iterator[Shard]:
    """The cache's shards, with CLUSTER_COLUMNS added to their mentions.

    This is entity resolution within each article. Its result is cached as the shard's notes.
    """
    version = graph_version()
    missing = {
        path: size
        for path, size in cache.sizes().items()
        if not parse_cache.notes_path(path, version).exists()
    }
    # A worker is worth starting only for a full shard of texts.
    workers = min(workers, sum(missing.values()) // parse_cache.FULL_SHARD)
    with ExitStack() as stack:
        started = {}
        if workers > 1:
            pool = stack.enter_context(processes(workers, ONE_THREAD))
            started = {path: pool.submit(_store_clusters, path, version) for path in missing}
        for shard in cache.shards():
            if shard.path in started:
                # A worker's error is ignored: `_clusters` then does the work in this process.
                wait([started[shard.path]])
            yield shard._replace(mentions=shard.mentions.hstack(_clusters(shard, version)))


def _store_clusters(path: Path, version: str) -> None:
    """A worker's job. The result goes through the cache, not back to the caller."""
    _clusters(parse_cache.read_shard(path), version)


def _clusters(shard: Shard, version: str) -> pl.DataFrame:
    notes = parse_cache.read_notes(shard.path, version) if shard.path else None
    if notes is None:
        notes = cluster_mentions(shard.mentions.rename({"text_number": "article_id"}))
        if shard.path:
            parse_cache.write_notes(shard.path, version, notes)
    return notes


def _resolve_entities(
    mentions: PartitionedTable,
    articles: PartitionedTable,
    knowledge: KnowledgeBaseIndex | None,
    decisions: list[Decision],
    catalogue: Catalogue,
) -> Resolved:
    """Cross-document entity resolution, then entity linking, then the entities' ids and names."""
    with task("Resolving entities"):
        parts = mentions.each("article_id", *CLUSTER_COLUMNS), articles.each("id", "published_at")
        clusters = map(with_years, *parts)
        grouped = mentions.with_columns(group_clusters(clusters))
    links = LINKS.to_frame()
    if knowledge:
        with task("Linking to the knowledge bases"):
            groups = with_group_names(grouped.whole(*LINKED, *GROUP_COLUMNS))
            links = link_entities(groups, knowledge, articles.whole("id", *TEXT_FIELDS))
            del groups
    with task("Naming entities"):
        return make_entities(grouped, links, decisions, catalogue)


def _write_quotes(
    quotes: PartitionedTable, mentions: PartitionedTable, decisions: list[Decision], folder: Path
) -> None:
    with writing_parquet(table_path(folder, "quotes")) as add_quotes:
        for parsed, names in zip(quotes.each(), mentions.each(*EXPORTED), strict=True):
            add_quotes(without_rejected(quote_rows(parsed, names), decisions))


def _write_by_article(
    mentions: PartitionedTable, stated: PartitionedTable, articles: PartitionedTable, folder: Path
) -> tuple[pl.DataFrame, int]:
    """Write the tables that grow with the mentions.

    Return the facts between entities, and the number of mentions.
    """
    facts, count, pairs = [], 0, mentions.another()
    parts = (
        mentions.each(*ASSEMBLED),
        stated.each(),
        articles.each("id", "published_at", *TEXT_FIELDS),
    )
    with (
        writing_parquet(table_path(folder, RESOLVED_MENTIONS)) as add_mentions,
        writing_parquet(table_path(folder, "mentions")) as add_edges,
        writing_parquet(table_path(folder, assemble.SHARED_SENTENCES)) as add_sentences,
    ):
        for part_mentions, part_facts, texts in zip(*parts, strict=True):
            add_mentions(part_mentions.sort("article_id", "sentence", "start").select(EXPORTED))
            add_edges(assemble.mention_edges(part_mentions))
            add_sentences(assemble.shared_sentences(part_mentions))
            count += part_mentions.height
            facts.append(assemble.facts_between_entities(part_facts, part_mentions, texts))
            by_source = pairs.by_digest(pl.col("source_id").str.slice(1))
            pairs.scatter(assemble.pairs(part_mentions, texts).with_columns(by_source))
    with writing_parquet(table_path(folder, "co_occurrences")) as add_pairs:
        for part in pairs.each():
            add_pairs(assemble.co_occurrences(part))
    return pl.concat(facts), count
