"""Importing a knowledge base into a workspace."""

import hashlib
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl
from filelock import FileLock

from kg_build.knowledge.bases import Base, scan, stored_bases
from kg_build.knowledge.importing.sources import read_triples
from kg_build.knowledge.importing.triple_writer import TripleWriter
from kg_build.knowledge.vocabulary import Role, workspace_namespace
from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.progress import task

log = logging.getLogger(__name__)

# A file of the same name from another folder is a new version if it has over this share of the
# old one's triples. Otherwise it is another base.
SHARE_OF_A_NEW_VERSION = 0.5


@dataclass(frozen=True)
class Imported:
    """What `import_kb` did. The counts are those of `Base`."""

    name: str
    outcome: Literal["added", "replaced", "unchanged"]
    triples: int
    subjects: int
    statements: int


def import_kb(path: Path, folder: Path, workspace_id: str | None = None) -> Imported:
    """Import RDF or a Wikidata JSON dump into `folder`: all of it or, on an error, nothing."""
    digest = _digest(path)
    source = str(path.absolute().parent.resolve() / path.name)
    with _scratch(folder) as scratch:
        namesakes = {
            at: base for at, base in stored_bases(folder).items() if base.name == path.name
        }
        in_place = next((at for at, base in namesakes.items() if base.source == source), None)
        for at, base in namesakes.items():
            if base.digest == digest and in_place in (None, at):
                return _report(base, "unchanged")

        with task(f"Reading {path.name}") as advance:
            writer = TripleWriter(scratch, f".{digest[:12]}", advance)
            read_triples(path, writer.add)
            triples = writer.finish()
        base = Base(path.name, source, digest, *_counts(triples))
        if not base.triples:
            raise NewskgError(f"{path} holds no triples. Check that it is the file you meant.")

        older, lost = _older_version(namesakes, in_place, triples)
        with replacing(older or folder / _file_name(base)) as draft:
            triples.sink_parquet(draft, metadata=base.as_metadata())
        if lost:
            log.warning(f"Replaced the earlier {path.name}; {lost:,} of its triples are now gone.")
        elif namesakes and not older:
            log.info(f"Another, different {path.name} was imported before. Both are kept.")
        _warn_if_unusable(base, triples, workspace_id)
        return _report(base, "replaced" if older else "added")


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise NewskgError(
            f"Cannot read {path}: {error.strerror}. Give one RDF file or Wikidata JSON dump."
        ) from error


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """An empty folder for one import at a time. Clears what a killed import left."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = folder / ".importing"
    with FileLock(folder / ".lock"):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _counts(triples: pl.LazyFrame) -> tuple[int, int, int]:
    role = pl.col("role")
    return (
        _length(triples.filter(pl.col("predicate").is_not_null())),
        _length(triples.filter(role == Role.LABEL).select(pl.col("subject").hash()).unique()),
        _length(triples.filter(role == Role.LINK)),
    )


def _length(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect(engine="streaming").item())


def _older_version(
    namesakes: dict[Path, Base], in_place: Path | None, triples: pl.LazyFrame
) -> tuple[Path | None, int]:
    """The stored base that these triples replace, if any, and how many of its triples they lack."""
    for at in [in_place] if in_place else namesakes:
        old = _hashes(scan(at))
        lost = _length(old.join(_hashes(triples), on="hash", how="anti"))
        if in_place or 1 - lost / namesakes[at].triples > SHARE_OF_A_NEW_VERSION:
            return at, lost
    return None, 0


def _hashes(triples: pl.LazyFrame) -> pl.LazyFrame:
    ends = pl.col("subject", "object").str.replace(r"^_:.*", "_:")
    stated = triples.filter(pl.col("predicate").is_not_null())
    return stated.select(hash=pl.struct(ends, "predicate", "language").hash())


def _file_name(base: Base) -> str:
    readable = re.sub(r"\W+", "-", base.name, flags=re.ASCII).strip("-")[:80]
    unique = hashlib.sha256(f"{base.source!a} {base.digest}".encode()).hexdigest()[:8]
    return f"{readable}-{unique}.parquet"


def _warn_if_unusable(base: Base, triples: pl.LazyFrame, workspace_id: str | None) -> None:
    if not base.subjects:
        log.warning(
            f"Nothing in {base.name} has a label (rdfs:label, skos:prefLabel, schema:name or "
            "foaf:name), so names in the news can link to it only through another base."
        )
    if workspace_id:
        own = pl.col("subject").str.starts_with(workspace_namespace(workspace_id))
        if count := _length(triples.filter(own)):
            log.warning(
                f"{count:,} triples in {base.name} were exported from this workspace. Builds "
                "leave them out: the articles, and your decisions since, remain the source."
            )


def _report(base: Base, outcome: Literal["added", "replaced", "unchanged"]) -> Imported:
    return Imported(base.name, outcome, base.triples, base.subjects, base.statements)
