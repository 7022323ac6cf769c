"""Curation decisions: the merges, splits and rejections that users have made in the graph.

The catalogue keeps them in order, and every build applies them again.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select, update

from newsdata.catalogue import Catalogue
from newsdata.errors import NotFound
from newsdata.sql.schema import decisions

Kind = Literal["merge", "split", "reject"]
# The lists of ids in a rejection's details. `reports` are single sentences. `witnesses` are the
# reports of its `events`: a build knows an event by them, even if the event's id has changed.
REJECTED_LISTS = "facts", "events", "witnesses", "reports", "quotes"


@dataclass(frozen=True)
class Decision:
    id: int
    kind: Kind
    details: dict[str, Any]
    made_at: datetime

    @property
    def summary(self) -> str:
        return str(self.details["summary"])


def record(catalogue: Catalogue, kind: Kind, summary: str, **details: Any) -> Decision:
    """Store a decision and return it. If an equal one is in force, return that one instead.

    A second copy is not stored, because undoing one of two copies would change nothing.
    """
    details["summary"], now = summary, datetime.now(UTC)
    query = insert(decisions).values(kind=kind, details=details, made_at=now.replace(tzinfo=None))
    with catalogue.database.writing("decisions") as connection:
        if same := _in_force(_stored(connection), kind, details):
            return same
        number = connection.execute(query.returning(decisions.c.id)).scalar_one()
    return Decision(number, kind, details, now)


def list_decisions(catalogue: Catalogue, kind: Kind | None = None) -> list[Decision]:
    """All decisions, or the decisions of one kind, oldest first."""
    with catalogue.engine.connect() as connection:
        return _stored(connection, kind)


def decision_ids(catalogue: Catalogue) -> list[int]:
    """The ids, oldest first. No id is used twice, so the list changes when the decisions do."""
    return catalogue.database.column(select(decisions.c.id).order_by(decisions.c.id))


def rejected_ids(made: Iterable[Decision], *lists: str) -> set[str]:
    """The ids that these decisions reject, from some of REJECTED_LISTS or from all."""
    return {one for each in made if each.kind == "reject" for one in _ids(each.details, *lists)}


def _ids(details: dict[str, Any], *lists: str) -> list[str]:
    return [one for name in lists or REJECTED_LISTS for one in details.get(name, ())]


def rewrite(catalogue: Catalogue, decision_id: int, details: dict[str, Any]) -> None:
    """Replace a decision's details, in every copy of the catalogue."""
    for database in catalogue.databases:
        with database.engine.begin() as connection:
            connection.execute(update(decisions).filter_by(id=decision_id).values(details=details))


def undo(catalogue: Catalogue, decision_id: int) -> Decision:
    """Forget a decision, as if it had never been made."""
    made = {decision.id: decision for decision in list_decisions(catalogue)}
    if decision_id not in made:
        raise NotFound(
            f"Decision {decision_id} is not in force.",
            terminal="`newskg decisions` lists those that can be undone.",
            web="It has been undone already.",
        )
    with catalogue.engine.begin() as connection:
        connection.execute(delete(decisions).where(decisions.c.id == decision_id))
    return made[decision_id]


def _in_force(made: list[Decision], kind: Kind, details: dict[str, Any]) -> Decision | None:
    """The latest equal decision, unless a later decision may have reversed it."""
    if kind == "reject":
        rejected = {one: each for each in made for one in _ids(each.details)}
        ids = _ids(details)
        return rejected[ids[0]] if ids and rejected.keys() >= set(ids) else None
    entities = _entity_ids(details)
    for earlier in reversed(made):
        theirs = _entity_ids(earlier.details)
        if earlier.kind != kind and entities & theirs:
            return None
        same = all(earlier.details.get(key) == details.get(key) for key in ("aliases", "articles"))
        if entities == theirs and same:
            return earlier
    return None


def _entity_ids(details: dict[str, Any]) -> set[str]:
    return {entity["id"] for entity in details.get("entities", ())}


def _stored(connection: Connection, kind: Kind | None = None) -> list[Decision]:
    query = select(decisions).filter_by(kind=kind) if kind else select(decisions)
    rows = connection.execute(query.order_by(decisions.c.id))
    # The column has no time zone.
    return [Decision(r.id, r.kind, r.details, r.made_at.replace(tzinfo=UTC)) for r in rows]
