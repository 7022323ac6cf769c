"""Imports a knowledge base's file into a workspace, as one Parquet file of triples.

The triples are streamed through a scratch folder in batches, so the file may be larger than memory.
"""

import bz2
import codecs
import gzip
import hashlib
import io
import logging
import lzma
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal
from urllib.parse import quote

import polars as pl
from filelock import FileLock

from kg_build.knowledge.importing.rdf import RDF_READERS, read_json_ld
from kg_build.knowledge.importing.reading import UNDATED, AddTriple, BadFileError, Validity
from kg_build.knowledge.importing.wikidata import read_dump
from kg_build.knowledge.index import TRIPLES, KnowledgeBase, lookup_key, scan_triples, stored_bases
from kg_build.knowledge.vocabulary import (
    NAME_ROLES,
    RESOURCE_ROLES,
    SCHEMA,
    TEXT_ROLES,
    UNNAMED,
    WD,
    TripleRole,
    canonical_iri,
    qid_of,
    workspace_namespace,
)
from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.progress import Advance, task

log = logging.getLogger(__name__)

DECOMPRESSORS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
JSON_EXTENSIONS = (".json", ".ndjson", ".jsonl")
JSON_LD_KEYWORD = re.compile(rb'"@(?:context|id|graph|type)"\s*:')
BUFFER_BYTES = 1 << 16
BATCH_ROWS = 100_000

# A file with the same name as a stored base, but from another folder, replaces that base if it has
# more than this share of the base's triples. Otherwise both are kept.
NEW_VERSION_SHARE = 0.5


@dataclass(frozen=True)
class Imported:
    """What `import_kb` did. The counts are those of `KnowledgeBase`."""

    name: str
    outcome: Literal["added", "replaced", "unchanged"]
    triples: int
    subjects: int
    statements: int


def import_kb(path: Path, folder: Path, workspace_id: str | None = None) -> Imported:
    """Import RDF or a Wikidata JSON dump into `folder`. After an error, nothing is imported."""
    digest = _digest(path)
    source = str(path.absolute().parent.resolve() / path.name)
    with _scratch(folder) as scratch:
        same_name = {
            stored: base for stored, base in stored_bases(folder).items() if base.name == path.name
        }
        same_source = next(
            (stored for stored, base in same_name.items() if base.source == source), None
        )
        for stored, base in same_name.items():
            if base.digest == digest and same_source in (None, stored):
                return _report(base, "unchanged")

        with task(f"Reading {path.name}") as advance:
            writer = _TripleWriter(scratch, f".{digest[:12]}", advance)
            read_triples(path, writer.add)
            triples = writer.finish()
        base = KnowledgeBase(path.name, source, digest, *_counts(triples))
        if not base.triples:
            raise NewskgError(f"{path} holds no triples. Check that it is the file you meant.")

        older, lost = _older_version(same_name, same_source, triples)
        with replacing(older or folder / _file_name(base)) as draft:
            triples.sink_parquet(draft, metadata=base.as_metadata())
        if lost:
            log.warning(f"Replaced the earlier {path.name}; {lost:,} of its triples are now gone.")
        elif same_name and not older:
            log.info(f"Another, different {path.name} was imported before. Both are kept.")
        _warn_if_unusable(base, triples, workspace_id)
        return _report(base, "replaced" if older else "added")


def read_triples(path: Path, add: AddTriple) -> None:
    """Pass each triple of a file to `add`. The file's extension chooses the reader."""
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    inner = path.with_suffix("") if decompress else path
    extension = inner.suffix.lower()
    if extension not in RDF_READERS and extension not in JSON_EXTENSIONS:
        raise NewskgError(
            f"{path}: cannot tell the format from the name. Give RDF "
            f"({', '.join(RDF_READERS)}) or a Wikidata dump ({', '.join(JSON_EXTENSIONS)}), "
            f"plain or compressed ({', '.join(DECOMPRESSORS)})."
        )
    # Relative IRIs resolve against the name alone, so they do not depend on the file's folder.
    base_iri = f"file:///{quote(inner.name, errors='replace')}"
    try:
        with (decompress or open)(path, "rb") as file:
            stream = io.BufferedReader(_CheckedStream(file), BUFFER_BYTES)
            if stream.peek().startswith(codecs.BOM_UTF8):
                stream.read(len(codecs.BOM_UTF8))
            if extension in RDF_READERS:
                RDF_READERS[extension](stream, base_iri, add)
            elif JSON_LD_KEYWORD.search(stream.peek()):
                read_json_ld(stream, base_iri, add)
            else:
                read_dump(stream, path.name, add)
    except BadFileError as error:
        where = f"{path}, line {error.line}" if error.line else path
        raise NewskgError(f"{where}: {error.cause.rstrip('.')}. Nothing was imported.") from error


