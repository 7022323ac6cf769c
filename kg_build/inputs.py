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
from kg_build.versions import graph_version
from newsdata.layout import Layout
from newsdata.settings import Settings
from newsdata.sql.decisions import Decision, decision_ids, list_decisions
from newsdata.sql.schedule import published_version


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
    def read(cls, layout: Layout) -> "BuildInputs":
        now, catalogue, rules = datetime.now(UTC), layout.catalogue, layout.rules
        return cls(
            time=now,
            revision=catalogue.revision,
            articles_version=published_version(catalogue, now),
            logs_version=layout.logs.imported.version(),
            decision_ids=decision_ids(catalogue),
            rules=rules.read_bytes() if rules.is_file() else None,
            settings=layout.settings,
            knowledge=layout.knowledge,
        )

    def digests(self) -> dict[str, str]:
        """Under the names by which `status` reports a change."""
        inputs = {
            "articles": self.articles_version,
            "logs": self.logs_version,
            "curation": self.decision_ids,
            "knowledge bases": fingerprint(self.knowledge),
            "rules": self.rules,
            "settings": (
                self.settings.language,
                sorted(self.settings.extraction.pipelines.items()),
            ),
            "newskg's version": graph_version(),
        }
        return {name: digest(value) for name, value in inputs.items()}


@dataclass(frozen=True)
class InputSnapshot:
    """With an `Archive` of the articles, this is all that a build reads."""

    inputs: BuildInputs
    decisions: list[Decision]
    first_logged: pl.DataFrame
    """When the logs first name each article, which dates those that have no date."""


@contextmanager
def take_snapshot(layout: Layout) -> Iterator[InputSnapshot]:
    """The caller holds the lock of builds."""
    # Versions are read before the data, so a change in between leaves the build stale.
    inputs = BuildInputs.read(layout)
    decisions = list_decisions(layout.catalogue)
    first_logged = layout.logs.imported.first_logged()
    # Knowledge bases are too large to hold in memory. An import replaces a file and never
    # rewrites it, so a hard link keeps the present contents at no cost.
    pinned = layout.cache / "pinned-bases"
    shutil.rmtree(pinned, ignore_errors=True)
    pinned.mkdir(parents=True)
    try:
        for base in stored_bases(layout.knowledge):
            try:
                os.link(base, pinned / base.name)
            except OSError:  # Some file systems have no hard links.
                shutil.copyfile(base, pinned / base.name)
        ids = [decision.id for decision in decisions]
        yield InputSnapshot(
            replace(inputs, knowledge=pinned, decision_ids=ids), decisions, first_logged
        )
    finally:
        shutil.rmtree(pinned, ignore_errors=True)


def current_inputs(layout: Layout) -> dict[str, str]:
    return BuildInputs.read(layout).digests()


def needs_build(layout: Layout) -> bool:
    """Whether the graph is stale, or a build or a removal is unfinished.

    It is False for a workspace that nobody has asked to build. A first build of an archive may
    take hours, so that is for the user to start.
    """
    if is_unfinished(layout) or layout.catalogue.removals.owed():
        return True
    record = last_record(layout)
    return bool(record and record.changes(current_inputs(layout)))
