"""The imported bases in a workspace: one Parquet file each, which describes itself."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from newsdata.errors import NewskgError

METADATA_KEY = "newskg.base"

# `object` is a literal if `datatype` is set. `role` is a `Role`. `key` is what the row is looked
# up by: a name's key, or the IRI that the subject is the same as. A row with no `predicate` was
# not in the file: it records an identity that follows from it. `since` and `until` are ISO
# dates, as exact as the source is; a stored base may lack those two columns.
TRIPLES = pl.Schema(
    {
        "subject": pl.String(),
        "predicate": pl.String(),
        "object": pl.String(),
        "language": pl.String(),
        "datatype": pl.String(),
        "former": pl.Boolean(),
        "since": pl.String(),
        "until": pl.String(),
        "role": pl.String(),
        "key": pl.String(),
    }
)


@dataclass(frozen=True)
class Base:
    """One imported file."""

    name: str
    source: str
    """The path that it was imported from."""
    digest: str
    """The SHA-256 of the file."""
    triples: int
    subjects: int
    """How many things have a label."""
    statements: int
    """How many triples join two things."""

    def as_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(asdict(self))}


def stored_bases(folder: Path) -> dict[Path, Base]:
    """Each base by the file that holds it. Reads only the files' footers."""
    return {path: _describe(path) for path in sorted(folder.glob("*.parquet"))}


def scan(files: Path | list[Path]) -> pl.LazyFrame:
    """Their paths are taken as they are, whatever `*` or `=` a workspace's may hold."""
    return pl.scan_parquet(
        files, glob=False, hive_partitioning=False, schema=TRIPLES, missing_columns="insert"
    )


def list_bases(folder: Path) -> list[Base]:
    """The bases that have been imported into a folder."""
    return list(stored_bases(folder).values())


def fingerprint(folder: Path) -> str:
    """A value that changes when what has been imported does. Empty if nothing has been."""
    digests = sorted(base.digest for base in list_bases(folder))
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16] if digests else ""


def _describe(path: Path) -> Base:
    try:
        with path.open("rb") as file:
            return Base(**json.loads(pl.read_parquet_metadata(file)[METADATA_KEY]))
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise NewskgError(
            f"{path} is damaged, or was not written by `newskg import-kb`. "
            "Move it away, and import the knowledge base again."
        ) from error
