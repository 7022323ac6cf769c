"""The record of the last finished build: what it was made from, and what it holds.

Every query reads it, so this module must stay quick to import.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from newsdata.files import read_current
from newsdata.storage import WorkspaceStorage

FILE_NAME = "build.json"
# Two more tables of a build: every mention with its offsets and its entity, and the facts that were
# kept out of the graph.
RESOLVED_MENTIONS, REJECTED = "aligned_mentions", "rejected_facts"
REJECTED_REPORTS = "rejected_reports"


@dataclass(frozen=True)
class BuildRecord:
    id: str
    """When its tables were made. A later build has a greater id."""
    workspace_id: str
    inputs: dict[str, str]
    """A digest of each thing that the graph depends on."""
    extraction: str
    """A digest of the keys of the parsed texts, which also change with spaCy's pipelines."""
    analysed: dict[str, str] | None
    """The inputs when analytics last ran."""
    counts: dict[str, int]
    unparsed: int
    """Articles that no pipeline read."""
    revision: int | None = None
    """The catalogue's revision when the build began. It tells which articles have changed since."""

    def changes(self, inputs: dict[str, str]) -> list[str]:
        return [name for name, digest in inputs.items() if self.inputs.get(name) != digest]

    def write(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def articles_changed(storage: WorkspaceStorage) -> bool:
    """Whether articles changed since the last build. This is quicker than checking every input."""
    record, version = last_record(storage), storage.catalogue.published_version()
    return bool(record and record.changes({"articles": digest(version)}))


def last_record(storage: WorkspaceStorage) -> BuildRecord | None:
    text = read_current(storage.graph_tables, lambda folder: (folder / FILE_NAME).read_bytes())
    return BuildRecord(**json.loads(text)) if text else None


def is_unfinished(storage: WorkspaceStorage) -> bool:
    """Whether a build was requested or begun, and is still running, failed or was killed.

    A killed build may have changed entity ids or a Neo4j server. So it must be repeated even if the
    change that caused it has been undone.
    """
    return _marker(storage).exists()


def mark_unfinished(storage: WorkspaceStorage) -> None:
    _marker(storage).parent.mkdir(parents=True, exist_ok=True)
    _marker(storage).touch()


def mark_finished(storage: WorkspaceStorage) -> None:
    _marker(storage).unlink(missing_ok=True)


def _marker(storage: WorkspaceStorage) -> Path:
    return storage.graph_tables / "UNFINISHED"
