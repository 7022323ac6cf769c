"""The middle of a build: from the parse cache to the graph's tables.

`write_tables` runs entity resolution, entity linking, assembly and inference. Tables that grow with
the number of mentions are processed one partition of articles at a time, to limit memory. Given the
last build, it reads only changed articles, and those whose entities have changed.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl
from loky import cpu_count

from kg_build import article_tables, assemble, parse_cache
from kg_build.article_tables import Parsed, of_articles
from kg_build.curation import without_rejected
from kg_build.events.nodes import assemble_events
from kg_build.extraction import ExtractionRun
from kg_build.increments import LastBuild, TableFolder, keep_for_next_build, read_again
from kg_build.inference import infer
from kg_build.inputs import InputSnapshot
from kg_build.knowledge import KnowledgeBaseIndex, link_entities, open_knowledge, statements_about
from kg_build.memo import FOLDER, Memo
from kg_build.parse_cache import ParseCache, Shard
from kg_build.partitioned_table import PartitionedTable, write_table
from kg_build.record import REJECTED, REJECTED_REPORTS, RESOLVED_MENTIONS
from kg_build.rejections import without_restated
from kg_build.relations import rejected_examples
from kg_build.resolution.cluster_table import with_turns
from kg_build.resolution.cross_document import group_clusters
from kg_build.resolution.descriptions import namesakes_to_describe, with_descriptions
from kg_build.resolution.entities import (
    Resolved,
    first_cluster_rows,
    make_entities,
    with_group_names,
    with_groups,
)
from kg_build.resolution.within_document import cluster_mentions
from kg_build.standing import standing_tables
from kg_build.standing.changes import changes_that_happened, opened_facts
from kg_build.stories.table import find_stories
from kg_build.tables import LINKS, table_path
from kg_build.versions import graph_version
from kg_build.workers.jobs import ONE_THREAD, processes
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision, rejected_ids
from newsdata.progress import task
from newsdata.tables import TEXT_FIELDS

# The main process could not keep up with more workers.
MAX_WORKERS = 4
# The steps over all articles take the names or the terms of this many at a time.
PART_ARTICLES = 50_000
# The columns of the mentions that entity linking needs.
LINKED = "article_id", "field", "start", "end", "sentence", "name", "type", "fine_type", "qid"


def write_tables(
    snapshot: InputSnapshot,
    run: ExtractionRun,
    catalogue: Catalogue,
    path: Path,
    last: LastBuild | None = None,
) -> dict[str, int]:
    """Write the graph's tables, the resolved mentions and the rejected facts. Return row counts.

    With `last`, the run must include its unchanged articles. The catalogue keeps entity ids stable,
    and gives the text of the unchanged articles that are needed after all.
    """
    decisions, rules = snapshot.decisions, run.rules
    knowledge = open_knowledge(snapshot.inputs.knowledge, catalogue.workspace_id, run.languages())
    folder = TableFolder(path, last.folder if last else None)
    memo = Memo(last.folder / FOLDER if last else None, path / FOLDER)
    (path / FOLDER).mkdir()
    entities = _write_by_article(snapshot, run, catalogue, knowledge, folder, last, memo)

    with task("Assembling the graph"), ThreadPoolExecutor(1) as beside:
        headings, reported, candidates = (
            folder.scan(name).collect()
            for name in (article_tables.HEADINGS, article_tables.REPORTS, article_tables.FACTS)
        )
        nodes = assemble.article_nodes(headings, snapshot.first_logged)
        events, reports, rejected_reports = assemble_events(
            reported, entities, nodes, decisions, memo
        )
        # Much of story clustering uses one core, and no later step needs it.
        clustering = beside.submit(_stories, folder, nodes, reports, run.articles.folder)
        changes = changes_that_happened(reports, events)
        candidates = pl.concat([candidates, opened_facts(changes, candidates)])
        candidates = assemble.with_valid_types(candidates, entities, rules)
        facts = without_rejected(without_restated(candidates, decisions), decisions)
        taught = [folder.scan(article_tables.TAUGHT).collect()]
        alike = rejected_examples.like_rejected(taught, rejected_ids(decisions))
        facts = facts.filter(~pl.col("id").is_in(alike))
        facts, relations, offices, holdings = standing_tables(
            facts, changes, entities, nodes, folder.scan("mentions")
        )
        rejected = candidates.join(facts, on="id", how="anti")
        entities = with_descriptions(entities, folder.scan(article_tables.DESCRIPTIONS), rejected)
        if knowledge:
            further, imported = statements_about(entities, knowledge)
            entities = pl.concat([entities, further])
            relations = assemble.with_further_edges(relations, imported)
        relations = assemble.with_further_edges(relations, infer(relations, rules))
        nodes, stories = clustering.result()
        tables = {
            "articles": nodes,
            "entities": entities.sort("id"),
            "facts": facts,
            "relations": relations,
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
            write_table(table.lazy(), table_path(path, name))
    keep_for_next_build(path, snapshot, run, catalogue)
    counts = {name: len(table) for name, table in tables.items()}
    return counts | {"mentions": folder.scan(RESOLVED_MENTIONS).select(pl.len()).collect().item()}


def _write_by_article(
    snapshot: InputSnapshot,
    run: ExtractionRun,
    catalogue: Catalogue,
    knowledge: KnowledgeBaseIndex | None,
    folder: TableFolder,
    last: LastBuild | None,
    memo: Memo,
) -> pl.DataFrame:
    """Resolve the entities, and write the tables that grow with the mentions. Return ENTITIES."""
    if last:
        changed = _parsed(run)
        stale = pl.concat([last.stale, pl.Series(last.to_read, dtype=pl.String)])
    else:
        workers = min(run.settings.workers or cpu_count(), MAX_WORKERS)
        changed = Parsed(run, run.found(clustered_shards(run.cache, workers)))
        stale = run.rows["id"]
    with task("Listing each article's names"):
        article_tables.write_unresolved(folder, changed, stale)
    resolved = _resolve_entities(folder, changed, knowledge, snapshot.decisions, catalogue, memo)

    with task("Joining mentions, facts and quotes to entities"):
        namesakes = namesakes_to_describe(resolved.entities)
        others = article_tables.with_other_entities(resolved.names, namesakes, memo)
        stale = pl.concat([stale, others])
        reread = partial(read_again, run, catalogue=catalogue, time=snapshot.inputs.time)
        articles = [changed, _parsed(reread(others))] if last else [changed]
        article_tables.write_resolved(
            folder, articles, stale, resolved.names, namesakes, snapshot.decisions
        )

        def texts_of(ids: pl.Series) -> pl.DataFrame:
            return pl.concat(one.articles.whole("id", *TEXT_FIELDS) for one in (run, reread(ids)))

        if last:
            article_tables.write_changed_co_occurrences(folder, stale, texts_of)
        else:
            article_tables.write_all_co_occurrences(folder, run.articles)
    return resolved.entities


def _parsed(run: ExtractionRun) -> Parsed:
    """What was found in the few articles that a run has read."""
    shard = run.cache.only(run.rows.drop_nulls()["key"])
    return Parsed(run, run.found([_with_clusters(shard, graph_version())]))


def _stories(
    folder: TableFolder, nodes: pl.DataFrame, reports: pl.DataFrame, scratch: Path
) -> tuple[pl.DataFrame, pl.DataFrame]:
    words, mentions = folder.scan(article_tables.WORDS), folder.scan("mentions")
    parts = (
        (ids, of_articles(words, ids).collect(), of_articles(mentions, ids).collect())
        for ids in _in_parts(nodes["id"])
    )
    return find_stories(nodes, parts, reports, PartitionedTable(scratch))


def _in_parts(ids: pl.Series) -> list[pl.Series]:
    return [ids.slice(start, PART_ARTICLES) for start in range(0, len(ids) or 1, PART_ARTICLES)]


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
                # A worker's error is ignored: `_with_clusters` then does the work in this process.
                wait([started[shard.path]])
            yield _with_clusters(shard, version)


def _store_clusters(path: Path, version: str) -> None:
    """A worker's job. The result goes through the cache, not back to the caller."""
    _with_clusters(parse_cache.read_shard(path), version)


