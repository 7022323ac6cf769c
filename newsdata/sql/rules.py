"""Editors' rules and readers' feedback, as the catalogue stores them.

Each is an action on one target: an article, an entity or a category. `recommend.feed.steering` says
what the actions do.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from newsdata.errors import Conflict, NewskgError, NotFound
from newsdata.sql import tombstones, urls
from newsdata.sql.database import Database, Row, in_batches, increment
from newsdata.sql.schema import feedback, rules
from newsdata.times import from_microseconds, microseconds

# Rules that have not ended, and one reader's feedback. Both bound the time of a feed.
MOST_RULES, MOST_FEEDBACK = 200, 500
TARGETS = ("article_id", "entity_id", "category")
TIMES = ("starts_at", "ends_at", "time")
LARGEST_ID = 2**63 - 1

FEEDBACK_OF = feedback.select().order_by(feedback.c.id)
FEEDBACK_OF_ONE = FEEDBACK_OF.where(feedback.c.user_id == sa.bindparam("user"))
FEEDBACK_OF_MANY = FEEDBACK_OF.where(feedback.c.user_id.in_(sa.bindparam("users")))


@dataclass(frozen=True)
class Instruction:
    """An action on a target. Exactly one of the last three fields is set."""

    id: int
    action: str
    article_id: str | None
    entity_id: str | None
    category: str | None


@dataclass(frozen=True)
class Rule(Instruction):
    position: int | None
    """Of a pin, counted from 1."""
    starts_at: datetime
    ends_at: datetime | None

    @property
    def summary(self) -> str:
        """For the audit log, which keeps ids and no titles."""
        kind = next(name for name in TARGETS if getattr(self, name) is not None)
        words = f"rule {self.id}: {self.action} {kind.removesuffix('_id')} {getattr(self, kind)}"
        words += f" at position {self.position}" if self.position else ""
        words += f", from {self.starts_at:%Y-%m-%d %H:%M}"
        return words + (f" until {self.ends_at:%Y-%m-%d %H:%M} UTC" if self.ends_at else " UTC")


@dataclass(frozen=True)
class Feedback(Instruction):
    time: datetime


Record = TypeVar("Record", Rule, Feedback)


class RuleTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def version(self) -> int:
        """A number that grows whenever a rule is added or deleted."""
        return int(self._database.read_property("rules"))

    def unended(self, at: datetime | None = None) -> list[tuple[Rule, float]]:
        """The rules in force at a time or later, the oldest first.

        Each comes with the second at which it ends or was deleted, or else infinity.
        """
        query = rules.select().where(_unended(microseconds(at))).order_by(rules.c.id)
        return [(_record(Rule, row), _last_second(row)) for row in self._database.rows(query)]

    def add(self, values: Mapping[str, Any]) -> Rule:
        """`values` are the fields of a rule, but for its id."""
        with self._database.writing() as connection:
            _require_article(connection, values["article_id"])
            count = sa.select(sa.func.count()).select_from(rules).where(_unended(microseconds()))
            if connection.execute(count).scalar_one() >= MOST_RULES:
                raise NewskgError(f"There are {MOST_RULES} rules, which is the limit. Delete one.")
            increment(connection, "rules")
            added = rules.insert().values(_stored(values)).returning(rules)
            return _record(Rule, connection.execute(added).one())

    def delete(self, rule_id: int) -> Rule:
        """The row stays, with the time of its deletion, for feeds as of an earlier time."""
        one = rules.update().where(_has_id(rules, rule_id), rules.c.deleted_at.is_(None))
        with self._database.writing() as connection:
            deleted = one.values(deleted_at=microseconds()).returning(rules)
            if (row := connection.execute(deleted).first()) is None:
                raise NotFound(f"There is no rule {rule_id}. It may have been deleted already.")
            increment(connection, "rules")
        return _record(Rule, row)


class FeedbackTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, user_id: str) -> list[Feedback]:
        """The oldest first."""
        rows = self._database.rows(FEEDBACK_OF_ONE, user=user_id)
        return [_record(Feedback, row) for row in rows]

    def of_each(self, user_ids: Iterable[str]) -> dict[str, list[Feedback]]:
        """The same, for those of these readers who have given any."""
        found = defaultdict(list)
        for batch in in_batches(user_ids):
            for row in self._database.rows(FEEDBACK_OF_MANY, users=batch):
                found[row.user_id].append(_record(Feedback, row))
        return dict(found)

    def add(self, user_id: str, values: Mapping[str, str | None]) -> Feedback:
        """`values` are the action and the target. If the reader has said it before, that stays."""
        # The lock under which a reader's tombstone is written.
        with self._database.writing("events") as connection:
            if tombstones.among(connection, "reader", [user_id]):
                raise Conflict("That reader was deleted, so nothing is stored about them.")
            _require_article(connection, values["article_id"])
            given = connection.execute(FEEDBACK_OF_ONE, {"user": user_id}).all()
            for row in given:
                if values.items() <= row._asdict().items():
                    return _record(Feedback, row)
            if len(given) >= MOST_FEEDBACK:
                raise NewskgError(
                    f"A reader can hide {MOST_FEEDBACK} articles, names and sections. Undo one."
                )
            added = feedback.insert().values(user_id=user_id, time=microseconds(), **values)
            return _record(Feedback, connection.execute(added.returning(feedback)).one())

    def delete(self, user_id: str, feedback_id: int) -> Feedback:
        own = feedback.delete().where(_has_id(feedback, feedback_id)).filter_by(user_id=user_id)
        with self._database.writing("events") as connection:
            if (row := connection.execute(own.returning(feedback)).first()) is None:
                raise NotFound(
                    f"This reader has no feedback {feedback_id}. It may be undone already."
                )
        return _record(Feedback, row)


def delete_about_article(connection: sa.Connection, article_id: str) -> None:
    if connection.execute(rules.delete().filter_by(article_id=article_id)).rowcount:
        increment(connection, "rules")
    connection.execute(feedback.delete().filter_by(article_id=article_id))


def _require_article(connection: sa.Connection, article_id: str | None) -> None:
    """Checked again in the transaction, so that no row names an article after its removal."""
    if article_id and not connection.scalar(urls.PRESENT, {"ids": [article_id]}):
        raise NotFound(f"There is no article with the id '{article_id}'.")


def _has_id(table: sa.Table, id: int) -> sa.ColumnElement[bool]:
    """The databases raise an error for a number that their columns cannot hold."""
    return table.c.id == id if 0 < id <= LARGEST_ID else sa.false()


def _unended(now: int) -> sa.ColumnElement[bool]:
    return sa.and_(*(end.is_(None) | (end > now) for end in rules.c["ends_at", "deleted_at"]))


def _last_second(row: sa.Row) -> float:
    ends = (end / 1e6 for end in (row.ends_at, row.deleted_at) if end is not None)
    return min(ends, default=float("inf"))


def _stored(values: Mapping[str, Any]) -> Row:
    return {name: microseconds(v) if v and name in TIMES else v for name, v in values.items()}


def _record(kind: type[Record], row: sa.Row) -> Record:
    values = {field.name: getattr(row, field.name) for field in fields(kind)}
    values |= {n: from_microseconds(v) for n, v in values.items() if n in TIMES and v is not None}
    return kind(**values)
