"""A large first load of the private server, by Neo4j's offline importer.

The importer writes a new database beside the empty one, which it replaces in a restart. Until
then, a killed load has changed nothing.
"""

import shutil
import uuid
from typing import TYPE_CHECKING

import polars as pl

from cypher.bolt.writer import Neo4jWriter
from cypher.private import java, server
from cypher.state import GraphState
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL
from cypher.writing import Labels, Load
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import room_for

if TYPE_CHECKING:
    from cypher.bolt.store import Neo4jStore

# Below this many rows in the tables, the importer's start and the restart cost more than they save.
LEAST_ROWS = 1_000_000
ROW_GROUP = 25_000
ARGUMENTS = (
    *("-Xmx1g", java.ADMIN_CLASS, "database", "import", "full", "neo4j"),
    *("--input-type=parquet", "--max-off-heap-memory=2g", "--bad-tolerance=0"),
)
ROLES = {"_key": "_key:ID", "source": ":START_ID", "target": ":END_ID"}
TYPES = {pl.Datetime: ":datetime", pl.List: ":string[]"}


def suits(store: "Neo4jStore", target: GraphState) -> bool:
    return not store.shared and sum(target.counts.values()) >= LEAST_ROWS and _is_empty(store)


def _is_empty(store: "Neo4jStore") -> bool:
    """Whether it has no node but the state's, and no index of the user's."""
    with store.session() as session:
        return not any(session.run(text).data() for text in statement("in_use").split(";"))


class ImportingWriter(Neo4jWriter):
    batch_rows = 250_000

    def __init__(self, store: "Neo4jStore", load: Load) -> None:
        super().__init__(store, load)
        home = server.home_of(store.workspace)
        for left in home.glob("importing-*"):
            shutil.rmtree(left, ignore_errors=True)
        # A new name each time, since the importer of a killed build may still be running.
        self._folder = home / f"importing-{uuid.uuid4().hex[:12]}"
        (self._folder / "conf").mkdir(parents=True)
        (self._folder / "conf" / "neo4j.conf").write_text("db.tx_log.preallocate=false\n", "utf-8")
        load.cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)
        self._inputs: list[str] = []

    def finish(self) -> GraphState:
        if not self._claimed:
            self._claim()
        state = pl.DataFrame({"_key": ["build"], "_state": [self._state.to_json()]})
        self._create_nodes(("NewskgBuild",), (), state)
        with progress.task("Importing into Neo4j"):
            if (said := java.failure_of(self._folder, *ARGUMENTS, *self._inputs)) is not None:
                raise NewskgError(
                    f"Neo4j's importer failed: {said[-500:]}\nCheck that the disk has room, and "
                    "run `newskg build` again."
                )
        if not _is_empty(self._store):
            raise NewskgError(
                f"Someone wrote to {self._store.description} meanwhile. Run `newskg build` again."
            )
        server.replace_database(self._store.workspace, self._folder / "data")
        with progress.task("Indexing"):
            self._define("neo4j_schema")
            return super().finish()

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        self._add("nodes", (OUR_LABEL, *labels), rows)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        self._add("relationships", (kind,), rows)

    def _add(self, family: str, names: Labels, rows: pl.DataFrame) -> None:
        headers = {name: name + TYPES.get(type(kind), "") for name, kind in rows.schema.items()}
        # As text with an offset, a time is stored as it would be over Bolt.
        rows = rows.with_columns(pl.selectors.datetime().dt.to_string("%FT%T%.fZ"))
        file = f"{len(self._inputs)}.parquet"
        with room_for(self._folder):
            rows.rename(headers | ROLES, strict=False).write_parquet(
                self._folder / file, compression="uncompressed", row_group_size=ROW_GROUP
            )
        self._inputs.append(f"--{family}={':'.join(map(checked, names))}={file}")
