"""The scripts and styles of the exported page. The explorer serves some of them too."""

from pathlib import Path

ASSETS = Path(__file__).parent


def vis_network() -> Path:
    """The library that draws graphs. It holds its own CSS, and its licence is beside it.

    It is `dist/vis-network.min.js` of the npm package vis-network 9.1.2, unchanged.
    """
    return ASSETS / "vis-network" / "vis-network.min.js"