def _with_clusters(shard: Shard, version: str) -> Shard:
    notes = parse_cache.read_notes(shard.path, version) if shard.path else None
    if notes is None:
        notes = cluster_mentions(shard.mentions.rename({"text_number": "article_id"}))
        if shard.path:
            parse_cache.write_notes(shard.path, version, notes)
    return shard._replace(mentions=shard.mentions.hstack(notes))


def _resolve_entities(
    folder: TableFolder,
    changed: Parsed,
    knowledge: KnowledgeBaseIndex | None,
    decisions: list[Decision],
    catalogue: Catalogue,
    memo: Memo,
) -> Resolved:
    """Cross-document entity resolution, then entity linking, then the entities' ids and names.

    With a knowledge base, all articles must be among the changed.
    """
    run, found = changed
    with task("Resolving entities"):
        clusters = folder.scan(article_tables.CLUSTERS).collect()
        grouping = partial(
            with_groups,
            first_rows=first_cluster_rows(clusters),
            groups=group_clusters(clusters, memo),
        )
        del clusters
        names = PartitionedTable(run.articles.folder)
        for number, ids in enumerate(_in_parts(run.rows["id"].sort())):
            names.add(
                number, grouping(of_articles(folder.scan(article_tables.NAMES), ids).collect())
            )
    links = LINKS.to_frame()
    if knowledge:
        with task("Linking to the knowledge bases"):
            mentions = with_turns(found.mentions.whole(*LINKED, "turn", "referent"))
            groups = with_group_names(grouping(mentions))
            links = link_entities(groups, knowledge, run.articles.whole("id", *TEXT_FIELDS))
            del mentions, groups
    del grouping
    with task("Naming entities"):
        return make_entities(names, links, decisions, catalogue, memo)
