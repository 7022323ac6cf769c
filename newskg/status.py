"""`Workspace.status`: what a workspace holds, which parts are stale, and what to run next."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from cypher import open_store
from kg_build.inputs import current_inputs
from kg_build.knowledge import list_bases
from kg_build.record import BuildRecord, is_unfinished, last_record
from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.demo.readers import LOG_NAME as SIMULATED
from recommend.registry import saved_models

BUILD = "newskg build"


@dataclass(frozen=True)
class StatusRow:
    part: str
    state: str
    """`ready`, `missing`, `stale`, `unfinished`, `unreachable`, or for a model `refused`."""
    count: int
    detail: str
    next: str | None = None
    """The command to run, if one is due."""


def status(storage: WorkspaceStorage) -> list[StatusRow]:
    if not storage.exists():
        return [
            StatusRow("workspace", "missing", 0, f"none at {storage.root}", "newskg ingest PATH")
        ]
    return [*_inputs(storage), *_graph(storage), *_models(storage)]


def _inputs(storage: WorkspaceStorage) -> Iterator[StatusRow]:
    if count := storage.catalogue.count():
        detail = f"in {', '.join(storage.catalogue.languages())}"
        if scheduled := storage.catalogue.count_scheduled():
            detail += f"; dated in the future, so not yet in the graph or feeds: {scheduled:,}"
        yield StatusRow("articles", "ready", count, detail)
    else:
        yield StatusRow("articles", "missing", 0, "none", "newskg ingest PATH")
    for name in storage.logs.names():
        kind, rows = storage.logs.size(name)
        yield StatusRow(
            f"log {name}", "ready", rows, kind + " of simulated readers" * (name == SIMULATED)
        )
    for base in list_bases(storage.knowledge):
        yield StatusRow(f"knowledge base {base.name}", "ready", base.triples, "triples")
    if pending := storage.catalogue.removals.pending():
        yield StatusRow(
            "removals", "unfinished", len(pending.numbers), "not yet erased everywhere", BUILD
        )


def _graph(storage: WorkspaceStorage) -> Iterator[StatusRow]:
    try:
        with open_store(storage.root, storage.settings.graph) as store:
            state, where = store.own_state(storage.catalogue.workspace_id), store.description
    except NewskgError as error:
        yield StatusRow("graph", "unreachable", 0, str(error))
        return
    record, inputs = last_record(storage), current_inputs(storage)
    entities = state.counts.get("entities", 0)
    row = partial(StatusRow, "graph")
    if state.status == "never built":
        yield row("missing", 0, f"none in {where}", BUILD if storage.catalogue.count() else None)
    elif not state.finished:
        yield row("unfinished", 0, f"a build of {where} is running or was stopped", BUILD)
    elif record is None or record.id != state.build_id:
        yield row("stale", entities, f"entities in {where}, from an older build", BUILD)
    elif changed := record.changes(inputs):
        yield row("stale", entities, f"entities; changed since: {', '.join(changed)}", BUILD)
    elif is_unfinished(storage):
        yield row("unfinished", entities, "entities; a build is running or was stopped", BUILD)
    else:
        yield row("ready", entities, _contents(record, where))
    if record and record.analysed:
        fresh = record.analysed == inputs
        command = None if fresh else f"{BUILD} --analytics"
        yield StatusRow("analytics", "ready" if fresh else "stale", entities, "entities", command)


def _contents(record: BuildRecord, where: str) -> str:
    mentions, facts = record.counts["mentions"], record.counts["facts"]
    unread = f"; articles that no pipeline read: {record.unparsed:,}" if record.unparsed else ""
    return f"entities, {mentions:,} mentions and {facts:,} facts, in {where}{unread}"


def _models(storage: WorkspaceStorage) -> Iterator[StatusRow]:
    cards, default = saved_models(storage.models), storage.settings.models.default
    for card in cards:
        detail = f"impressions of {', '.join(card.logs)} trained it on {card.trained_at[:10]}"
        state, detail = (
            ("refused", f"{detail}. {card.refusal}") if card.refusal else ("ready", detail)
        )
        yield StatusRow(f"model {card.name}", state, card.impressions, detail)
    if default not in ["popular", *(card.name for card in cards)]:
        if storage.logs.names():
            # With clicks but no articles, only collaborative filtering can be trained.
            model = default if storage.catalogue.count() else "usercf"
            command = None if model in (card.name for card in cards) else f"newskg train {model}"
            yield StatusRow(f"model {default}", "missing", 0, "not trained", command)
        else:
            yield StatusRow(f"model {default}", "missing", 0, "training needs a log of clicks")
