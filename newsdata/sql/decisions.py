"""The user's curation decisions, kept in the catalogue in the order that they were made."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import delete, insert, select, update

from newsdata.catalogue import Catalogue
from newsdata.errors import unknown
from newsdata.sql.schema import decisions

Kind = Literal["merge", "split", "reject"]


@dataclass(frozen=True)
class Decision:
    id: int
    kind: Kind
    details: dict[str, Any]
    made_at: datetime

    @property
    def summary(self) -> str:
        """What was decided, in words."""
        return str(self.details["summary"])


def record(catalogue: Catalogue, kind: Kind, summary: str, **details: Any) -> Decision:
    details["summary"], now = summary, datetime.now(UTC)
    query = insert(decisions).values(kind=kind, details=details, made_at=now.replace(tzinfo=None))
    with catalogue.engine.begin() as connection:
        number = connection.execute(query.returning(decisions.c.id)).scalar_one()
    return Decision(number, kind, details, now)


def list_decisions(catalogue: Catalogue) -> list[Decision]:
    """Oldest first."""
    with catalogue.engine.connect() as connection:
        rows = connection.execute(select(decisions).order_by(decisions.c.id))
        # The column has no time zone.
        return [Decision(r.id, r.kind, r.details, r.made_at.replace(tzinfo=UTC)) for r in rows]


def rewrite(catalogue: Catalogue, decision_id: int, details: dict[str, Any]) -> None:
    for database in catalogue.databases:
        with database.engine.begin() as connection:
            connection.execute(update(decisions).filter_by(id=decision_id).values(details=details))


def undo(catalogue: Catalogue, decision_id: int) -> Decision:
    """Forget a decision, as if it had never been made."""
    made = {decision.id: decision for decision in list_decisions(catalogue)}
    if decision_id not in made:
        raise unknown("decision", str(decision_id), map(str, made))
    with catalogue.engine.begin() as connection:
        connection.execute(delete(decisions).where(decisions.c.id == decision_id))
    return made[decision_id]
