"""Querying the embedded store.

ArcadeDB lets readers share a database, but a writer locks out every other process. So a load that
changes anything writes a new version of the store's folder, and readers open the current version.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.embedded import DATABASE, STATE
from cypher.embedded.process import Engine
from cypher.embedded.spare import prepare_spare
from cypher.named import named_query
from cypher.statements import statement
from cypher.store import GraphStore
from cypher.values import GraphState, Rows
from newsdata.errors import NewskgError, Unavailable
from newsdata.files import current_version, lock_folder, read_current

if TYPE_CHECKING:
    import polars as pl

    from cypher.loading import GraphWriter, Load

WARM_UP_STATEMENTS = ("put_nodes", "update_edges", "delete_edges", "node_addresses")


class EmbeddedStore(GraphStore):
    description = "the embedded store"
    _engine: Engine | None = None
    _version: Path | None = None

    def close(self) -> None:
        engine, self._engine, self._version = self._engine, None, None
        if engine is not None:
            engine.release()

    def start(self, queries: Iterable[str] = ()) -> None:
        if self._engine is None and (version := current_version(self.folder)):
            self._engine = Engine.take()
            texts = [statement("find_node"), *(named_query(name).text for name in queries)]
            self._engine.send("warm_up", str(version / DATABASE), texts)

    def optimise_start(self) -> None:
        from cypher.embedded.aot_cache import ensure_aot_cache

        ensure_aot_cache()

    def prepare_next_load(self) -> None:
        with self.write_lock():
            prepare_spare(self.folder)

    def warm_up(self) -> None:
        self.close()
        self._engine = Engine.take()
        if version := current_version(self.folder):
            name = ("Any",)
            texts = [
                statement(text, type=name, labels=name, others=name) for text in WARM_UP_STATEMENTS
            ]
            self._engine.send("warm_up", str(version / DATABASE), texts)
            self._engine.send("close")

    def state(self) -> GraphState:
        text = read_current(self.folder, lambda version: (version / STATE).read_text("utf-8"))
        return GraphState.from_json(text)

    def _rows(self, text: str, parameters: dict[str, Any], limit: int, trusted: bool) -> Rows:
        with self._reader() as engine:
            return engine.call("rows", text, parameters, limit, limits=self.settings)

    def _frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        with self._reader() as engine:
            yield from engine.frames(text, columns)

    def _writer(self, load: "Load") -> "GraphWriter":
        from cypher.embedded.writer import EmbeddedWriter

        self.close()
        return EmbeddedWriter(self.folder, load)

    @contextmanager
    def _reader(self) -> Iterator[Engine]:
        """An engine with the current version open. It can read on if a build deletes the files."""
        if self._engine is None or not self._engine.alive:
            self._engine, self._version = Engine.take(), None
        while version := current_version(self.folder):
            # The lock keeps a later load from reusing these files: see `cypher.embedded.spare`.
            with lock_folder(version / DATABASE, exclusive=False):
                try:
                    if version != self._version:
                        self._version = None
                        self._engine.call("open", str(version / DATABASE), False)
                except NewskgError:
                    if version == current_version(self.folder) or not self._engine.alive:
                        raise
                # A build moves the pointer before it takes the old version away. So if the pointer
                # has not moved after a version was opened, that version was complete.
                if version == current_version(self.folder):
                    self._version = version
                    yield self._engine
                    return
        raise Unavailable("The embedded store has been deleted. Run `newskg build`.")
