"""`GraphStore`: the interface to a workspace's graph, the same for Neo4j and the embedded store."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cypher import guard, lookup
from cypher.hubs import HubShortcuts
from cypher.named import named_query
from cypher.statements import statement
from cypher.values import GraphState, Rows
from newsdata.errors import NewskgError, NotFound, Unavailable
from newsdata.files import drop_old_versions, new_version

if TYPE_CHECKING:
    import polars as pl

    from cypher.loading import GraphWriter, Load
    from newsdata.settings import GraphSettings

log = logging.getLogger(__name__)

STORE_FOLDER = Path("graph", "store")
# Deletes a workspace's graph from a shared server, so that another workspace can use the server.
RELEASE = "MATCH (n:Newskg) CALL (n) { DETACH DELETE n } IN TRANSACTIONS"
# The kinds of parameter that are a node's id, and where a user finds such ids.
IDS_SHOWN = {
    "article": "The query 'timeline' shows the ids of an entity's articles.",
    "fact": "The query 'relations' shows the ids of an entity's facts.",
    "story": "`newskg stories` shows the ids.",
}


class GraphStore(ABC):
    """A workspace's graph. Get one from `open_store`, and use it from one thread at a time."""

    description: str
    """The store's name in messages. It never holds a secret."""
    shared = False
    """Whether the store is outside the workspace, where others may use it too."""

    def __init__(self, workspace: Path, settings: "GraphSettings") -> None:
        self.workspace = workspace.resolve()
        self.folder = self.workspace / STORE_FOLDER
        self.manifest_folder = self.folder / "ledger"
        self.settings = settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    def start(self, queries: Iterable[str] = ()) -> None:  # noqa: B027
        """Start the engine in the background, and let it parse the named queries that follow."""

    def optimise_start(self) -> None:  # noqa: B027
        """Make later engines start sooner. The first call on a machine takes some seconds."""

    def prepare_next_load(self) -> None:  # noqa: B027
        """Do now what would delay the next load."""

    def warm_up(self) -> None:  # noqa: B027
        """Warm up the engine in the background, because a load will follow."""

    @abstractmethod
    def state(self) -> GraphState:
        """Whether the last load finished, which workspace ran it, and how many rows it had."""

    def own_state(self, workspace_id: str) -> GraphState:
        """The state, if the graph is this workspace's. Raises if a shared server holds another."""
        state = self.state()
        if state.workspace_id in (None, workspace_id):
            return state
        if self.shared:
            raise Unavailable(
                f"{self.description} holds the graph of another workspace. Use another database "
                "(NEO4J_DATABASE) or `newskg neo4j start`. Or release this one by deleting that "
                f"graph, with any relationships of yours to it, in cypher-shell: {RELEASE}"
            )
        return GraphState()

    def query(
        self, text: str, parameters: Mapping[str, Any] | None = None, first: int | None = None
    ) -> Rows:
        """Run a user's Cypher, read-only and within the limits on time, memory and rows.

        If `first` is given, the query stops after that many rows.
        """
        text, parameters = text.removeprefix("\N{BYTE ORDER MARK}"), dict(parameters or {})
        if first is not None and first < 1:
            raise NewskgError(f"first must be 1 or more, not {first}.")
        guard.check(text, parameters)
        for name, value in parameters.items():
            guard.check_text(name, "A parameter's name")
            guard.check_value(name, value)
        self._require_graph()
        return self._run(text, parameters, trusted=False, first=first)

    def named(self, name: str, parameters: Mapping[str, Any] | None = None) -> Rows:
        """Run a named query. Any value may be given as text, and an entity by its name."""
        query = named_query(name)
        values = query.bind(parameters or {})
        for key, value in values.items():
            guard.check_value(key, value)
        state = self._require_graph()
        for parameter in query.parameters:
            value = values[parameter.name]
            if value is None:
                continue
            if parameter.kind == "entity":
                values[parameter.name] = self._entity_id(value)
            elif parameter.kind in IDS_SHOWN and not self._has(parameter.kind, value):
                raise NotFound(
                    f"The graph has no {parameter.kind} with the id '{value}'.",
                    terminal=IDS_SHOWN[parameter.kind],
                    web="A correction may have taken it out.",
                )
        return self._run(*HubShortcuts(self.manifest_folder, state).shortened(query, values))

    def resolve(self, name: str, exact: bool = False) -> str:
        """The id of the entity that a name, alias, Wikidata id or id most likely means.

        With `exact`, a name that could mean several entities is an error.
        """
        guard.check_value("entity", name)
        self._require_graph()
        return lookup.only_match(name, self.named) if exact else self._entity_id(name)

    def witnesses(self, entity_ids: Iterable[str]) -> Rows:
        """A row for each of these entities, with a few articles that mention it in `witnesses`."""
        keys = [f"Entity:{entity_id}" for entity_id in entity_ids]
        guard.check_value("entity", keys)
        self._require_graph()
        return self._run(statement("witnesses"), {"keys": keys})

    def has_mentions_in(self, article_ids: Iterable[str]) -> bool:
        """Whether any of these articles is in the graph, and names an entity."""
        keys = [f"Article:{article_id}" for article_id in article_ids]
        if not keys or self.state().status == "never built":
            return False
        return bool(self._run(statement("any_mention"), {"keys": keys}))

    def entities(self) -> "pl.DataFrame":
        """Every entity, sorted by id."""
        from newsdata.graph_schema import ENTITIES, select

        columns = select(ENTITIES, "id", "name", "type", "qid")
        return self._read_table("all_entities", columns).sort("id")

    def edges(self) -> "pl.DataFrame":
        """Every edge between entities. `count` counts sentences for CO_OCCURS, else articles."""
        from newsdata.graph_schema import RELATION_KEY, RELATIONS, select

        columns = select(RELATIONS, *RELATION_KEY, "confidence", "origin", "former")
        return self._read_table("all_edges", {**columns, "count": int}).sort(RELATION_KEY)

    def mentions(self) -> "pl.DataFrame":
        """Every MENTIONS edge, sorted by article and entity."""
        from newsdata.graph_schema import MENTION_EDGES

        return self._read_table("all_mentions", MENTION_EDGES).sort("article_id", "entity_id")

    @contextmanager
    def consistent_read(self) -> Iterator[GraphState]:
        """Raise unless all reads in the block saw the same finished build."""
        state = self._built_state()
        if not state.finished:
            raise NewskgError(
                f"The last build of {self.description} is unfinished. Wait for it if it is "
                "running; otherwise run `newskg build` again."
            )
        yield state
        if self.state().writer != state.writer:
            raise NewskgError("A build changed the graph while it was being read. Try again.")

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """Wait for a running load to end, and let no other start within the block."""
        from filelock import FileLock

        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            yield

    @contextmanager
    def writing(self, target: GraphState) -> Iterator["GraphWriter"]:
        """A writer, for one load. The state becomes `target` if the block succeeds."""
        from cypher.loading import Load, LoadManifest

        with self.write_lock():
            # Read the state before the check. If another workspace claims the server after the
            # check, the writer then finds that the state has changed.
            state = self.state()
            self.own_state(target.workspace_id or "")
            with new_version(self.manifest_folder) as draft, ExitStack() as cleanup:
                manifest = LoadManifest(draft, state.writer)
                yield (writer := self._writer(Load(state, target, manifest, cleanup)))
                manifest.close(writer.finish().writer)

    def drop_drafts(self) -> None:
        """Delete what killed loads left in the workspace. The caller holds the build's lock."""
        for folder in (self.folder, self.manifest_folder):
            drop_old_versions(folder)

    @abstractmethod
    def _writer(self, load: "Load") -> "GraphWriter": ...

    @abstractmethod
    def _rows(self, text: str, parameters: dict[str, Any], limit: int, trusted: bool) -> Rows:
        """Up to `limit` rows, in read mode. Raises TimeoutError or MemoryError at a limit.

        `trusted` says that the text is one of our own queries, which needs no further check.
        """

    @abstractmethod
    def _frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        """All rows of one of our own statements, in batches, with no limit on time."""

    def _run(
        self, text: str, parameters: dict[str, Any], trusted: bool = True, first: int | None = None
    ) -> Rows:
        limit = self.settings.query_rows
        try:
            rows = self._rows(text, parameters, min(first or limit, limit) + 1, trusted)
        except TimeoutError:
            raise NewskgError(
                f"The query was stopped at the time limit of {self.settings.query_seconds:g} s.",
                terminal="Narrow it, or raise query_seconds under [graph] in newskg.toml.",
                web="Narrow it.",
            ) from None
        except MemoryError:
            raise NewskgError(
                f"The query was stopped at the memory limit of {self.settings.query_megabytes:,} "
                "MB.",
                terminal="Narrow it, or raise query_megabytes under [graph] in newskg.toml.",
                web="Narrow it.",
            ) from None
        if first and len(rows) > first:
            del rows[first:]
            rows.truncated = True
        elif len(rows) > limit:
            raise NewskgError(
                f"The query returns more than {limit:,} rows.",
                terminal="Add a LIMIT, or raise query_rows under [graph] in newskg.toml.",
                web="Add a LIMIT.",
            )
        return rows

    def _read_table(self, name: str, columns: Mapping[str, Any]) -> "pl.DataFrame":
        import polars as pl

        empty = pl.DataFrame(schema=dict(columns))
        with self.consistent_read():
            return pl.concat([empty, *self._frames(statement(name), empty.schema)])

    def _built_state(self) -> GraphState:
        state = self.state()
        if state.status == "never built":
            raise Unavailable(
                f"There is no graph in {self.description} yet.",
                terminal="Run `newskg build`.",
                web="Try again after the first build.",
            )
        return state

    def _require_graph(self) -> GraphState:
        if not (state := self._built_state()).finished:
            log.warning("The last build is unfinished, so this answer may be incomplete.")
        return state

    def _has(self, kind: str, identifier: str) -> bool:
        key = f"{kind.capitalize()}:{identifier}"
        return bool(self._run(statement("find_node"), {"key": key}))

    def _entity_id(self, name: str) -> str:
        return name if self._has("entity", name) else lookup.best_match(name, self.named)
