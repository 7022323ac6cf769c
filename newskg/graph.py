"""`Workspace.graph`: building the graph, asking it, and taking it out."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher import GraphStore, Rows
from cypher.lookup import similar_names
from cypher.named import named_query
from cypher.names import fold
from kg_build.record import ALIGNED, REJECTED, articles_changed, last_record
from newsdata.errors import NewskgError, NotFound, unknown
from newsdata.layout import Layout
from newskg.curation import Curation
from newskg.results.lists import Results, Row
from newskg.stores import ENTITY_ID, entity_id
from newskg.stores.lanes import Lane, Lanes
from newskg.stores.private import PrivateNeo4j
from newskg.stores.visible import in_the_news, without_removed

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import HeteroData

    from kg_build.build import BuildReport
    from kg_build.built import Built
    from kg_build.knowledge import Imported
    from newskg.results.tables import Frame

FACT_COLUMNS = (
    *("article_id", "field", "relation", "subject_id", "object_id"),
    *("subject_start", "subject_end", "object_start", "object_end", "sentence", "confidence"),
    *("id", "predicate", "former"),
)
# An answer that needs no query has the columns that the query would have given.
FOUND_COLUMNS = "id", "name", "type", "articles", "qid", "aliases"
KNOWN_COLUMNS = "id", "name", "type", "aliases", "articles"
MENTIONED_COLUMNS = "id", "name", "type", "articles", "mentions", "salience", "names"
CHANGED = "Changed since the last `newskg build`: %s."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Profile:
    """One entity, as the news knows it."""

    entity: Row
    relations: Results[Row]
    co_occurring: Results[Row]
    timeline: Results[Row]


class Graph:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lanes = Lanes(layout)
        self._describe = partial(_describe, layout.root.absolute())
        self.curation = Curation(layout, self._lanes, self.build)
        self.neo4j = PrivateNeo4j(layout)

    def build(self, analytics: bool = False, ray: str | None = None) -> "BuildReport":
        """Bring the graph up to date. `analytics` adds PageRank, communities and stories.

        `ray` is the address of a Ray cluster, which then reads the new articles.
        """
        from newskg.removal import build_and_erase

        return build_and_erase(self._layout, analytics, ray)

    def built_at(self) -> datetime | None:
        """When the last finished build made its graph."""
        record = last_record(self._layout)
        return datetime.fromisoformat(record.id) if record else None

    def keep_open(self) -> AbstractContextManager[None]:
        """For a server: within this block stores stay open, for any thread, and follow builds."""
        return self._lanes.keep_open()

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, first: int | None = None
    ) -> Results[Row]:
        """Run read-only Cypher. With `first`, stop after that many rows: see `truncated`."""
        with self._answering("cypher") as store:
            return self._results(store.query(cypher, parameters, first))

    def named(self, query: str, parameters: Mapping[str, Any] | None = None) -> Results[Row]:
        """Run a shipped query. Entities may be given by name."""
        return self._results(self._named(query, parameters))

    def search(self, text: str, limit: int = 20, scheduled: bool = False) -> Results[Row]:
        """The entities with this text in a name, the best match first.

        One that only future-dated articles mention is left out, unless `scheduled` is set.
        """
        if not fold(text):
            return Results((), FOUND_COLUMNS)
        with self._lanes.store("pages") as store:
            rows = store.named("search", {"name": text, "limit": limit})
            known = in_the_news(self._layout, store, [row["id"] for row in rows], scheduled)
        return Results((row for row in rows if row["id"] in known), rows.columns)

    def similar(self, text: str, scheduled: bool = False) -> Results[Row]:
        """The few entities that a misspelt name may mean. See `search`."""
        with self._lanes.store("exploring") as store:
            ids = [row["id"] for row in similar_names(text, store)]
        return Results(self.many(ids, scheduled).values(), KNOWN_COLUMNS)

    def many(self, ids: Iterable[str], scheduled: bool = False) -> dict[str, Row]:
        """The name, type, aliases and number of articles of these entities, by id. See `search`."""
        with self._lanes.store("pages") as store:
            return in_the_news(self._layout, store, list(dict.fromkeys(ids)), scheduled)

    def get(self, identifier: str, scheduled: bool = False) -> Row | None:
        """The profile of the entity that has this id, or has absorbed it. See `search`."""
        from newsdata.entity_ids import current_id

        with self._lanes.store("pages") as store:
            ids = [identifier]
            if ENTITY_ID.fullmatch(identifier):
                ids.append(current_id(self._layout.catalogue, identifier) or identifier)
            # A running build redirects an id before the store has the merged entity.
            known = in_the_news(self._layout, store, ids, scheduled)
            found = next((each for each in ids if each in known), None)
            return store.named("profile", {"entity": found})[0] if found else None

    def of_article(self, article_id: str) -> Results[Row]:
        """An article's entities, with its `names` for each. Empty until a build reads it."""
        with self._lanes.store("pages") as store:
            try:
                return self._results(store.named("article_entities", {"article": article_id}))
            except NotFound:
                return Results((), MENTIONED_COLUMNS)

    def neighbours(self, name: str, limit: int = 20, skip: int = 0) -> Results[Row]:
        """The `limit` entities closest to this one: a row for each edge, with its sentence."""
        rows = self._named("neighbours", {"entity": name, "limit": limit, "skip": skip})
        return self._results(without_removed(self._layout, rows))

    def entity(self, name: str, limit: int = 10) -> Profile:
        """An entity by name, alias or id, with up to `limit` rows of each kind about it."""
        with self._answering("exploring") as store:
            entity = {"entity": entity_id(self._layout, store, name)}
            lists = ("relations", "co_occurring", "timeline")
            rows = [store.named(query, entity | {"limit": limit}) for query in lists]
            profile = store.named("profile", entity)[0]
        return Profile(profile, *(self._results(without_removed(self._layout, r)) for r in rows))

    def path(self, first: str, second: str, limit: int = 3) -> Results[Row]:
        """The best paths between two entities: one row for each hop, with its sentence."""
        hops = self._named("paths", {"from": first, "to": second, "limit": limit})
        kept = without_removed(self._layout, hops)
        broken = {hop["path"] for hop in hops if hop not in kept}
        return self._results(Rows((hop for hop in hops if hop["path"] not in broken), hops.columns))

    def suggest(self, name: str, k: int = 10, method: str = "transe") -> "Frame":
        """An entity's likeliest missing links. They are guesses, and are never stored."""
        from newskg.newsroom import read_graph
        from newskg.results.tables import Frame
        from recommend.links.suggest import suggest

        with self._lanes.store("exploring") as store:
            entity = entity_id(self._layout, store, name)
        graph = read_graph(self._layout)
        tables = graph.entities, graph.edges, graph.co_occurrences
        cache, rejected = self._layout.cache / "suggestions", self._built().table(REJECTED)
        found = suggest(entity, *tables, cache, rejected=rejected, method=method, k=k)
        return Frame.of(found, self._describe)

    def import_kb(self, path: str | Path) -> "Imported":
        """Keep an RDF file or a Wikidata dump. The next build links the news to it."""
        from kg_build.knowledge import import_kb

        self._layout.create()
        workspace_id = self._layout.catalogue.workspace_id
        return import_kb(Path(path).expanduser(), self._layout.knowledge, workspace_id)

    def mentions(self) -> "Frame":
        """Every mention of the last build, with its offsets and its entity."""
        from newskg.results.tables import Frame

        return Frame.of(self._built().table(ALIGNED))

    def facts(self) -> "Frame":
        """Every fact of the last build, with its offsets and its sentence."""
        from newskg.results.tables import Frame

        return Frame.of(self._built().table("facts", *FACT_COLUMNS), self._describe)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """Every node and relationship of the last build, under keys such as `Article:007`."""
        from newskg.results.network import Network

        return Network.of_graph(self._built().graph).to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        """Every node and relationship of the last build. `data.ids` maps each node back."""
        from newskg.results.network import Network

        return Network.of_graph(self._built().graph).to_torch_geometric()

    def export(self, what: str, output: str | Path) -> int:
        """Write `mentions`, `facts` or the `graph`, and return the number of rows or entities."""
        from newsdata.writing import write_table

        if what == "graph":
            return self._export_graph(Path(output))
        tables = {"mentions": (ALIGNED, ["*"]), "facts": ("facts", FACT_COLUMNS)}
        if what not in tables:
            raise unknown("export", what, [*tables, "graph"])
        name, columns = tables[what]
        return self._built().use(name, lambda rows: write_table(rows.select(columns), Path(output)))

    def _results(self, rows: Rows) -> Results[Row]:
        return Results(rows, rows.columns, truncated=rows.truncated, describe=self._describe)

    def _named(self, query: str, parameters: Mapping[str, Any] | None) -> Rows:
        values, shipped = dict(parameters or {}), named_query(query)
        record = last_record(self._layout)
        if "--analytics" in shipped.description and record and not record.analysed:
            log.warning("The query '%s' needs `newskg build --analytics` first.", query)
        with self._answering("exploring") as store:
            for parameter in shipped.parameters:
                if parameter.kind == "entity" and (name := values.get(parameter.name)):
                    values[parameter.name] = entity_id(self._layout, store, str(name))
            if values.get("from") and values["from"] == values.get("to"):
                raise NewskgError("Both names mean the same entity. Name two different ones.")
            return store.named(query, values)

    def _export_graph(self, output: Path) -> int:
        from kg_build.exports import export_graph
        from kg_build.knowledge import open_knowledge

        graph, catalogue = self._built().graph, self._layout.catalogue
        workspace_id = catalogue.workspace_id
        knowledge = open_knowledge(self._layout.knowledge, workspace_id, catalogue.languages())
        export_graph(graph, output, workspace_id, knowledge)
        return len(graph.entities)

    @contextmanager
    def _answering(self, lane: Lane) -> Iterator[GraphStore]:
        with self._lanes.store(lane) as store:
            # Java starts while the catalogue opens.
            store.start()
            # A server builds by itself, and would only fill its log.
            if not self._lanes.kept and articles_changed(self._layout):
                log.warning(CHANGED, "articles")
            yield store

    def _built(self) -> "Built":
        from kg_build.built import Built, current_inputs

        inputs, record = current_inputs(self._layout), last_record(self._layout)
        if record and (changed := record.changes(inputs)):
            log.warning(CHANGED, ", ".join(changed))
        return Built(self._layout)


def _describe(root: Path, ids: list[str]) -> dict[str, Row]:
    """For results that give entities by id. It holds no store, so that they can be pickled."""
    layout = Layout(root)
    known: dict[str, Row] = {}
    step = layout.settings.graph.query_rows
    for start in range(0, len(ids), step):
        known |= Graph(layout).many(ids[start : start + step], scheduled=True)
    return known
