"""The shape of the code's imports, which import-linter checks only between packages."""

import grimp
import networkx as nx

from newskg.cli import PACKAGES


def test_no_modules_import_each_other_in_a_cycle():
    # Imports inside functions and under TYPE_CHECKING count too.
    imports = grimp.build_graph(*PACKAGES, cache_dir=None)
    graph = nx.DiGraph({m: imports.find_modules_directly_imported_by(m) for m in imports.modules})
    assert graph.has_edge("newskg.workspace", "newskg.graph")
    assert [group for group in nx.strongly_connected_components(graph) if len(group) > 1] == []
