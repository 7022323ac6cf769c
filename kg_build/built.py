"""The last finished build: its tables, and what it was made from."""

import hashlib
import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kg_build.knowledge import fingerprint
from kg_build.record import FILE_NAME, BuildRecord
from kg_build.tables import GraphTables
from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version
from newsdata.layout import Layout
from newsdata.sql.decisions import list_decisions

ALIGNED = "aligned_mentions.parquet"
REJECTED = "rejected_facts.parquet"


@dataclass(frozen=True)
class Built:
    graph: GraphTables
    mentions: pl.DataFrame
    """Every mention, with its offsets and its entity."""
    rejected: pl.DataFrame
    """The facts that curation kept out of the graph."""


def current_inputs(layout: Layout) -> dict[str, str]:
    """Digests that are quick to take, under the names by which `status` reports a change."""
    settings, catalogue = layout.settings, layout.catalogue
    code = sorted(p for p in Path(__file__).parent.rglob("*") if p.suffix in (".py", ".txt"))
    inputs = {
        "articles": catalogue.articles_version,
        "logs": layout.logs.imported.version(),
        "curation": [decision.id for decision in list_decisions(catalogue)],
        "knowledge bases": fingerprint(layout.knowledge),
        "rules": layout.rules.read_bytes() if layout.rules.is_file() else None,
        "settings": (settings.language, sorted(settings.extraction.pipelines.items())),
        "newskg": (version("newskg"), [path.read_bytes() for path in code]),
    }
    return {name: digest(value) for name, value in inputs.items()}


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def save(layout: Layout, record: BuildRecord, built: Built) -> None:
    with new_version(layout.built) as folder:
        built.graph.write(folder)
        built.mentions.write_parquet(folder / ALIGNED)
        built.rejected.write_parquet(folder / REJECTED)
        (folder / FILE_NAME).write_text(json.dumps(asdict(record), indent=2), encoding="utf-8")


def last_built(layout: Layout) -> Built:
    while folder := current_version(layout.built):
        try:
            extras = [pl.read_parquet(folder / name, glob=False) for name in (ALIGNED, REJECTED)]
            return Built(GraphTables.read(folder), *extras)
        except FileNotFoundError:
            # Unless a build that finished just now has replaced this version, it was deleted.
            if current_version(layout.built) == folder:
                break
    raise NewskgError("There is no graph yet. Run `newskg build`.")
