"""`Workspace.feed.rules` and `Workspace.feed.feedback`: what editors and readers decide.

The input is checked here, for Python, the API, the desk and the site alike.
"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from newsdata.categories import named
from newsdata.errors import NewskgError, NotFound, unknown
from newsdata.storage import WorkspaceStorage
from newsdata.times import EPOCH, aware, parse_time
from newskg.articles import Articles
from newskg.results import Results

if TYPE_CHECKING:
    from newsdata.sql.rules import Feedback, Rule

RULE_ACTIONS = ("pin", "boost", "bury", "block")
FEEDBACK_ACTIONS = ("less", "mute")
LAST_POSITION = 100
# A later time could not be shown in every zone.
LATEST_TIME = datetime(9999, 12, 30, tzinfo=UTC)
NAMES_SEARCHED = 20


class Rules:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def add(
        self,
        action: str,
        *,
        article_id: str | None = None,
        entity_id: str | None = None,
        category: str | None = None,
        position: int | None = None,
        starts_at: datetime | str | None = None,
        ends_at: datetime | str | None = None,
    ) -> "Rule":
        """Pin, boost, bury or block one article (by id or URL), entity (by id or name) or category.

        By default a rule starts now and does not end, and a pin has position 1.
        """
        if action not in RULE_ACTIONS:
            raise unknown("action", action, RULE_ACTIONS)
        if action != "pin" and position is not None:
            raise NewskgError(f"Only a pin has a position. Leave it out to {action}.")
        if action == "pin" and position is None:
            position = 1
        if position is not None and (
            type(position) is not int or not 0 < position <= LAST_POSITION
        ):
            raise NewskgError(f"position must be from 1 to {LAST_POSITION}, not {position!r}.")
        start, end = _time(starts_at) or datetime.now(UTC), _time(ends_at)
        if end and end <= start:
            raise NewskgError(
                f"The rule would end at {end:%Y-%m-%d %H:%M} UTC, which is not after its start at "
                f"{start:%Y-%m-%d %H:%M} UTC."
            )
        target = _target(self._storage, article_id, entity_id, category, by_editor=True)
        details = {"position": position, "starts_at": start, "ends_at": end}
        return self._storage.catalogue.rules.add({"action": action, **target, **details})

    def list(self) -> Results["Rule"]:
        """The rules that are in force or yet to start, the newest first."""
        from newsdata.sql.rules import Rule

        unended = self._storage.catalogue.rules.unended()
        return Results.of(Rule, (rule for rule, _ in reversed(unended)))

    def delete(self, rule_id: int) -> "Rule":
        """End a rule now. Feeds as of an earlier time still have it."""
        return self._storage.catalogue.rules.delete(rule_id)


class ReaderFeedback:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def add(
        self,
        user: str,
        action: str,
        *,
        article_id: str | None = None,
        entity_id: str | None = None,
        category: str | None = None,
    ) -> "Feedback":
        """`less` like an article (by id or URL), or `mute` an entity (by id) or a category."""
        if not (isinstance(user, str) and user):
            raise NewskgError(f"A reader's id must be text that is not empty, unlike {user!r}.")
        if action not in FEEDBACK_ACTIONS:
            raise unknown("action", action, FEEDBACK_ACTIONS)
        if (action == "less") != (article_id is not None):
            raise NewskgError("`less` takes an article_id, and `mute` an entity_id or a category.")
        target = _target(self._storage, article_id, entity_id, category, by_editor=False)
        return self._storage.catalogue.feedback.add(user, {"action": action, **target})

    def list(self, user: str) -> Results["Feedback"]:
        """The newest first."""
        from newsdata.sql.rules import Feedback

        return Results.of(Feedback, reversed(self._storage.catalogue.feedback.of(user)))

    def delete(self, user: str, feedback_id: int) -> "Feedback":
        """Undo it. Nothing of it is kept."""
        return self._storage.catalogue.feedback.delete(user, feedback_id)


def _time(given: datetime | str | None) -> datetime | None:
    if (time := parse_time(given)) is None:
        return None
    if not EPOCH <= aware(time) <= LATEST_TIME:
        raise NewskgError(
            f"A rule's times must be from 1970 to 9998, unlike {time.isoformat()}. For a rule with "
            "no end, leave the end out."
        )
    return aware(time).astimezone(UTC)


def _target(
    storage: WorkspaceStorage,
    article: str | None,
    entity: str | None,
    category: str | None,
    by_editor: bool,
) -> dict[str, str | None]:
    """The target as it is stored. A reader learns nothing here of what is not yet published."""
    given = [name for name in (article, entity, category) if name is not None]
    if len(given) != 1 or not (isinstance(given[0], str) and given[0].strip()):
        raise NewskgError("Give exactly one of article_id, entity_id and category, as text.")
    return {
        "article_id": article and Articles(storage).named(article, scheduled=by_editor).id,
        "entity_id": entity and _entity_id(storage, entity, by_name=by_editor),
        "category": category and _category(storage, category),
    }


def _entity_id(storage: WorkspaceStorage, name: str, by_name: bool) -> str:
    from newsdata.entity_ids import current_id
    from newskg.entity_search import search_entities

    if found := current_id(storage.catalogue, name):
        return found
    if not by_name:
        raise NotFound(f"There is no entity with the id '{name}'.")
    near = search_entities(storage, name, NAMES_SEARCHED)
    exact = [row for row in near if row["name"].casefold() == name.strip().casefold()]
    if len(exact) == 1:
        return str(exact[0]["id"])
    choices = ", ".join(f"{row['name']} ({row['id']})" for row in exact or near[:3])
    if exact:
        raise NewskgError(f"Several entities are called '{name}'. Give one id: {choices}.")
    advice = f" Did you mean {choices}?" if near else ""
    raise NotFound(f"There is no entity with the id or name '{name}'.{advice}")


def _category(storage: WorkspaceStorage, name: str) -> str:
    known = storage.catalogue.listing.categories()
    spellings = named(name, known)
    if len({spelling.casefold() for spelling in spellings}) != 1 or spellings[0] not in known:
        raise unknown("category", name, known)
    return spellings[0]
