"""The versions that decide when cached results and a built graph are out of date.

Raise one only when results can change. Comments, names and the layout of files do not count.
`tests/kg_build/test_versions.py` fails when one may need raising.
"""

from importlib.metadata import version

# What a text yields: its mentions and facts. After a raise, spaCy parses every article again.
EXTRACTOR_VERSION = 2
# What is made from those: alignment, linking, inference and the graph's tables. After a raise, the
# graph is built again from the cached parses.
BUILD_VERSION = 1


def graph_version() -> str:
    """The version of a built graph, and of the cached alignment within each article.

    It includes the release number, because a graph also depends on code outside this package.
    """
    return f"{version('newskg')}-{EXTRACTOR_VERSION}-{BUILD_VERSION}"
