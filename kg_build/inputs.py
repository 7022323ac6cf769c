"""What a build is made from, and whether another build is needed.

A build reads its inputs once, at its start, and no later step reads them again. So the digests in
its record describe exactly what the graph holds, whatever users change or undo while it runs.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from kg_build.knowledge.index import fingerprint, stored_bases
from kg_build.record import digest, is_unfinished, last_record
from kg_build.rejections import locate_rejected
from kg_build.versions import graph_version
from newsdata.decisions import Decision, decision_ids, list_decisions
from newsdata.settings import Settings
from newsdata.storage import WorkspaceStorage


@dataclass(frozen=True)
class BuildInputs:
    """The small inputs themselves, and the versions of the large ones. Quick to read."""

    time: datetime
    """Articles that are dated later are left out."""
    revision: int
    articles_version: object
    logs_version: object
    decision_ids: list[int]
    rules: bytes | None
    settings: Settings
    knowledge: Path
    """The folder of knowledge bases."""

    @classmethod
    def read(cls, storage: WorkspaceStorage) -> "BuildInputs":
        now, catalogue, rules = datetime.now(UTC), storage.catalogue, storage.rules
        return cls(
            time=now,
            revision=catalogue.revision,
            articles_version=catalogue.published_version(now),
            logs_version=storage.logs.imported.version(),
            decision_ids=decision_ids(catalogue),
            rules=rules.read_bytes() if rules.is_file() else None,
            settings=storage.settings,
            knowledge=storage.knowledge,
        )

    def digests(self) -> dict[str, str]:
        """A digest of each input, under the name by which `status` reports its change."""
        pipelines = sorted(self.settings.extraction.pipelines.items())
        inputs = {
            "articles": self.articles_version,
            "logs": self.logs_version,
            "curation": self.decision_ids,
            "knowledge bases": fingerprint(self.knowledge),
            "rules": self.rules,
            "settings": (self.settings.language, pipelines),
            "newskg's version": graph_version(),
        }
        return {name: digest(value) for name, value in inputs.items()}


@dataclass(frozen=True)
class InputSnapshot:
    """Together with the articles of an `ExtractionRun`, this is all that a build reads."""

    inputs: BuildInputs
    decisions: list[Decision]
    first_logged: pl.DataFrame
    """The time of each article's first log entry. It dates the articles that have no date."""


@contextmanager
def take_snapshot(storage: WorkspaceStorage) -> Iterator[InputSnapshot]:
    """Freeze the inputs for one build. The caller must hold the build lock."""
    # Versions are read before the data, so a change in between leaves the build stale.
    inputs = BuildInputs.read(storage)
    locate_rejected(storage)
    decisions = list_decisions(storage.catalogue)
    first_logged = storage.logs.imported.first_logged()
    # Knowledge bases are too large to hold in memory. An import replaces a file and never
    # rewrites it, so a hard link keeps the present contents at no cost.
    pinned = storage.cache / "pinned-bases"
    shutil.rmtree(pinned, ignore_errors=True)
    pinned.mkdir(parents=True)
    try:
        for base in stored_bases(storage.knowledge):
            try:
                os.link(base, pinned / base.name)
            except OSError:  # Some file systems have no hard links.
                shutil.copyfile(base, pinned / base.name)
        inputs = replace(inputs, knowledge=pinned, decision_ids=[d.id for d in decisions])
        yield InputSnapshot(inputs, decisions, first_logged)
    finally:
        shutil.rmtree(pinned, ignore_errors=True)


def current_inputs(storage: WorkspaceStorage) -> dict[str, str]:
    return BuildInputs.read(storage).digests()


def needs_build(storage: WorkspaceStorage) -> bool:
    """Whether the graph is stale, or a build or a removal is unfinished.

    It is False for a workspace that nobody has asked to build. A first build of an archive may
    take hours, so that is for the user to start.
    """
    if is_unfinished(storage) or storage.catalogue.removals.pending():
        return True
    record = last_record(storage)
    return bool(record and record.changes(current_inputs(storage)))
