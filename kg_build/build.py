"""A build: extract what is new, align it with the rest, and load what changed."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from cypher import GraphStore
from kg_build import assemble
from kg_build.alignment import group_mentions, resolve
from kg_build.built import Built, current_inputs, digest, last_built, save
from kg_build.curation import without_rejected
from kg_build.extraction import Extraction, extract
from kg_build.inference import infer
from kg_build.knowledge import link, open_knowledge, statements_about
from kg_build.loading import load
from kg_build.record import BuildRecord, last_record
from kg_build.rules import Rules, read_rules
from kg_build.tables import LINKS, GraphTables
from newsdata.errors import NewskgError
from newsdata.files import drop_old_versions
from newsdata.layout import Layout
from newsdata.progress import task
from newsdata.settings import ExtractionSettings
from newsdata.tables import first_logged


@dataclass(frozen=True)
class BuildReport:
    articles: int
    entities: int
    mentions: int
    facts: int
    relations: int
    parsed: int = 0
    """Texts that spaCy read this time."""
    written: int = 0
    """Nodes and edges that were created or changed."""
    deleted: int = 0


def build(
    layout: Layout, store: GraphStore, analytics: bool = False, ray: str | None = None
) -> BuildReport:
    catalogue = layout.catalogue
    # With its last article removed, a graph is still to be emptied.
    if not catalogue.count() and not catalogue.revision:
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    with layout.lock("build"):
        for folder in (layout.built, store.folder):
            drop_old_versions(folder)
        # A server that is down or taken should say so before the long work, not after it.
        state = store.own_state(catalogue.workspace_id)
        # Taken before anything is read: what arrives during the build leaves it stale.
        inputs, last = current_inputs(layout), last_record(layout)
        articles, rules = catalogue.articles(), read_rules(layout.rules)
        settings = pipeline_settings(layout)
        extraction = extract(placed(articles), layout.extractions, settings, rules, ray)
        found = digest([t.hash_rows().sum() for t in (extraction.mentions, extraction.facts)])
        analysed = inputs if analytics else last.analysed if last else None

        if last and (last.inputs, last.extraction, last.analysed) == (inputs, found, analysed):
            if state.finished and state.build_id == last.id:
                return BuildReport(**last.counts, parsed=extraction.parsed)
            record, built = last, last_built(layout)
        else:
            with task("Aligning entities"):
                built = _tables(layout, articles, extraction, rules)
            if analytics:
                from kg_build.analytics import analyse

                built = replace(built, graph=analyse(built.graph, articles))
            elif analysed:
                graph = assemble.with_analytics_of(last_built(layout).graph, built.graph)
                built = replace(built, graph=graph)
            record = BuildRecord(
                id=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
                workspace_id=catalogue.workspace_id,
                inputs=inputs,
                extraction=found,
                analysed=analysed,
                counts=_counts(built),
                unparsed=sum(extraction.unparsed.values()),
            )
        changes = load(built.graph, store, record.workspace_id, record.id)
        save(layout, record, built)
    return BuildReport(
        **record.counts,
        parsed=extraction.parsed,
        written=changes.nodes_written + changes.edges_written,
        deleted=changes.nodes_deleted + changes.edges_deleted,
    )


def _counts(built: Built) -> dict[str, int]:
    names = "articles", "entities", "facts", "relations"
    counts = {name: len(getattr(built.graph, name)) for name in names}
    return counts | {"mentions": len(built.mentions)}


def _tables(layout: Layout, articles: pl.DataFrame, extraction: Extraction, rules: Rules) -> Built:
    catalogue = layout.catalogue
    knowledge = open_knowledge(layout.knowledge, catalogue.workspace_id, catalogue.languages())
    grouped = group_mentions(extraction.mentions)
    links = link(grouped, knowledge, articles) if knowledge else LINKS.to_frame()
    resolved = resolve(grouped, links, catalogue)
    mentions, entities = resolved.mentions, resolved.entities

    nodes = assemble.article_nodes(articles, first_logged(layout.logs.imported.all()))
    stated = assemble.facts_between_entities(extraction.facts, mentions)
    stated = assemble.sensible(stated, mentions, rules)
    facts = without_rejected(stated, catalogue)
    relations = assemble.relation_edges(facts, nodes)
    if knowledge:
        further, imported = statements_about(entities, knowledge)
        entities = pl.concat([entities, further])
        relations = assemble.with_further_edges(relations, imported)
    graph = GraphTables(
        articles=nodes,
        entities=entities.sort("id"),
        mentions=assemble.mention_edges(mentions),
        facts=facts,
        relations=assemble.with_further_edges(relations, infer(relations, rules)),
        co_occurrences=assemble.co_occurrences(mentions, articles),
    )
    columns = "article_id", "field", "start", "end", "text", "type", "entity_id", "qid"
    in_order = mentions.sort("article_id", "sentence", "start").select(columns)
    return Built(graph, in_order, rejected=stated.join(facts, on="id", how="anti"))


def placed(articles: pl.DataFrame) -> pl.DataFrame:
    """Without the annotations that have no place in the text, which cannot be mentions."""
    has_place = pl.element().struct.field("start").is_not_null()
    return articles.with_columns(pl.col("annotations").list.filter(has_place))


def pipeline_settings(layout: Layout) -> ExtractionSettings:
    """The settings, if no pipeline lies in the workspace, which may be someone else's."""
    settings = layout.settings.extraction
    for name in settings.pipelines.values():
        folder = Path(name).expanduser()
        if folder.is_dir() and folder.resolve().is_relative_to(layout.root.resolve()):
            raise NewskgError(
                f"The spaCy pipeline {name} lies in the workspace, and a pipeline can run code. "
                "If you trust it, move it elsewhere and name it there in newskg.toml."
            )
    return settings
