"""Converts results to polars, pandas, networkx and torch-geometric, without changing any value.

If they infer types themselves, pandas turns integers into floats when a column has a null, and
polars turns a column of 7 and "7" into text. So each column's type is worked out here, from all of
its values. Both graph libraries are given the same `PropertyGraph`.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from cypher.values import BOOKKEEPING, Node, Relationship
from newsdata.errors import NewskgError
from newsdata.graph_schema import NODE_LABELS
from newsdata.ontology import ENTITY_TYPES, HOLDS
from newskg.results.display import name_of

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import torch
    from torch_geometric.data import HeteroData

    from kg_build.tables import GraphTables


Row = Mapping[str, Any]
Element = Node | Relationship
EntityLookup = Callable[[list[str]], Mapping[str, dict[str, Any]]]
"""Returns the properties of the entities that have these ids."""

SCALAR_DTYPES = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    date: pl.Date(),
}
LARGEST_EXACT_FLOAT = 2**53

# Shipped queries, facts and suggestions describe an edge with these columns.
EDGE_COLUMNS = frozenset({"subject_id", "relation", "object_id"})
# `path` and `hop` are not properties of an edge, because several paths may share the edge.
NON_EDGE_PROPERTIES = EDGE_COLUMNS | {"subject", "object", "path", "hop"}
# In a row of `neighbours`, these columns describe the neighbour and not the edge.
NEIGHBOUR_COLUMNS = frozenset({"id", "name", "type", "articles"})

BUILD_RECORD_LABEL = "NewskgBuild"
EXAMPLE = "as in MATCH (a)-[r:LEADS]->(b) RETURN a, r, b"

# The columns of torch-geometric's `x`: a flag for each label. Users' programs rely on their order.
NODE_FEATURES = (*NODE_LABELS[:4], *ENTITY_TYPES, *NODE_LABELS[4:])


class ResultFrame(pl.DataFrame):
    """A polars frame with the conversions of `Results`, for results too long for a list."""

    _lookup_entities: EntityLookup | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame, lookup_entities: EntityLookup | None = None) -> Self:
        result = cls(frame)
        result._lookup_entities = lookup_entities
        return result

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self)

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        _import_pandas()
        return super().to_pandas(**options)

    def to_networkx(self) -> "nx.MultiDiGraph":
        return self._graph().to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        return self._graph().to_torch_geometric()

    def _graph(self) -> "PropertyGraph":
        return PropertyGraph.of_rows(
            self.iter_rows(named=True), self.columns, self._lookup_entities
        )


def polars_frame(rows: Sequence[Row], columns: Iterable[str]) -> pl.DataFrame:
    series = []
    for name in columns:
        values = [row.get(name) for row in rows]
        dtype = _dtype(values)
        series.append(pl.Series(name, [_for_polars(dtype, value) for value in values], dtype))
    return pl.DataFrame(series)


def pandas_frame(rows: Sequence[Row], columns: Iterable[str]) -> "pd.DataFrame":
    pandas, series = _import_pandas(), {}
    for name in columns:
        values = [row.get(name) for row in rows]
        series[name] = pandas.Series(values, dtype=_pandas_dtype(values))
    return pandas.DataFrame(series)


@dataclass(frozen=True)
class PropertyGraph:
    """Nodes and edges as tables, sorted so that neither the store nor the row order matters."""

    nodes: Mapping[str, pl.DataFrame]
    """For each kind of node: `_key`, `labels` and the properties."""
    edges: Mapping[str, pl.DataFrame]
    """For each type of relationship: the keys `_from` and `_to`, and the properties."""

    @classmethod
    def of_graph(cls, graph: "GraphTables") -> Self:
        """The whole graph, as a build loads it into the store."""
        from kg_build.loading import edges_of, nodes_of

        parts = defaultdict(list)
        for groups in nodes_of(graph):
            for labels, table in groups.items():
                kept = table.drop(BOOKKEEPING - {"_key"}, strict=False)
                parts[labels[0]].append(kept.with_columns(labels=pl.lit(sorted(labels))))
        ends = {"source": "_from", "target": "_to"}
        edges = {
            kind: pl.concat(slices, how="diagonal").rename(ends)
            for kind, slices in edges_of(graph).items()
        }
        return cls._sorted({kind: pl.concat(tables) for kind, tables in parts.items()}, edges)

    @classmethod
    def of_rows(
        cls, rows: Iterable[Row], columns: Sequence[str], lookup_entities: EntityLookup | None
    ) -> Self:
        """The graph in a result's rows."""
        nodes, relationships = _distinct_elements(rows, columns)
        if lookup_entities and nodes and EDGE_COLUMNS.issubset(columns):
            for entity, known in lookup_entities(list(nodes)).items():
                nodes[entity] = Node(entity, ["Entity", known["type"]], known)
        keys = _node_keys(nodes)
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
        def sort_tables(tables: dict[str, pl.DataFrame], *order: str) -> dict[str, pl.DataFrame]:
            return {
                name: table.sort([c for c in order if c in table.columns], maintain_order=True)
                for name, table in sorted(tables.items())
                if len(table)
            }

        return cls(sort_tables(nodes, "_key"), sort_tables(edges, "_from", "_to", "predicate"))

    def to_networkx(self) -> "nx.MultiDiGraph":
        import networkx as nx

        network = nx.MultiDiGraph()
        for table in self.nodes.values():
            rows = table.iter_rows(named=True)
            network.add_nodes_from((row.pop("_key"), _without_nulls(row)) for row in rows)
        for kind, table in self.edges.items():
            network.add_edges_from(
                (row.pop("_from"), row.pop("_to"), _without_nulls(row) | {"type": kind})
                for row in table.iter_rows(named=True)
            )
        return network

    def to_torch_geometric(self) -> "HeteroData":
        """Nodes and edges get only tensors, as loaders and transforms fail on lists of text."""
        import torch

        # The import warns about torch.jit.script, which needs no action from a user.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*torch.jit.script")
            from torch_geometric.data import HeteroData

        data = HeteroData()
        data.ids, data.names = {}, {}
        indexes = [pl.DataFrame(schema={"_key": pl.String, "_kind": pl.String, "_place": pl.Int64})]
        for kind, table in self.nodes.items():
            labels = table.select(pl.col("labels").list.contains(f).alias(f) for f in NODE_FEATURES)
            data[kind].update(_tensors(table))
            data[kind].x = torch.tensor(labels.to_numpy(order="c"), dtype=torch.float32)
            data[kind].n_id = torch.arange(len(table))
            data.ids[kind] = table["_key"].str.strip_prefix(f"{kind}:").to_list()
            data.names[kind] = [name_of(row) for row in table.iter_rows(named=True)]
            indexes.append(table.select("_key", _kind=pl.lit(kind), _place=pl.int_range(pl.len())))
        index = pl.concat(indexes)
        for relation, table in self.edges.items():
            for end in ("_from", "_to"):
                at = index.rename({"_key": end, "_kind": f"{end}_kind", "_place": f"{end}_place"})
                table = table.join(at, on=end, maintain_order="left")
            for (start, end), part in table.group_by("_from_kind", "_to_kind", maintain_order=True):
                ends = "_from_place", "_to_place"
                store = data[start, relation, end]
                store.update(_tensors(part.drop(ends)))
                store.edge_index = torch.tensor(part.select(ends).to_numpy(order="fortran").T)
        return data


