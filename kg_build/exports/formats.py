"""Choosing a graph's format by the extension of its file."""

from pathlib import Path

from kg_build.exports.graphml import write_graphml
from kg_build.exports.page import write_page
from kg_build.exports.rdf import RDF_WRITERS, describe
from kg_build.knowledge import KnowledgeBaseIndex
from kg_build.tables import GraphTables
from newsdata.errors import NewskgError, unknown
from newsdata.files import replacing
from newsdata.progress import task

OTHER_WRITERS = {".graphml": write_graphml, ".html": write_page}
GRAPH_FORMATS = (*RDF_WRITERS, *OTHER_WRITERS)


def export_graph(
    graph: GraphTables, output: Path, workspace_id: str, knowledge: KnowledgeBaseIndex | None = None
) -> None:
    """Write the whole graph, or leave `output` as it was.

    RDF takes its IRIs from `workspace_id`, and linked entities' names in every language from
    `knowledge`.
    """
    extension = output.suffix.lower()
    if extension not in GRAPH_FORMATS:
        raise unknown("extension for a graph", extension, GRAPH_FORMATS)
    try:
        with task(f"Writing {output.name}"), replacing(output) as draft, draft.open("wb") as file:
            if extension in RDF_WRITERS:
                RDF_WRITERS[extension](describe(graph, workspace_id, knowledge), workspace_id, file)
            else:
                OTHER_WRITERS[extension](graph, file)
    except OSError as error:
        raise NewskgError(
            f"Cannot write {output}: {error.strerror or error}. Choose another --output."
        ) from error
