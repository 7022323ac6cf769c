"""A result's graph, or the whole one, on its way to networkx or torch-geometric."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from cypher.values import BOOKKEEPING, Node, Relationship
from newsdata.errors import NewskgError
from newsdata.graph_schema import NODE_LABELS
from newskg.results.elements import EDGE_COLUMNS, elements
from newskg.results.frames import polars_frame
from newskg.results.lists import Describe, Row

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import HeteroData

    from kg_build.tables import GraphTables

BUILD_RECORD = "NewskgBuild"
EXAMPLE = "as in MATCH (a)-[r:LEADS]->(b) RETURN a, r, b"


@dataclass(frozen=True)
class Network:
    """In an order that depends on neither the store nor the order of the rows."""

    nodes: Mapping[str, pl.DataFrame]
    """For each kind of node: `_key`, `labels` and the properties."""
    edges: Mapping[str, pl.DataFrame]
    """For each type of relationship: the keys `_from` and `_to`, and the properties."""

    @classmethod
    def of_graph(cls, graph: "GraphTables") -> Self:
        """What a build loads into the store."""
        from kg_build.loading import edges_of, nodes_of

        parts = defaultdict(list)
        for groups in nodes_of(graph):
            for labels, table in groups.items():
                kept = table.drop(BOOKKEEPING - {"_key"}, strict=False)
                parts[labels[0]].append(kept.with_columns(labels=pl.lit(sorted(labels))))
        ends = {"source": "_from", "target": "_to"}
        edges = {kind: pl.concat(slices).rename(ends) for kind, slices in edges_of(graph).items()}
        return cls._sorted({kind: pl.concat(tables) for kind, tables in parts.items()}, edges)

    @classmethod
    def of_rows(
        cls, rows: Iterable[Mapping[str, Any]], columns: Sequence[str], describe: Describe | None
    ) -> Self:
        nodes, relationships = _distinct(rows, columns)
        if describe and nodes and EDGE_COLUMNS.issubset(columns):
            for entity, known in describe(list(nodes)).items():
                nodes[entity] = Node(entity, ["Entity", known["type"]], known)
        keys = _keys(nodes)
        by_kind, by_type = defaultdict(list), defaultdict(list)
        for element, node in nodes.items():
            by_kind[_kind(node)].append(node | {"_key": keys[element]})
        for (ends, kind, _), properties in sorted(relationships.items()):
            if not keys.keys() >= set(ends):
                raise NewskgError(
                    f"The result has a {kind} relationship without its nodes. Return both of "
                    f"them too, {EXAMPLE}, or return a path."
                )
            by_type[kind].append(properties | {"_from": keys[ends[0]], "_to": keys[ends[1]]})
        return cls._sorted(_frames(by_kind), _frames(by_type))

    @classmethod
    def _sorted(cls, nodes: dict[str, pl.DataFrame], edges: dict[str, pl.DataFrame]) -> Self:
        def filled(tables: dict[str, pl.DataFrame], *order: str) -> dict[str, pl.DataFrame]:
            return {
                name: table.sort([c for c in order if c in table.columns], maintain_order=True)
                for name, table in sorted(tables.items())
                if len(table)
            }

        return cls(filled(nodes, "_key"), filled(edges, "_from", "_to", "predicate"))

    def to_networkx(self) -> "nx.MultiDiGraph":
        import networkx as nx

        network = nx.MultiDiGraph()
        for table in self.nodes.values():
            rows = table.iter_rows(named=True)
            network.add_nodes_from((row.pop("_key"), _present(row)) for row in rows)
        for kind, table in self.edges.items():
            network.add_edges_from(
                (row.pop("_from"), row.pop("_to"), _present(row) | {"type": kind})
                for row in table.iter_rows(named=True)
            )
        return network

    def to_torch_geometric(self) -> "HeteroData":
        from newskg.results.geometric import hetero_data

        return hetero_data(self.nodes, self.edges)


def _distinct(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str]
) -> tuple[dict[str, Node], dict[tuple[tuple[str, str], str, str], Row]]:
    """The nodes by `element`, and the relationships' properties by all that tells them apart."""
    nodes, relationships, plain = {}, {}, False
    for row in rows:
        for found in elements([row], columns):
            if isinstance(found, Relationship):
                # Only a path's relationships have `from` and `to`.
                own = {k: v for k, v in found.items() if k not in ("type", "from", "to")}
                relationships[found.ends, found.kind, repr(own)] = own
            elif BUILD_RECORD not in found["labels"]:
                nodes[found.element] = found
        plain = plain or any(value not in (None, []) for value in row.values())
    if plain and not nodes and not relationships:
        raise NewskgError(
            f"There is no graph in the columns {', '.join(columns)}. Return whole nodes, "
            f"relationships or paths, {EXAMPLE}, or the columns subject_id, relation and "
            "object_id. The whole graph converts too: workspace.graph.to_networkx()."
        )
    return nodes, relationships


def _kind(node: Node) -> str:
    """On a shared server, a node may be somebody else's, with any labels or none."""
    return next(
        (kind for kind in NODE_LABELS if kind in node["labels"]), (*node["labels"], "Node")[0]
    )


def _keys(nodes: Mapping[str, Node]) -> dict[str, str]:
    """As the store keys them. A stranger's node with no id of its own gets the engine's."""
    elements_by_key: dict[str, str] = {}
    for element, node in nodes.items():
        key = f"{_kind(node)}:{node.get('id', node.get('name', element))}"
        elements_by_key[f"{key}:{element}" if key in elements_by_key else key] = element
    return {element: key for key, element in elements_by_key.items()}


def _frames(groups: Mapping[str, list[Row]]) -> dict[str, pl.DataFrame]:
    return {
        name: polars_frame(rows, dict.fromkeys(column for row in rows for column in row))
        for name, rows in groups.items()
    }


def _present(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None}