class _CheckedStream(io.RawIOBase):
    """Reports a failed read, as of a damaged archive, as a fault of the file.

    A plain OSError could not be told from a failure to write the result.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file: Any = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._file.readinto1(buffer))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise BadFileError(f"cannot be read ({error}). Fetch or copy it again") from error


class _TripleWriter:
    """Writes triples to a scratch folder in batches, each triple with its role and its key.

    `scope` is added to each blank node's label, so that two files' blank nodes never clash.
    """

    def __init__(self, scratch: Path, scope: str, advance: Advance) -> None:
        self._scratch, self._scope, self._advance = scratch, scope, advance
        self._rows: list[tuple[str | bool | None, ...]] = []
        self._parts: dict[str, list[Path]] = {role: [] for role in TripleRole}

    def add(
        self,
        subject: str,
        predicate: str,
        value: str,
        language: str | None = None,
        datatype: str | None = None,
        validity: Validity = UNDATED,
    ) -> None:
        if subject.startswith("_:"):
            subject += self._scope
        if datatype is None and value.startswith("_:"):
            value += self._scope
        role, key = _role_and_key(canonical_iri(predicate), value, is_literal=datatype is not None)
        language = language and language.lower()
        self._rows.append(
            (subject, predicate, value, language, datatype, *validity, role.value, key)
        )
        for iri in (subject, value) if role is TripleRole.LINK else (subject,):
            # People often give the URL of a Wikidata item's page in place of the item's IRI.
            if not iri.startswith(WD) and "wikidata.org" in iri and (qid := qid_of(iri)):
                self._rows.append(_same_as_row(iri, WD + qid))
        if len(self._rows) >= BATCH_ROWS:
            self._flush()

    def finish(self) -> pl.LazyFrame:
        """All the rows, grouped by role so that a lookup can skip most of the file."""
        self._flush()
        self._rows = _blank_node_iris(self._scan())
        self._flush()
        return self._scan()

    def _flush(self) -> None:
        batch = pl.DataFrame(self._rows, schema=TRIPLES, orient="row").unique(maintain_order=True)
        for (role,), rows in batch.partition_by("role", as_dict=True).items():
            parts = self._parts[str(role)]
            parts.append(self._scratch / f"{role}-{len(parts)}.parquet")
            rows.write_parquet(parts[-1], compression="lz4")
        self._advance(len(self._rows))
        self._rows = []

    def _scan(self) -> pl.LazyFrame:
        parts = [part for of_role in self._parts.values() for part in of_role]
        return scan_triples(parts) if parts else TRIPLES.to_frame().lazy()


def _role_and_key(predicate: str, value: str, is_literal: bool) -> tuple[TripleRole, str | None]:
    # schema:sameAs counts only if it points to Wikidata. Its other targets are often pages that
    # many subjects share, such as their employer's page on a social network.
    same = RESOURCE_ROLES.get(predicate) is TripleRole.SAME
    if (same or predicate == SCHEMA + "sameAs") and (qid := qid_of(value)):
        return TripleRole.SAME, WD + qid
    if not is_literal:
        return RESOURCE_ROLES.get(predicate, TripleRole.LINK), value if same else None
    role = TEXT_ROLES.get(predicate, TripleRole.VALUE) if value.strip() else TripleRole.VALUE
    return role, lookup_key(value) if role in NAME_ROLES else None


def _same_as_row(subject: str, iri: str) -> tuple[str | bool | None, ...]:
    """A derived "same as" row. It has no predicate, because the file does not state it."""
    return subject, None, iri, None, None, *UNDATED, TripleRole.SAME.value, iri


def _blank_node_iris(triples: pl.LazyFrame) -> list[tuple[str | bool | None, ...]]:
    """Give a labelled blank node an IRI made from its labels, classes and descriptions.

    JSON-LD repeats its publisher as a new blank node in every article. The IRI makes these copies
    one subject, and stays the same when other parts of the file are corrected.
    """
    identifying = (TripleRole.LABEL, TripleRole.CLASS, TripleRole.DESCRIPTION, TripleRole.SAME)
    blanks = (
        triples.filter(pl.col("subject").str.starts_with("_:"), pl.col("role").is_in(identifying))
        .group_by("subject")
        .agg(pl.col("object").unique().sort(), labelled=(pl.col("role") == TripleRole.LABEL).any())
        .filter("labelled")
        .sort("subject")
        .select("subject", pl.col("object").list.join("\n"))
        .collect(engine="streaming")
    )
    return [
        _same_as_row(subject, UNNAMED + hashlib.sha256(traits.encode()).hexdigest()[:20])
        for subject, traits in blanks.iter_rows()
    ]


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
    """An empty scratch folder, locked against other imports. Clears what a killed import left."""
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
    """The `triples`, `subjects` and `statements` of a `KnowledgeBase`."""
    role = pl.col("role")
    return (
        _length(triples.filter(pl.col("predicate").is_not_null())),
        _length(triples.filter(role == TripleRole.LABEL).select(pl.col("subject").hash()).unique()),
        _length(triples.filter(role == TripleRole.LINK)),
    )


def _length(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect(engine="streaming").item())


def _older_version(
    same_name: dict[Path, KnowledgeBase], same_source: Path | None, triples: pl.LazyFrame
) -> tuple[Path | None, int]:
    """The stored base that these triples replace, if any, and how many of its triples they lack."""
    for stored in [same_source] if same_source else same_name:
        old = _hashes(scan_triples(stored))
        lost = _length(old.join(_hashes(triples), on="hash", how="anti"))
        if same_source or 1 - lost / same_name[stored].triples > NEW_VERSION_SHARE:
            return stored, lost
    return None, 0


def _hashes(triples: pl.LazyFrame) -> pl.LazyFrame:
    """A hash of each stated triple, without blank nodes' labels, which differ between imports."""
    ends = pl.col("subject", "object").str.replace(r"^_:.*", "_:")
    stated = triples.filter(pl.col("predicate").is_not_null())
    return stated.select(hash=pl.struct(ends, "predicate", "language").hash())


def _file_name(base: KnowledgeBase) -> str:
    readable = re.sub(r"\W+", "-", base.name, flags=re.ASCII).strip("-")[:80]
    unique = hashlib.sha256(f"{base.source!a} {base.digest}".encode()).hexdigest()[:8]
    return f"{readable}-{unique}.parquet"


def _warn_if_unusable(base: KnowledgeBase, triples: pl.LazyFrame, workspace_id: str | None) -> None:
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


def _report(base: KnowledgeBase, outcome: Literal["added", "replaced", "unchanged"]) -> Imported:
    return Imported(base.name, outcome, base.triples, base.subjects, base.statements)
