"""Reading the embedded store.

A writer locks out every other process, while readers can share. So each load that changes anything
makes a new version of the store's folder, and readers follow the pointer to the current one.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.embedded.process import Allowance, Engine
from cypher.statements import statement
from cypher.store import GraphStore
from cypher.values import GraphState, Rows
from newsdata.errors import NewskgError, Unavailable
from newsdata.files import current_version, read_current

if TYPE_CHECKING:
    import polars as pl

    from cypher.loading import GraphWriter, Load

DATABASE = "database"
STATE = "state.json"
REHEARSED = ("put_nodes", "update_edges", "delete_edges", "node_addresses")


class EmbeddedStore(GraphStore):
    description = "the embedded store"
    _engine: Engine | None = None
    _version: Path | None = None

    def close(self) -> None:
        engine, self._engine, self._version = self._engine, None, None
        if engine is not None:
            engine.release()

    def start(self) -> None:
        if self._engine is None and current_version(self.folder):
            self._engine = Engine.take()

    def warm_up(self) -> None:
        self.close()
        self._engine = Engine.take()
        if version := current_version(self.folder):
            name = ("Any",)
            texts = [statement(text, type=name, labels=name, others=name) for text in REHEARSED]
            self._engine.send("rehearse", str(version / DATABASE), texts)

    def state(self) -> GraphState:
        text = read_current(self.folder, lambda version: (version / STATE).read_text("utf-8"))
        return GraphState.from_json(text)

    def _rows(self, text: str, parameters: dict[str, Any], limit: int, trusted: bool) -> Rows:
        allowed = Allowance(self.settings.query_seconds, self.settings.query_megabytes)
        return self._reader().call("rows", text, parameters, limit, allowed=allowed)

    def _frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        return read_frames(self._reader(), text, columns)

    def _writer(self, load: "Load") -> "GraphWriter":
        from cypher.embedded.writer import EmbeddedWriter

        self.close()
        return EmbeddedWriter(self.folder, load)

    def _reader(self) -> Engine:
        """An engine with the current version open. Open files outlive a build that deletes them."""
        if self._engine is None or not self._engine.alive:
            self._engine, self._version = Engine.take(), None
        # A build moves the pointer before it deletes, so an unmoved pointer means a whole version.
        while (version := current_version(self.folder)) != self._version:
            self._version = None
            if version is None:
                raise Unavailable("The embedded store has been deleted. Run `newskg build`.")
            try:
                self._engine.call("open", str(version / DATABASE), False)
                self._version = version
            except NewskgError:
                if version == current_version(self.folder) or not self._engine.alive:
                    raise
        return self._engine


def read_frames(
    engine: Engine, text: str, columns: "pl.Schema", **parameters: Any
) -> Iterator["pl.DataFrame"]:
    import polars as pl

    engine.call("start_stream", text, parameters)
    while (batch := engine.call("next_json")) != b"[]":
        yield pl.read_json(batch, schema=columns)