def elements(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[Element]:
    """Every node and relationship in the rows, at any depth in a cell. Repeats are included."""
    find = _elements_of_edge_row if EDGE_COLUMNS.issubset(columns) else _elements_in
    return (element for row in rows for element in find(row))


def _import_pandas() -> ModuleType:
    try:
        import pandas
        import pyarrow  # noqa: F401 (polars converts through it)
    except ImportError as error:
        raise NewskgError(
            f"to_pandas() needs {error.name}, which comes with the extra `notebooks`: run "
            "`pip install '.[notebooks]'` in newskg's folder. to_polars() needs nothing more."
        ) from None
    return pandas


def _pandas_dtype(values: list[Any]) -> Any:
    match _dtype(values):
        case pl.Int64():
            return "Int64" if None in values else "int64"
        case pl.Boolean():
            return "boolean" if None in values else "bool"
        case pl.Float64():
            return "float64"
        case pl.Datetime(time_zone=zone):
            return "datetime64[us, UTC]" if zone else "datetime64[us]"
        case pl.String():
            return None
    return object


def _dtype(values: Iterable[Any]) -> pl.DataType:
    """The polars type that holds all these values unchanged, or else `Object`."""
    present = [value for value in values if value is not None]
    kinds = {dict if isinstance(value, dict) else type(value) for value in present}
    if kinds == {int, float}:
        exact = all(abs(value) <= LARGEST_EXACT_FLOAT for value in present if type(value) is int)
        return pl.Float64() if exact else pl.Object()
    if len(kinds) != 1:
        return pl.Object() if kinds else pl.Null()
    (kind,) = kinds
    if issubclass(kind, list):
        inner = _dtype(item for value in present for item in value)
        return inner if inner == pl.Object else pl.List(inner)
    if kind is dict:
        keys = dict.fromkeys(key for value in present for key in value)
        inners = {key: _dtype(value.get(key) for value in present) for key in keys}
        return pl.Object() if not inners or pl.Object in inners.values() else pl.Struct(inners)
    if kind in (datetime, time):
        zoned = {value.tzinfo is not None for value in present}
        if zoned == {False}:
            return pl.Datetime("us") if kind is datetime else pl.Time()
        return pl.Datetime("us", "UTC") if kind is datetime and zoned == {True} else pl.Object()
    return SCALAR_DTYPES.get(kind, pl.Object())


def _for_polars(dtype: Any, value: Any) -> Any:
    """The value in the form that polars takes for this type."""
    if value is None:
        return None
    if isinstance(dtype, pl.List):
        return [_for_polars(dtype.inner, item) for item in value]
    if isinstance(dtype, pl.Struct):
        return {
            field.name: _for_polars(field.dtype, value.get(field.name)) for field in dtype.fields
        }
    return float(value) if isinstance(dtype, pl.Float64) else value


def _elements_of_edge_row(row: Row) -> Iterator[Element]:
    for end in ("subject", "object"):
        if end == "object" and row["relation"] == HOLDS and row.get("office"):
            yield Node(
                row["object_id"], ["Office"], {"id": row["object_id"], "name": row["office"]}
            )
        elif (entity := row[f"{end}_id"]) is not None:
            yield Node(str(entity), ["Entity"], {"id": str(entity), "name": row.get(end)})
    if all(row[name] is not None for name in EDGE_COLUMNS):
        ends = str(row["subject_id"]), str(row["object_id"])
        excluded = NON_EDGE_PROPERTIES
        if row.get("id") in ends:
            excluded |= NEIGHBOUR_COLUMNS
        properties = {name: value for name, value in row.items() if name not in excluded}
        yield Relationship(ends, str(row["relation"]), properties)


def _elements_in(value: Any) -> Iterator[Element]:
    if isinstance(value, Element):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements_in(item)


def _distinct_elements(
    rows: Iterable[Row], columns: Sequence[str]
) -> tuple[dict[str, Node], dict[tuple[tuple[str, str], str, str], dict[str, Any]]]:
    """The nodes by element id, and the relationships' properties by (ends, type, properties)."""
    nodes, relationships, has_values = {}, {}, False
    for row in rows:
        for found in elements([row], columns):
            if isinstance(found, Relationship):
                # Only a path's relationships have `from` and `to`.
                own = {k: v for k, v in found.items() if k not in ("type", "from", "to")}
                relationships[found.ends, found.kind, repr(own)] = own
            elif BUILD_RECORD_LABEL not in found["labels"]:
                nodes[found.element] = found
        has_values = has_values or any(value not in (None, []) for value in row.values())
    if has_values and not nodes and not relationships:
        raise NewskgError(
            f"There is no graph in the columns {', '.join(columns)}. Return whole nodes, "
            f"relationships or paths, {EXAMPLE}, or the columns subject_id, relation and "
            "object_id. The whole graph converts too: workspace.graph.to_networkx()."
        )
    return nodes, relationships


def _kind(node: Node) -> str:
    """The node's main label. On a shared server, a node may have any labels or none."""
    return next(
        (kind for kind in NODE_LABELS if kind in node["labels"]), (*node["labels"], "Node")[0]
    )


def _node_keys(nodes: Mapping[str, Node]) -> dict[str, str]:
    """Each node's key, as the store forms it.

    A node that newskg did not make may have no unique id or name. It then gets its element id.
    """
    elements_by_key: dict[str, str] = {}
    for element, node in nodes.items():
        key = f"{_kind(node)}:{node.get('id', node.get('name', element))}"
        elements_by_key[f"{key}:{element}" if key in elements_by_key else key] = element
    return {element: key for key, element in elements_by_key.items()}


def _frames(groups: Mapping[str, Sequence[Row]]) -> dict[str, pl.DataFrame]:
    return {
        name: polars_frame(rows, dict.fromkeys(column for row in rows for column in row))
        for name, rows in groups.items()
    }


def _without_nulls(row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _tensors(table: pl.DataFrame) -> dict[str, "torch.Tensor"]:
    """The numeric, boolean and datetime columns, as tensors. A missing value is NaN."""
    import torch

    tensors = {}
    for column in table:
        if column.null_count() == len(column):
            continue
        if isinstance(column.dtype, pl.Datetime):
            column, dtype = column.dt.epoch("us") / 1e6, torch.float64
        elif column.dtype.is_integer() and not column.has_nulls():
            dtype = torch.int64
        elif column.dtype.is_numeric() or column.dtype == pl.Boolean:
            column, dtype = column.cast(pl.Float64), torch.float32
        else:
            continue
        tensors[column.name] = torch.tensor(column.to_numpy(), dtype=dtype)
    return tensors
