"""What the last finished build was made from. Quick to import, since every query reads it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from newsdata.files import read_current
from newsdata.layout import Layout

FILE_NAME = "build.json"
# Beside the graph's tables: every mention with its offsets and its entity, and the facts that
# curation kept out of the graph.
ALIGNED, REJECTED = "aligned_mentions", "rejected_facts"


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

    def changes(self, inputs: dict[str, str]) -> list[str]:
        return [name for name, digest in inputs.items() if self.inputs.get(name) != digest]

    def write(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def articles_changed(layout: Layout) -> bool:
    """Since the last build. Quicker to tell than a change in any other input."""
    record = last_record(layout)
    return bool(record and record.changes({"articles": digest(layout.catalogue.articles_version)}))


def last_record(layout: Layout) -> BuildRecord | None:
    text = read_current(layout.built, lambda folder: (folder / FILE_NAME).read_bytes())
    return BuildRecord(**json.loads(text)) if text else None
