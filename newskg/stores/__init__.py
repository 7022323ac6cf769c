"""A workspace's graph store."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from cypher import GraphStore, open_store
from cypher.lookup import listed
from kg_build.record import last_record
from newsdata.errors import NotFound, Unavailable
from newsdata.layout import Layout
from newsdata.settings import GraphSettings
from newskg.visibility import Visibility

SUGGESTED = 5
ENTITY_ID = re.compile(r"e[0-9a-f]{12}")

Opener = Callable[[Path, GraphSettings], AbstractContextManager[GraphStore]]


@contextmanager
def built_store(layout: Layout, opener: Opener = open_store) -> Iterator[GraphStore]:
    """The store, unless it holds another workspace's graph, or an older one than the last built."""
    record = last_record(layout)
    with opener(layout.root, layout.settings.graph) as store:
        state = store.own_state(record.workspace_id if record else layout.catalogue.workspace_id)
        if record and state.finished and str(state.build_id) < record.id:
            raise Unavailable(
                f"The last build went to another store, and {store.description} holds an older "
                "graph.",
                terminal="Run `newskg build`.",
                web="Try again after the next build.",
            )
        yield store


def entity_id(layout: Layout, store: GraphStore, name: str, exact: bool = False) -> str:
    """The entity that a name or id means. The id of one that has joined another still works.

    With `exact`, a part of a name, or a name that several have, is refused.
    """
    if ENTITY_ID.fullmatch(name):
        from newsdata.entity_ids import current_id

        name = current_id(layout.catalogue, name) or name
    try:
        return store.resolve(name, exact)
    except NotFound as error:
        from newskg.entity_search import search_entities

        found = search_entities(layout, name, SUGGESTED)
        if similar := Visibility(layout, store).entity_rows(found):
            raise NotFound(f"{error} Did you mean {listed(similar)}?") from None
        raise NotFound(
            str(error), terminal="Try the query 'top_entities'.", web="Search for a part of it."
        ) from None
