"""The graph as one interactive HTML page that needs no other file or host."""

import base64
import hashlib
import json
from string import Template
from typing import IO

from kg_build.exports.page_data import page_data
from kg_build.tables import GraphTables
from kg_build.web_assets import ASSETS, vis_network

SCRIPTS = ("shared/canvas.js", "data.js", "drawing.js", "panel.js", "search.js", "main.js")
STYLES = ("shared/types.css", "page.css")


def write_page(graph: GraphTables, file: IO[bytes]) -> None:
    library = vis_network().read_text(encoding="utf-8")
    script = "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in SCRIPTS)
    data = json.dumps(page_data(graph), ensure_ascii=False, separators=(",", ":"))
    page = Template((ASSETS / "page.html").read_text(encoding="utf-8")).substitute(
        allowed_scripts=f"{_hash(library)} {_hash(script)}",
        style="\n".join((ASSETS / name).read_text(encoding="utf-8") for name in STYLES),
        # With no `<` in it, no text can close its script element.
        data=data.replace("<", "\\u003c"),
        library=library,
        script=script,
    )
    file.write(page.encode())


def _hash(script: str) -> str:
    """How a content security policy names a script that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
