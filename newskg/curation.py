"""Corrections to the graph. Each is recorded, and then a build applies it.

With `wait=False` a correction is only recorded, and it is for the caller to have it built.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cypher import GraphStore
from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.results import Results
from newskg.stores import StorePools, entity_id

if TYPE_CHECKING:
    from newsdata.decisions import Decision


class Curation:
    def __init__(
        self, storage: WorkspaceStorage, lanes: StorePools, build: Callable[[], object]
    ) -> None:
        self._storage, self._stores, self._build = storage, lanes, build

    def merge(self, first: str, second: str, *, wait: bool = True) -> "Decision":
        """Make two entities one."""
        from kg_build.curation import merge

        with self._stores.store("exploring") as store:
            entities = [self._mentioned(store, name) for name in (first, second)]
        return self._applied(merge(self._storage.catalogue, *entities), wait)

    def split(self, name: str, *aliases: str, wait: bool = True) -> "Decision":
        """Take some aliases away from an entity, to be one entity of their own."""
        from kg_build.curation import split

        with self._stores.store("exploring") as store:
            entity = self._mentioned(store, name)
        return self._applied(split(self._storage.catalogue, entity, aliases), wait)

    def reject(self, *fact_ids: str, wait: bool = True) -> "Decision":
        """Take facts out of the graph, with whatever was inferred from them."""
        from kg_build.curation import reject

        if not fact_ids:
            raise NewskgError("Give the id of a fact.", terminal="`newskg entity NAME` shows them.")
        with self._stores.store("exploring") as store:
            facts = [store.named("evidence", {"fact": fact})[0] for fact in fact_ids]
        claims = {f"{f['subject']} {f['predicate'] or f['relation']} {f['object']}" for f in facts}
        decision = reject(self._storage.catalogue, fact_ids, "; ".join(sorted(claims)))
        return self._applied(decision, wait)

    def decisions(self) -> Results["Decision"]:
        """Every merge, split and rejection, oldest first."""
        from newsdata.decisions import Decision, list_decisions

        return Results.of(Decision, list_decisions(self._storage.catalogue))

    def undo(self, decision: int, *, wait: bool = True) -> "Decision":
        """Take a decision back."""
        from newsdata.decisions import undo

        return self._applied(undo(self._storage.catalogue, decision), wait)

    def _applied(self, decision: "Decision", wait: bool) -> "Decision":
        if wait:
            self._build()
        return decision

    def _mentioned(self, store: GraphStore, name: str) -> dict[str, Any]:
        found = entity_id(self._storage, store, name, exact=True)
        entity = store.named("profile", {"entity": found})[0]
        if not entity["articles"]:
            raise NewskgError(
                f"No article mentions '{entity['name']}': it comes from a knowledge base. "
                "Correct it there, and import the base again."
            )
        return entity
