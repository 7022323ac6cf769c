"""The versions that decide when cached results and a built graph are out of date.

Raise one only when results can change. Comments, names and the layout of files do not count.
`tests/kg_build/test_versions.py` fails when one may need raising.
"""

from importlib.metadata import version

# The version of extraction: a text's mentions, facts, events and quotes. Raising it makes spaCy
# parse every article again.
EXTRACTOR_VERSION = 3
# The version of the later steps: entity resolution, entity linking, inference and the graph's
# tables. Raising it rebuilds the graph from the cached parses.
BUILD_VERSION = 3


def graph_version() -> str:
    """The version of a built graph, and of the cached clusters of each article.

    It includes the release number, because a graph also depends on code outside this package.
    """
    return f"{version('newskg')}-{EXTRACTOR_VERSION}-{BUILD_VERSION}"
