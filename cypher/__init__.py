"""The graph store: Neo4j or an embedded engine, behind one interface."""

from cypher.choice import open_store
from cypher.named import NamedQuery, Parameter, named_queries
from cypher.state import GraphState
from cypher.store import GraphStore
from cypher.values import Rows

__all__ = [
    "GraphState",
    "GraphStore",
    "NamedQuery",
    "Parameter",
    "Rows",
    "named_queries",
    "open_store",
]
