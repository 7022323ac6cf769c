"""From the parse cache to the tables of a build, for one part of the articles at a time."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack
from pathlib import Path

import polars as pl
from loky import cpu_count

from kg_build import assemble, parse_cache
from kg_build.assemble import SHARED_SENTENCES, shared_sentences
from kg_build.curation import without_rejected
from kg_build.disputes import undisputed
from kg_build.extraction import ExtractionRun
from kg_build.inference import infer
from kg_build.inputs import InputSnapshot
from kg_build.knowledge import KnowledgeBaseIndex, link_entities, open_knowledge, statements_about
from kg_build.parse_cache import ParseCache, Shard
from kg_build.partitioned_table import ROW_GROUP, PartitionedTable, writing_parquet
from kg_build.record import REJECTED, RESOLVED_MENTIONS
from kg_build.resolution.clusters import CLUSTER_COLUMNS
from kg_build.resolution.cross_document import GROUP_COLUMNS, group_clusters
from kg_build.resolution.entities import Resolved, make_entities, with_group_names
from kg_build.resolution.within_document import cluster_mentions
from kg_build.tables import LINKS, table_path
from kg_build.versions import graph_version
from kg_build.workers.jobs import ONE_THREAD, processes
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.progress import task
from newsdata.tables import TEXT_FIELDS

# This process could not keep up with more.
MOST_WORKERS = 4
EXPORTED = "article_id", "field", "start", "end", "text", "type", "entity_id", "qid"
ASSEMBLED = *EXPORTED, "name", "sentence", "sentence_start", "sentence_end"
LINKED = "article_id", "field", "start", "end", "sentence", "name", "type", "cue", "qid"


def write_tables(
    snapshot: InputSnapshot, archive: ExtractionRun, catalogue: Catalogue, folder: Path
) -> dict[str, int]:
    """Write the graph's tables, every mention and the facts left out. Return how many of each.

    The catalogue is used only to keep entity ids from one build to the next.
    """
    decisions, rules = snapshot.decisions, archive.rules
    bases = snapshot.inputs.knowledge
    knowledge = open_knowledge(bases, catalogue.workspace_id, archive.languages())
    workers = min(archive.settings.workers or cpu_count(), MOST_WORKERS)
    mentions, stated = archive.found(clustered_shards(archive.cache, workers))
    resolved = _align(mentions, archive.articles, knowledge, decisions, catalogue)

    with task("Assembling the graph"):
        logged = snapshot.first_logged
        nodes = pl.concat(assemble.article_nodes(part, logged) for part in archive.articles.each())
        candidates, count = _write_by_article(resolved.mentions, stated, archive.articles, folder)
        entities = resolved.entities
        candidates = assemble.with_valid_types(candidates, entities, rules)
        facts = undisputed(without_rejected(candidates, decisions), entities, nodes)
        relations = assemble.relation_edges(facts, nodes)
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
        rejected = candidates.join(facts, on="id", how="anti")
        for name, table in (tables | {REJECTED: rejected}).items():
            table.write_parquet(table_path(folder, name), row_group_size=ROW_GROUP)
    counts = {name: len(table) for name, table in tables.items()}
    return counts | {"mentions": count}


def clustered_shards(cache: ParseCache, workers: int) -> Iterator[Shard]:
    """The cache's shards, with NOTES added to their mentions. The cache keeps these too."""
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
            started = {path: pool.submit(_store_notes, path, version) for path in missing}
        for shard in cache.shards():
            if shard.path in started:
                # Its error is ignored: if the worker failed, `_notes` does the work here.
                wait([started[shard.path]])
            yield shard._replace(mentions=shard.mentions.hstack(_notes(shard, version)))


def _store_notes(path: Path, version: str) -> None:
    """A worker's job. The result goes through the cache, not back to the caller."""
    _notes(parse_cache.read_shard(path), version)


def _notes(shard: Shard, version: str) -> pl.DataFrame:
    notes = parse_cache.read_notes(shard.path, version) if shard.path else None
    if notes is None:
        notes = cluster_mentions(shard.mentions.rename({"text_number": "article_id"}))
        if shard.path:
            parse_cache.write_notes(shard.path, version, notes)
    return notes


def _align(
    mentions: PartitionedTable,
    articles: PartitionedTable,
    knowledge: KnowledgeBaseIndex | None,
    decisions: list[Decision],
    catalogue: Catalogue,
) -> Resolved:
    with task("Aligning entities"):
        grouped = mentions.with_columns(
            group_clusters(mentions.each("article_id", *CLUSTER_COLUMNS))
        )
    links = LINKS.to_frame()
    if knowledge:
        with task("Linking to the knowledge bases"):
            groups = with_group_names(grouped.whole(*LINKED, *GROUP_COLUMNS))
            links = link_entities(groups, knowledge, articles.whole("id", *TEXT_FIELDS))
            del groups
    with task("Naming entities"):
        return make_entities(grouped, links, decisions, catalogue)


def _write_by_article(
    mentions: PartitionedTable, stated: PartitionedTable, articles: PartitionedTable, folder: Path
) -> tuple[pl.DataFrame, int]:
    """Write the tables that grow with the mentions.

    Return the facts between entities, and the number of mentions.
    """
    facts, count, pairs = [], 0, mentions.another()
    parts = mentions.each(*ASSEMBLED), stated.each(), articles.each("id", *TEXT_FIELDS)
    with (
        writing_parquet(table_path(folder, RESOLVED_MENTIONS)) as add_mentions,
        writing_parquet(table_path(folder, "mentions")) as add_edges,
        writing_parquet(table_path(folder, SHARED_SENTENCES)) as add_sentences,
    ):
        for named, said, texts in zip(*parts, strict=True):
            add_mentions(named.sort("article_id", "sentence", "start").select(EXPORTED))
            add_edges(assemble.mention_edges(named))
            add_sentences(shared_sentences(named))
            count += named.height
            facts.append(assemble.facts_between_entities(said, named))
            by_source = pairs.by_digest(pl.col("source_id").str.slice(1))
            pairs.scatter(assemble.pairs(named, texts).with_columns(by_source))
    with writing_parquet(table_path(folder, "co_occurrences")) as add_pairs:
        for part in pairs.each():
            add_pairs(assemble.co_occurrences(part))
    return pl.concat(facts), count
