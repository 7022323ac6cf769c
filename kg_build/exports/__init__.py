"""Exports the graph as a file: RDF, GraphML or an interactive page. The extension chooses.

A writer gets a graph whose relations are sorted and have one more column, `evidence`.
"""

from dataclasses import replace
from pathlib import Path

import polars as pl

from kg_build.exports.graphml import write_graphml
from kg_build.exports.page import write_page
from kg_build.exports.rdf import graph_resources
from kg_build.exports.rdf_syntax import RDF_WRITERS
from kg_build.knowledge import KnowledgeBaseIndex
from kg_build.tables import GraphTables
from newsdata.errors import NewskgError, unknown
from newsdata.files import replacing
from newsdata.graph_schema import RELATION_KEY
from newsdata.progress import task

OTHER_WRITERS = {".graphml": write_graphml, ".html": write_page}
GRAPH_FORMATS = (*RDF_WRITERS, *OTHER_WRITERS)


def export_graph(
    graph: GraphTables, output: Path, workspace_id: str, knowledge: KnowledgeBaseIndex | None = None
) -> None:
    """Write the graph to `output`. After an error, `output` is as it was before.

    Only RDF uses the last two arguments: `workspace_id` is part of its IRIs, and `knowledge` gives
    the names of linked entities in every language.
    """
    extension = output.suffix.lower()
    if extension not in GRAPH_FORMATS:
        raise unknown("extension for a graph", extension, GRAPH_FORMATS)
    try:
        with task(f"Writing {output.name}"), replacing(output) as draft, draft.open("wb") as file:
            graph = replace(graph, relations=_relations_with_evidence(graph))
            if extension in RDF_WRITERS:
                resources = graph_resources(graph, workspace_id, knowledge)
                RDF_WRITERS[extension](resources, workspace_id, file)
            else:
                OTHER_WRITERS[extension](graph, file)
    except OSError as error:
        raise NewskgError(
            f"Cannot write {output}: {error.strerror or error}. Choose another --output."
        ) from error


def _relations_with_evidence(graph: GraphTables) -> pl.DataFrame:
    """The relations in a fixed order, each with its facts as `evidence`, most confident first."""
    evidence = (
        graph.facts.sort("confidence", "id", descending=[True, False])
        .group_by(RELATION_KEY)
        .agg(evidence=pl.struct("id", "article_id", "sentence"))
    )
    return (
        graph.relations.join(evidence, on=RELATION_KEY, how="left", nulls_equal=True)
        .with_columns(pl.col("evidence").fill_null([]))
        .sort([*RELATION_KEY, "origin"])
    )
