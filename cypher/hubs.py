"""Shortcuts for hubs: entities in so many articles that their queries are slow.

To find the first rows about an entity, a query reads all of its articles. So after a load,
`kg_build.hubs` saves each hub's totals, and the keys of the nodes that come first. For a hub, the
opening of a shipped query is replaced by one that starts from those. The rest of the query still
filters, orders and fills in the rows. The lists of all events and all stories are saved likewise.

The files hold ids, numbers and times, and no text. They lie in the load's manifest, which the next
load deletes.
"""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from cypher.named import NamedQuery
from cypher.statements import checked, statement
from cypher.values import GraphState
from newsdata.files import current_version, replacing

PROFILE_QUERIES = "profile", "relations", "co_occurring", "timeline", "events", "quotes", "offices"
# For each query with an opening in `statements/hub_*.cypher`, the first line that is kept.
KEPT_FROM = {
    "profile": "RETURN ",
    "relations": "WHERE r._digest",
    "co_occurring": "WHERE sentences > 0",
    "timeline": "WHERE m._digest",
    "events": "WITH DISTINCT e",
    "quotes": "WITH DISTINCT q",
    "stories": "WITH a\n",
}
# In place of a hub's id, for the queries that are given no entity.
WHOLE_GRAPH = ""
SAVED_ROWS = 200
PAGING = {"limit", "skip"}
TIME_TAG = "$time"

# For each query, the parameters of its opening. `first` is a list, in the order of the result.
Shortcuts = dict[str, dict[str, Any]]


class HubShortcuts:
    """The shortcuts of the store's present state."""

    def __init__(self, manifest_folder: Path, state: GraphState) -> None:
        self._version = current_version(manifest_folder) if state.finished else None
        self._writer = state.writer

    def has(self, entity_id: str) -> bool:
        return self._file(entity_id).exists()

    def save(self, entity_id: str, shortcuts: Shortcuts) -> None:
        """The caller holds the store's write lock."""
        text = json.dumps(shortcuts, default=lambda time: {TIME_TAG: time.isoformat()})
        with replacing(self._file(entity_id)) as draft:
            draft.write_text(text, encoding="utf-8")

    def shortened(self, query: NamedQuery, values: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The text and the parameters to run. They are the query's own, if there is no shortcut."""
        saved = self._saved(query, values)
        end = values.get("skip", 0) + values.get("limit", 0)
        if saved is None:
            return query.text, values
        size = saved.pop("size", len(saved.get("first", ())))
        if size >= SAVED_ROWS and end > SAVED_ROWS:
            return query.text, values
        opening = statement(f"hub_{query.name}")
        if types := saved.pop("types", None):
            opening = opening.replace("<types>", "|".join(f"`{checked(name)}`" for name in types))
        if "first" in saved:
            del saved["first"][end:]
        return opening + query.text[
            query.text.index(f"\n{KEPT_FROM[query.name]}") :
        ], values | saved

    def _saved(self, query: NamedQuery, values: Mapping[str, Any]) -> dict[str, Any] | None:
        if not (self._version and query.name in KEPT_FROM):
            return None
        unfiltered = query.bind({"entity": values["entity"]})
        if any(values[name] != unfiltered[name] for name in unfiltered.keys() - PAGING):
            return None
        try:
            text = self._file(values["entity"] or WHOLE_GRAPH).read_bytes()
            return json.loads(text, object_hook=_with_times).get(query.name)
        except (OSError, ValueError):
            return None

    def _file(self, entity_id: str) -> Path:
        key = json.dumps([self._writer, entity_id, SAVED_ROWS])
        assert self._version is not None
        return self._version / f"hub.{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _with_times(value: dict[str, Any]) -> Any:
    return datetime.fromisoformat(value[TIME_TAG]) if TIME_TAG in value else value
