"""`Workspace.graph.curation`: manual corrections to the graph.

Each correction is stored as a decision, and then a build applies it. With `wait=False` the decision
is only stored, and the caller must arrange the build.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from cypher import GraphStore
from newsdata.errors import NewskgError, NotFound
from newsdata.storage import WorkspaceStorage
from newskg.results import Results
from newskg.stores import StorePools, entity_id

if TYPE_CHECKING:
    from newsdata.decisions import Decision

IDS_SHOWN = "`newskg entity NAME`, `newskg events` and `newskg quotes` show the ids."


class Curation:
    def __init__(
        self, storage: WorkspaceStorage, stores: StorePools, build: Callable[[], object]
    ) -> None:
        self._storage, self._stores, self._build = storage, stores, build

    def merge(self, first: str, second: str, *, wait: bool = True) -> "Decision":
        """Merge two entities into one."""
        from kg_build.curation import merge

        with self._stores.store("exploring") as store:
            entities = [self._mentioned_entity(store, name) for name in (first, second)]
        return self._apply(merge(self._storage.catalogue, *entities), wait)

    def split(
        self, name: str, *aliases: str, articles: Sequence[str] = (), wait: bool = True
    ) -> "Decision":
        """Move some of an entity's aliases, or its mentions in some articles, to one new entity.

        With both, those aliases move in those articles only.
        """
        from kg_build.curation import split

        articles = [articles] if isinstance(articles, str) else list(articles)
        with self._stores.store("exploring") as store:
            entity = self._mentioned_entity(store, name)
            _check_articles(store, entity, articles)
        if not aliases and len(set(articles)) == entity["articles"]:
            raise NewskgError(
                f"No other article mentions '{entity['name']}'. Give only the articles that are "
                "about its namesake."
            )
        return self._apply(split(self._storage.catalogue, entity, aliases, articles), wait)

    def reject(self, *ids: str, wait: bool = True) -> "Decision":
        """Remove facts, events, single reports of events, or quotes from the graph.

        Whatever was inferred from them goes too.
        """
        from kg_build.curation import reject
        from kg_build.events.curation import prepare_rejection
        from kg_build.tables import BuildOutput

        if not ids:
            raise NewskgError("Give the id of a fact, an event or a quote.", terminal=IDS_SHOWN)
        with self._stores.store("exploring") as store:
            summaries, others, fact_ids = prepare_rejection(BuildOutput(self._storage), ids)
            summaries += [_described_fact(store, fact) for fact in fact_ids]
        what = "; ".join(sorted(set(summaries)))
        return self._apply(reject(self._storage.catalogue, fact_ids, what, **others), wait)

    def decisions(self) -> Results["Decision"]:
        """Every merge, split and rejection, oldest first."""
        from newsdata.decisions import Decision, list_decisions

        return Results.of(Decision, list_decisions(self._storage.catalogue))

    def undo(self, decision: int, *, wait: bool = True) -> "Decision":
        """Undo the decision with this number."""
        from newsdata.decisions import undo

        return self._apply(undo(self._storage.catalogue, decision), wait)

    def _apply(self, decision: "Decision", wait: bool) -> "Decision":
        if wait:
            self._build()
        return decision

    def _mentioned_entity(self, store: GraphStore, name: str) -> dict[str, Any]:
        """The profile of the entity with exactly this name. An article must mention it."""
        found = entity_id(self._storage, store, name, exact=True)
        entity = store.named("profile", {"entity": found})[0]
        if not entity["articles"]:
            raise NewskgError(
                f"No article mentions '{entity['name']}': it comes from a knowledge base. "
                "Correct it there, and import the base again."
            )
        return entity


def _described_fact(store: GraphStore, fact_id: str) -> str:
    try:
        fact = store.named("evidence", {"fact": fact_id})[0]
    except NotFound:
        raise NotFound(
            f"The graph has no fact, event or quote with the id '{fact_id}'.",
            terminal=IDS_SHOWN,
            web="A correction may have taken it out.",
        ) from None
    return f"{fact['subject']} {fact['predicate'] or fact['relation']} {fact['object']}"


def _check_articles(store: GraphStore, entity: dict[str, Any], articles: list[str]) -> None:
    for article in articles:
        mentioned = store.named("article_entities", {"article": article})
        if not any(row["id"] == entity["id"] for row in mentioned):
            raise NewskgError(
                f"The article '{article}' does not mention '{entity['name']}' ({entity['id']}).",
                terminal=f"`newskg entity {entity['id']}` lists the articles that do.",
                web="Choose among the articles that do.",
            )
