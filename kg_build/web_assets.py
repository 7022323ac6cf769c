"""Where the exported page's scripts and styles are. The explorer serves some of them too.

This module is outside `exports` so that the server can start without importing every exporter.
"""

from pathlib import Path

ASSETS = Path(__file__).parent / "exports" / "assets"


def vis_network() -> Path:
    """The library that draws graphs. It holds its own CSS, and its licence is beside it.

    It is `dist/vis-network.min.js` of the npm package vis-network 9.1.2, unchanged.
    """
    return ASSETS / "vis-network" / "vis-network.min.js"
