"""The graph as a file: RDF, GraphML or an interactive page."""

from kg_build.exports.formats import GRAPH_FORMATS, export_graph

__all__ = ["GRAPH_FORMATS", "export_graph"]
