"""A build: extract from new articles, make the graph's tables, and load what changed."""

import logging
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from cypher import GraphStore
from cypher.loading import LoadChanges
from kg_build import assemble
from kg_build.extraction import ExtractionRun
from kg_build.increments import ArticleChanged, LastBuild, published_articles
from kg_build.inputs import BuildInputs, InputSnapshot, take_snapshot
from kg_build.loading import load
from kg_build.pipeline import write_tables
from kg_build.record import BuildRecord, is_unfinished, last_record, mark_finished, mark_unfinished
from kg_build.rules import parse_rules
from kg_build.tables import BuildOutput, GraphTables, table_path
from newsdata.errors import NewskgError
from newsdata.files import drop_old_versions, new_version
from newsdata.settings import ExtractionSettings
from newsdata.storage import WorkspaceStorage

log = logging.getLogger(__name__)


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
    storage: WorkspaceStorage, store: GraphStore, analytics: bool = False, ray: str | None = None
) -> BuildReport:
    """Bring the graph up to date. Each step is skipped if its inputs have not changed."""
    catalogue = storage.catalogue
    # If the last article was removed, the build must still run, to empty the graph.
    if not catalogue.count() and not catalogue.revision:
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    with storage.lock("build"):
        drop_old_versions(storage.graph_tables)
        store.drop_drafts()
        # Fail before the long work if the server is down or belongs to another workspace.
        state = store.own_state(catalogue.workspace_id)
        last, resumed = last_record(storage), is_unfinished(storage)
        mark_unfinished(storage)
        with take_snapshot(storage) as snapshot:
            inputs = snapshot.inputs.digests()
            if not last or last.inputs != inputs:
                store.warm_up()
            # Analytics read every article.
            base = None if analytics else LastBuild.open(storage, snapshot)
            run, base = open_changes(storage, snapshot.inputs, base)
            parsed = run.parse_new(ray)
            analysed = inputs if analytics else last.analysed if last else None

            made_from = inputs, run.digest(), analysed
            if last and not resumed and (last.inputs, last.extraction, last.analysed) == made_from:
                record, changes = last, LoadChanges()
                if not state.finished or state.build_id != last.id:
                    changes = load(BuildOutput(storage).folder, store, last.workspace_id, last.id)
            else:
                with new_version(storage.graph_tables) as folder:
                    counts = write_changes(storage, snapshot, run, folder, base, ray)
                    if analysed:
                        _add_analytics(storage, run, folder, afresh=analytics)
                    record = BuildRecord(
                        id=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
                        workspace_id=catalogue.workspace_id,
                        inputs=inputs,
                        extraction=run.digest(),
                        analysed=analysed,
                        counts=counts,
                        unparsed=sum(run.unparsed.values()),
                        revision=snapshot.inputs.revision,
                    )
                    del run  # Loading needs the disk and the memory.
                    changes = load(folder, store, record.workspace_id, record.id)
                    record.write(folder)
        mark_finished(storage)
    if scheduled := catalogue.count_scheduled(snapshot.inputs.time):
        log.info("Articles that stay out of the graph until their date: %s.", f"{scheduled:,}")
    return BuildReport(
        **record.counts,
        parsed=parsed,
        written=changes.nodes_written + changes.edges_written,
        deleted=changes.nodes_deleted + changes.edges_deleted,
    )


def open_changes(
    storage: WorkspaceStorage, inputs: BuildInputs, base: LastBuild | None
) -> tuple[ExtractionRun, LastBuild | None]:
    """A run that reads only what has changed since `base`. Failing that, a whole run and None."""
    if base:
        run = open_extraction(storage, inputs, base.to_read)
        if run.include(base.unchanged):
            return run, base
        # A text that is parsed again may give other results than those in its memo.
        base.discard()
    return open_extraction(storage, inputs), None


def write_changes(
    storage: WorkspaceStorage,
    snapshot: InputSnapshot,
    run: ExtractionRun,
    folder: Path,
    base: LastBuild | None,
    ray: str | None,
) -> dict[str, int]:
    """Write the tables from `base` and the changes, or from all articles if that fails."""
    if base:
        try:
            return write_tables(snapshot, run, storage.catalogue, folder, base)
        except (ArticleChanged, FileNotFoundError, pl.exceptions.ComputeError) as error:
            log.info("The last build cannot be continued, so this is a whole one. %s", error)
        shutil.rmtree(folder)
        folder.mkdir()
        run.read(published_articles(storage.catalogue, snapshot.inputs.time))
        run.parse_new(ray)
    return write_tables(snapshot, run, storage.catalogue, folder)


def _add_analytics(
    storage: WorkspaceStorage, run: ExtractionRun, folder: Path, afresh: bool
) -> None:
    """Run the analytics if `afresh`, or else copy the last results. They change only nodes."""
    nodes = "articles", "entities"
    if afresh:
        from kg_build.analytics import analyse

        graph = analyse(GraphTables.read(folder), run.articles.whole())
    else:
        old = GraphTables.read(BuildOutput(storage).folder, nodes)
        graph = assemble.with_analytics_of(old, GraphTables.read(folder, nodes))
    for name in nodes:
        getattr(graph, name).write_parquet(table_path(folder, name))


def open_extraction(
    storage: WorkspaceStorage, inputs: BuildInputs | None = None, ids: list[str] | None = None
) -> ExtractionRun:
    """A run over the workspace's published articles, or these, with its rules and settings."""
    inputs = inputs or BuildInputs.read(storage)
    settings, rules = inputs.settings.extraction, parse_rules(inputs.rules, storage.rules)
    _refuse_pipelines_in_workspace(storage, settings)
    articles = published_articles(storage.catalogue, inputs.time, ids)
    return ExtractionRun(articles, storage.extractions, settings, rules)


def _refuse_pipelines_in_workspace(storage: WorkspaceStorage, settings: ExtractionSettings) -> None:
    """A spaCy pipeline can run code, and the workspace may come from someone else."""
    for name in settings.pipelines.values():
        folder = Path(name).expanduser()
        if folder.is_dir() and folder.resolve().is_relative_to(storage.root.resolve()):
            raise NewskgError(
                f"The spaCy pipeline {name} lies in the workspace, and a pipeline can run code. "
                "If you trust it, move it elsewhere and name it there in newskg.toml."
            )
