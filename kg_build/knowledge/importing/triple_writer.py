"""Writing a stream of triples to Parquet a batch at a time, each with its role and key."""

import hashlib
from pathlib import Path

import polars as pl

from kg_build.knowledge.bases import TRIPLES, scan
from kg_build.knowledge.importing.reading import UNDATED, Period
from kg_build.knowledge.names import lookup_key
from kg_build.knowledge.vocabulary import (
    NAME_ROLES,
    RESOURCE_ROLES,
    SCHEMA,
    TEXT_ROLES,
    UNNAMED,
    WD,
    Role,
    qid_of,
    standard,
)
from newsdata.progress import Advance

BATCH_ROWS = 100_000


class TripleWriter:
    """Collects triples in a scratch folder. `scope` keeps one file's blank nodes from another's."""

    def __init__(self, scratch: Path, scope: str, advance: Advance) -> None:
        self._scratch, self._scope, self._advance = scratch, scope, advance
        self._rows: list[tuple[str | bool | None, ...]] = []
        self._parts: dict[str, list[Path]] = {role: [] for role in Role}

    def add(
        self,
        subject: str,
        predicate: str,
        value: str,
        language: str | None = None,
        datatype: str | None = None,
        period: Period = UNDATED,
    ) -> None:
        if subject.startswith("_:"):
            subject += self._scope
        if datatype is None and value.startswith("_:"):
            value += self._scope
        role, key = _role_and_key(standard(predicate), value, is_literal=datatype is not None)
        language = language and language.lower()
        self._rows.append((subject, predicate, value, language, datatype, *period, role.value, key))
        for iri in (subject, value) if role is Role.LINK else (subject,):
            # People paste the address of an item's page where its IRI belongs.
            if not iri.startswith(WD) and "wikidata.org" in iri and (qid := qid_of(iri)):
                self._rows.append(_identity(iri, WD + qid))
        if len(self._rows) >= BATCH_ROWS:
            self._flush()

    def finish(self) -> pl.LazyFrame:
        """All the rows, grouped by role so that a look-up can skip most of the file."""
        self._flush()
        self._rows = _blank_identities(self._scan())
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
        return scan(parts) if parts else TRIPLES.to_frame().lazy()


def _role_and_key(predicate: str, value: str, is_literal: bool) -> tuple[Role, str | None]:
    # schema:sameAs often points at a page that many share, such as an employer's on a social site.
    same = RESOURCE_ROLES.get(predicate) is Role.SAME
    if (same or predicate == SCHEMA + "sameAs") and (qid := qid_of(value)):
        return Role.SAME, WD + qid
    if not is_literal:
        return RESOURCE_ROLES.get(predicate, Role.LINK), value if same else None
    role = TEXT_ROLES.get(predicate, Role.VALUE) if value.strip() else Role.VALUE
    return role, lookup_key(value) if role in NAME_ROLES else None


def _identity(subject: str, iri: str) -> tuple[str | bool | None, ...]:
    return subject, None, iri, None, None, *UNDATED, Role.SAME.value, iri


def _blank_identities(triples: pl.LazyFrame) -> list[tuple[str | bool | None, ...]]:
    """Give a labelled blank node an IRI made from its labels, classes and descriptions.

    JSON-LD repeats its publisher in every article. This makes the copies one thing, which stays
    the same thing when the file is corrected.
    """
    telling = (Role.LABEL, Role.CLASS, Role.DESCRIPTION, Role.SAME)
    blanks = (
        triples.filter(pl.col("subject").str.starts_with("_:"), pl.col("role").is_in(telling))
        .group_by("subject")
        .agg(pl.col("object").unique().sort(), labelled=(pl.col("role") == Role.LABEL).any())
        .filter("labelled")
        .sort("subject")
        .select("subject", pl.col("object").list.join("\n"))
        .collect(engine="streaming")
    )
    return [
        _identity(subject, UNNAMED + hashlib.sha256(traits.encode()).hexdigest()[:20])
        for subject, traits in blanks.iter_rows()
    ]
