"""The graph store: Neo4j or an embedded engine, behind one interface."""

from cypher.named import NamedQuery, Parameter, named_queries
from cypher.opening import open_store
from cypher.store import GraphStore
from cypher.values import GraphState, Rows

__all__ = [
    "GraphState",
    "GraphStore",
    "NamedQuery",
    "Parameter",
    "Rows",
    "named_queries",
    "open_store",
]
