"""Precomputed rows for hubs: entities in so many articles that their queries are slow.

To rank a hub's ties, a query reads every mention in every one of its articles. So after a load, the
queries behind `entity` run once for each hub, and their first rows are saved. They are what the
store would answer, and are checked against the catalogue later, like any other rows.

The files lie in the load's manifest. The next load deletes that, so no removed text stays in them.
"""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from cypher.named import NamedQuery, named_query
from cypher.values import GraphState, Rows
from newsdata.files import current_version, replacing

# Each has a total order, so a page of its result is a slice of a longer result.
PROFILE_QUERIES = "profile", "relations", "co_occurring", "timeline", "events", "quotes", "offices"
SAVED_ROWS = 200
PAGING = {"limit": SAVED_ROWS, "skip": 0}
TIME_TAG = "$time"


def saved_parameters(query: NamedQuery, entity_id: str) -> dict[str, Any]:
    """The parameters of the saved rows: the first page, with no filter but the entity."""
    values = query.bind({"entity": entity_id})
    return values | {name: value for name, value in PAGING.items() if name in values}


class HubRows:
    """The saved rows of the store's present state."""

    def __init__(self, manifest_folder: Path, state: GraphState) -> None:
        self._version = current_version(manifest_folder) if state.finished else None
        self._writer = state.writer

    def missing(self, entity_id: str) -> list[NamedQuery]:
        """The queries whose rows are not yet saved for this hub, and can be."""
        queries = map(named_query, PROFILE_QUERIES if self._version else ())
        return [query for query in queries if not self._file(query, entity_id).exists()]

    def save(self, query: NamedQuery, entity_id: str, rows: Rows) -> None:
        """The caller holds the store's write lock, and has checked that the state is the same."""
        text = json.dumps([rows.columns, rows], default=lambda time: {TIME_TAG: time.isoformat()})
        with replacing(self._file(query, entity_id)) as draft:
            draft.write_text(text, encoding="utf-8")

    def answer(self, query: NamedQuery, values: Mapping[str, Any]) -> Rows | None:
        """The query's result, or None if only the store has it."""
        if not (self._version and query.name in PROFILE_QUERIES and values["entity"]):
            return None
        saved = saved_parameters(query, values["entity"])
        if any(values[name] != saved[name] for name in saved.keys() - PAGING):
            return None
        try:
            text = self._file(query, values["entity"]).read_bytes()
            columns, rows = json.loads(text, object_hook=_with_times)
        except (OSError, ValueError):
            return None
        start = values.get("skip", 0)
        end = start + values.get("limit", SAVED_ROWS)
        complete = len(rows) < SAVED_ROWS
        return Rows(rows[start:end], columns) if complete or end <= SAVED_ROWS else None

    def _file(self, query: NamedQuery, entity_id: str) -> Path:
        # With the query's text in the name, another release never takes these rows for its own.
        key = json.dumps([self._writer, query.text, entity_id, SAVED_ROWS])
        assert self._version is not None
        return self._version / f"hub.{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _with_times(value: dict[str, Any]) -> Any:
    return datetime.fromisoformat(value[TIME_TAG]) if TIME_TAG in value else value
