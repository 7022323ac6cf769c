"""`Workspace.graph`: building, querying and exporting the knowledge graph."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.hubs import PROFILE_QUERIES
from cypher.named import named_query
from kg_build.record import REJECTED, RESOLVED_MENTIONS, last_record
from newsdata.errors import NotFound, unknown
from newsdata.storage import WorkspaceStorage
from newskg.curation import Curation
from newskg.event_visibility import EventVisibility
from newskg.graph_reader import CHANGED, GraphReader, require_different
from newskg.results import Results, Row
from newskg.stores import ENTITY_ID, MAX_SUGGESTIONS, PrivateNeo4j, entity_id
from newskg.visibility import Visibility, VisibleEdge

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import HeteroData

    from kg_build.build import BuildReport
    from kg_build.knowledge import Imported
    from kg_build.tables import BuildOutput
    from newskg.results.conversions import ResultFrame

FACT_COLUMNS = (
    *("article_id", "field", "relation", "subject_id", "object_id"),
    *("subject_start", "subject_end", "object_start", "object_end", "sentence", "confidence"),
    *("id", "predicate", "former", "role", "share", "since", "until", "office"),
)
EVENT_COLUMNS = (
    *("article_id", "field", "event_id", "kind", "status", "actor_id", "actor_start", "actor_end"),
    *("target_id", "target_start", "target_end", "amount", "currency", "date", "detail"),
    *("sentence", "confidence", "place_id", "share", "id"),
)
QUOTE_COLUMNS = (
    *("article_id", "field", "start", "end", "text", "direct"),
    *("speaker_id", "speaker_start", "speaker_end", "id", "speaker"),
)
# For each table that can be exported: the build's table that has its rows, and its columns.
EXPORTED_TABLES = {
    "mentions": (RESOLVED_MENTIONS, ("*",)),
    "facts": ("facts", FACT_COLUMNS),
    "events": ("reports", EVENT_COLUMNS),
    "quotes": ("quotes", QUOTE_COLUMNS),
}
# The columns of the query `article_entities`, for the empty result of an unknown article.
ARTICLE_ENTITY_COLUMNS = "id", "name", "type", "articles", "mentions", "salience", "names"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EntityProfile:
    """An entity with its ties, its articles, what happened to it and what it said."""

    entity: Row
    relations: Results[Row]
    co_occurring: Results[Row]
    timeline: Results[Row]
    events: Results[Row]
    quotes: Results[Row]
    offices: Results[Row]


class Graph(GraphReader):
    def __init__(self, storage: WorkspaceStorage) -> None:
        super().__init__(storage)
        self.curation = Curation(storage, self._stores, self.build)
        self.neo4j = PrivateNeo4j(storage)

    def build(self, analytics: bool = False, ray: str | None = None) -> "BuildReport":
        """Bring the graph up to date. `analytics` adds PageRank, communities and duplicates.

        `ray` is the address of a Ray cluster on which to run the extraction of new articles.
        """
        from newskg.build import run_build

        return run_build(self._storage, analytics, ray)

    def built_at(self) -> datetime | None:
        """When the last finished build made its graph."""
        record = last_record(self._storage)
        return datetime.fromisoformat(record.id) if record else None

    def keep_open(self) -> AbstractContextManager[None]:
        """For a server: within this block, threads share open stores, which see each new build."""
        return self._stores.keep_open()

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, first: int | None = None
    ) -> Results[Row]:
        """Run read-only Cypher. `first` stops after that many rows; see `Results.truncated`."""
        with self._query_store("cypher") as store:
            return self._results(store.query(cypher, parameters, first))

    def named(self, query: str, parameters: Mapping[str, Any] | None = None) -> Results[Row]:
        """Run a shipped query. Entities may be given by name."""
        values, shipped = dict(parameters or {}), named_query(query)
        record = last_record(self._storage)
        if "--analytics" in shipped.description and record and not record.analysed:
            log.warning("The query '%s' needs `newskg build --analytics` first.", query)
        with self._query_store("exploring", query) as store:
            for parameter in shipped.parameters:
                if parameter.kind == "entity" and (name := values.get(parameter.name)):
                    values[parameter.name] = entity_id(self._storage, store, str(name))
            require_different(values.get("from"), values.get("to"))
            return self._results(store.named(query, values))

    def search(self, text: str, limit: int = 20) -> Results[Row]:
        """The entities that match a name or part of a name, the most likely first.

        `guessed` is true for an entity that matches only if the text is misspelt.
        """
        from newskg.entity_search import search_entities

        # Search before taking a store from the pool: a large graph's first search takes seconds.
        rows = search_entities(self._storage, text, limit)
        with self._stores.store("pages") as store:
            return self._results(Visibility(self._storage, store).entity_rows(rows))

    def similar(self, text: str) -> Results[Row]:
        """The few entities that a misspelt name may mean."""
        return self.search(text, MAX_SUGGESTIONS)

    def get(self, identifier: str) -> Row | None:
        """The profile of the entity with this id, or of the entity that it was merged into."""
        from newsdata.entity_ids import current_id

        with self._stores.store("pages") as store:
            ids = [identifier]
            if ENTITY_ID.fullmatch(identifier):
                ids.append(current_id(self._storage.catalogue, identifier) or identifier)
            # Try both ids: a running build redirects an id before the store has the merged entity.
            found = next(iter(Visibility(self._storage, store).entities(ids)), None)
            return store.named("profile", {"entity": found})[0] if found else None

    def edges(
        self, rows: Sequence[Mapping[str, Any]], public: bool = False
    ) -> list[VisibleEdge | None]:
        """Check rows of edges or facts from a shipped query. See `Visibility.edges`."""
        with self._stores.store("pages") as store:
            return Visibility(self._storage, store, public).edges(rows)

    def of_article(self, article_id: str) -> Results[Row]:
        """An article's entities, with the `names` that it uses. Empty until it is built."""
        with self._stores.store("pages") as store:
            try:
                return self._results(store.named("article_entities", {"article": article_id}))
            except NotFound:
                return Results((), ARTICLE_ENTITY_COLUMNS)

    def neighbours(self, name: str, limit: int = 20, skip: int = 0) -> Results[Row]:
        """The `limit` entities closest to this one: a row for each edge, with its sentence."""
        with self._query_store("exploring") as store:
            parameters = {"entity": self._visible_id(store, name), "limit": limit, "skip": skip}
            rows = store.named("neighbours", parameters)
            return self._results(Visibility(self._storage, store).edge_rows(rows))

    def entity(self, name: str, limit: int = 10) -> EntityProfile:
        """An entity by name, alias or id, with up to `limit` rows of each kind about it."""
        with self._query_store("exploring", "lookup", *PROFILE_QUERIES) as store:
            entity = {"entity": self._visible_id(store, name)}
            visible = Visibility(self._storage, store)
            parameters = entity | {"limit": limit}
            return EntityProfile(
                store.named("profile", entity)[0],
                self._results(visible.edge_rows(store.named("relations", parameters))),
                self._results(visible.entity_rows(store.named("co_occurring", parameters))),
                self._results(visible.timeline_rows(store.named("timeline", parameters))),
                self._events_in(store, parameters),
                self._page_in(store, "quotes", parameters, EventVisibility.quotes),
                self._page_in(store, "offices", parameters, EventVisibility.offices),
            )

    def path(self, first: str, second: str, limit: int = 3) -> Results[Row]:
        """The best paths between two entities: one row for each hop, with its sentence.

        A hop that is an event has an `event_id`, a `summary` and a `status`.
        """
        with self._query_store("exploring", "lookup", "paths") as store:
            ends = {"from": self._visible_id(store, first), "to": self._visible_id(store, second)}
            require_different(*ends.values())
            hops = store.named("paths", ends | {"limit": limit})
            return self._results(Visibility(self._storage, store).path_rows(hops))

    def suggest(self, name: str, k: int = 10, method: str = "transe") -> "ResultFrame":
        """Link prediction: an entity's most likely missing relations. They are never stored."""
        from newskg.datasets import read_graph
        from newskg.results.conversions import ResultFrame
        from recommend.link_prediction import suggest

        with self._stores.store("exploring") as store:
            entity = entity_id(self._storage, store, name)
        graph = read_graph(self._storage)
        tables = graph.entities, graph.edges, graph.co_occurrences
        cache, rejected = self._storage.cache / "suggestions", self._build_output().table(REJECTED)
        found = suggest(entity, *tables, cache, rejected=rejected, method=method, k=k)
        return ResultFrame.of(found, self._lookup_entities)

    def import_kb(self, path: str | Path) -> "Imported":
        """Import a knowledge base (RDF or a Wikidata dump) for the next build's entity linking."""
        from kg_build.knowledge import import_kb

        self._storage.create()
        workspace_id = self._storage.catalogue.workspace_id
        return import_kb(Path(path).expanduser(), self._storage.knowledge, workspace_id)

    def mentions(self) -> "ResultFrame":
        """Every mention of the last build, with its offsets and its entity."""
        from newskg.results.conversions import ResultFrame

        return ResultFrame.of(self._build_output().table(RESOLVED_MENTIONS))

    def facts(self) -> "ResultFrame":
        """Every fact of the last build, with its offsets and its sentence."""
        from newskg.results.conversions import ResultFrame

        return ResultFrame.of(
            self._build_output().table("facts", *FACT_COLUMNS), self._lookup_entities
        )

    def to_networkx(self) -> "nx.MultiDiGraph":
        """Every node and relationship of the last build, under keys such as `Article:007`."""
        from newskg.results.conversions import PropertyGraph

        return PropertyGraph.of_graph(self._build_output().graph).to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        """Every node and relationship of the last build. `data.ids` holds the nodes' ids."""
        from newskg.results.conversions import PropertyGraph

        return PropertyGraph.of_graph(self._build_output().graph).to_torch_geometric()

    def export(self, what: str, output: str | Path) -> int:
        """Write `mentions`, `facts`, `events`, `quotes` or the `graph`.

        Returns the number of rows, or of the graph's entities.
        """
        from newsdata.tables import write_table

        if what == "graph":
            return self._export_graph(Path(output))
        if what not in EXPORTED_TABLES:
            raise unknown("export", what, [*EXPORTED_TABLES, "graph"])
        name, columns = EXPORTED_TABLES[what]
        return self._build_output().use(
            name, lambda rows: write_table(rows.select(columns), Path(output))
        )

    def _export_graph(self, output: Path) -> int:
        from kg_build.exports import export_graph
        from kg_build.knowledge import open_knowledge

        graph, catalogue = self._build_output().graph, self._storage.catalogue
        workspace_id = catalogue.workspace_id
        knowledge = open_knowledge(self._storage.knowledge, workspace_id, catalogue.languages())
        export_graph(graph, output, workspace_id, knowledge)
        return len(graph.entities)

    def _build_output(self) -> "BuildOutput":
        """The last build's tables, with a warning if its inputs have changed since."""
        from kg_build.inputs import current_inputs
        from kg_build.tables import BuildOutput

        inputs, record = current_inputs(self._storage), last_record(self._storage)
        if record and (changed := record.changes(inputs)):
            log.warning(CHANGED, ", ".join(changed))
        return BuildOutput(self._storage)
