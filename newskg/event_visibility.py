"""Which events, quotes, offices and stories may be shown, and how a visitor sees an event.

The rules of `newskg.visibility` apply to them too: nobody is shown what the next build will drop.
Two more protect people:

- A visitor sees a charge, a penalty, an attack or an acquittal that names a person only as its
  sentences and its status. See `for_visitors`.
- A person's later acquittals come with such an event, for everyone.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kg_build.record import last_record
from newskg.visibility import SENSITIVE_EVENT_KINDS, Visibility, is_free, published_articles, says
from newskg.wording import event_summary

if TYPE_CHECKING:
    from newsdata.sql.listing import Article

Row = dict[str, Any]

PARTIES = "actor", "target", "place"
# What an event's row takes from the report that best shows its status.
EVIDENCE = "sentence", "article_id", "title", "published_at", "url"
# In this order on both stores. A report also has its article's `title`, `published_at` and `url`.
REPORT_VALUES = (
    *("id", "status", "date", "amount", "currency", "share", "detail", "sentence", "article_id"),
)
EVENT_COLUMNS = (
    *("id", "kind", "status", "summary", *PARTIES, "date", "amount", "currency", "detail"),
    *("support", *EVIDENCE, *(f"{party}_id" for party in PARTIES)),
    *("sentence_only", "reports", "acquittals"),
)
# What extraction read into a sentence, as opposed to the sentence itself.
OUR_WORDS = (
    *("kind", "summary", *PARTIES, *(f"{party}_id" for party in PARTIES)),
    *("date", "amount", "currency", "share", "detail"),
)
# Articles go on telling of a charge for some time after the acquittal.
RETELLING = timedelta(days=30)
MAX_ACQUITTALS = 10


class EventVisibility(Visibility):
    """Filters the rows of the queries `events`, `quotes`, `offices` and `stories`."""

    def events(self, rows: Sequence[Row]) -> list[Row]:
        """The events that have a report left, as rows of EVENT_COLUMNS."""
        events = self._current_events(rows)
        sensitive = [event for event in events if event["kind"] in SENSITIVE_EVENT_KINDS]
        parties = {id for event in sensitive for id in _party_ids(event)}
        # A party that cannot be looked up counts as a person.
        people = parties - {
            id for id, entity in self.entities(parties).items() if entity["type"] != "Person"
        }
        accused = people.intersection(map(_accused, sensitive))
        acquittals = {person: self._acquittals_of(person) for person in accused}
        for event in sensitive:
            event["sentence_only"] = not people.isdisjoint(_party_ids(event))
            theirs = acquittals.get(_accused(event) or "", ())
            event["acquittals"] = [_evidence(one) for one in theirs if _follows(one, event)]
        return events

    def free_events(self, events: Sequence[Row]) -> list[Row]:
        """Results of `events`, without the reports that are behind a paywall.

        An event is left out whole if only such reports have its status, or if an acquittal is one.
        What remained would be out of date, and could be a charge with no word of the acquittal.
        """
        cited = [one for event in events for one in (*event["reports"], *event["acquittals"])]
        articles = self._articles_of(cited)

        def may_show(report: Row) -> bool:
            article = articles.get(report["article_id"])
            return article is not None and is_free(article, report["sentence"])

        kept = []
        for event in events:
            reports = list(filter(may_show, event["reports"]))
            has_status = any(report["status"] == event["status"] for report in reports)
            if (has_status or reports == event["reports"]) and all(
                map(may_show, event["acquittals"])
            ):
                free = event | {"reports": reports}
                kept.append(free | {name: _evidence(free)[name] for name in EVIDENCE})
        return kept

    def quotes(self, rows: Sequence[Row]) -> list[Row]:
        """An edit hides all of an article's quotes, because it may have changed who said them."""
        articles = self._articles_of(rows)
        return [
            row | _source(articles[row["article_id"]])
            for row in rows
            if row["article_id"] in articles
            and row["article_id"] not in self._edited
            and row["id"] not in self._rejected
        ]

    def offices(self, rows: Sequence[Row]) -> list[Row]:
        articles = self._articles_of(rows)
        holders = self.entities(row["holder_id"] for row in rows)
        return [
            row
            for row in rows
            if row["holder_id"] in holders
            and (not row["sentence"] or self._is_current(row, articles))
        ]

    def stories(self, rows: Sequence[Row]) -> list[Row]:
        """The stories that have an article left. A title never outlives its headline."""
        catalogue = self._storage.catalogue
        listed = [id for row in rows for id in row["article_ids"]]
        published = catalogue.present(listed).difference(catalogue.scheduled_ids())
        stories = []
        for row in rows:
            if all(id in published and id not in self._edited for id in row["article_ids"]):
                stories.append(row)
            elif articles := published_articles(self._storage, row["article_ids"]):
                stories.append(row | _story_of(list(articles.values()), row["title"]))
        return stories

    def _current_events(self, rows: Sequence[Row]) -> list[Row]:
        articles = self._articles_of([report for row in rows for report in row["reports"]])
        events = []
        for row in rows:
            reports = [
                {name: report[name] for name in REPORT_VALUES} | _source(article)
                for report in row["reports"]
                if self._rejected.isdisjoint([row["id"], report["id"]])
                and (article := articles.get(report["article_id"]))
                and says(article, report["sentence"])
            ]
            event: Row = row | {"reports": reports}
            if reports and len(reports) < len(row["reports"]):
                event |= self._values_left(event)
            if reports and _party_ids(event):
                summary = event_summary(event["kind"], event["actor"], event["target"])
                added = {"summary": summary, "sentence_only": False, "acquittals": []}
                event = _evidence(event) | event | added
                events.append({name: event[name] for name in EVENT_COLUMNS})
        return events

    def _values_left(self, event: Row) -> Row:
        """The event's values from its remaining reports, since the others may have given them."""
        reports = event["reports"][::-1]
        status = reports[0]["status"]
        priced: Row = next((one for one in reports if one["amount"] is not None), {})
        values = {
            "status": status,
            "support": len(reports),
            "amount": priced.get("amount"),
            "currency": priced.get("currency"),
            "date": _first(report["date"] for report in reports if report["status"] == status),
            "detail": _first(report["detail"] for report in reports),
        }
        text = " ".join(report["sentence"] for report in reports).casefold()
        entities = self.entities(filter(None, (event[f"{party}_id"] for party in PARTIES)))
        for party in PARTIES:
            entity = entities.get(event[f"{party}_id"])
            names = [entity["name"], *entity["aliases"]] if entity else []
            if not any(name.casefold() in text for name in names):
                values |= {party: None, f"{party}_id": None}
        return values

    def _acquittals_of(self, person: str) -> list[Row]:
        filters = {"entity": person, "kind": "acquittal", "limit": MAX_ACQUITTALS}
        found = self._current_events(self._store.named("events", filters))
        return [one for one in found if one["target_id"] == person and one["status"] != "denied"]

    @cached_property
    def _edited(self) -> set[str]:
        """The ids of the articles that were added or corrected since the last build."""
        record = last_record(self._storage)
        if not record or record.revision is None:
            return set()
        return set(self._storage.catalogue.changed_ids(record.revision))


def for_visitors(event: Row) -> Row:
    """An event's row as a visitor may see it."""
    if not event["sentence_only"]:
        return event

    def blanked(row: Row) -> Row:
        return {name: None if name in OUR_WORDS else value for name, value in row.items()}

    lists = {name: list(map(blanked, event[name])) for name in ("reports", "acquittals")}
    return blanked(event) | lists


def _evidence(event: Row) -> Row:
    """The latest report that has the event's status."""
    reports = event["reports"][::-1]
    return next((report for report in reports if report["status"] == event["status"]), reports[0])


def _source(article: "Article") -> Row:
    title = article.headline or None
    return {"title": title, "published_at": article.published_at, "url": article.url}


def _party_ids(event: Mapping[str, Any]) -> list[str]:
    return [id for id in (event["actor_id"], event["target_id"]) if id]


def _accused(event: Row) -> str | None:
    role = {"charge": "target_id", "penalty": "target_id", "attack": "actor_id"}.get(event["kind"])
    return event[role] if role else None


def _follows(acquittal: Row, event: Row) -> bool:
    """Whether the acquittal may have come after the event. Without dates, it may have."""
    reported, first = acquittal["reports"][-1]["published_at"], event["reports"][0]["published_at"]
    end = acquittal["date"] or (reported and reported.date().isoformat())
    start: str | date | None = event["date"] or (first and first.date() - RETELLING)
    # ISO dates compare as text. The year 2004 may be later than any of its days.
    return not (end and start) or end >= str(start)[: len(end)]


def _story_of(articles: list["Article"], title: str | None) -> Row:
    """A story's values from its remaining articles."""
    headlines = [article.headline for article in articles]
    return {
        "title": title if title in headlines else _first(headlines),
        "articles": len(articles),
        "first_seen": min(article.time for article in articles),
        "last_seen": max(article.time for article in articles),
        "article_id": articles[0].id,
        "article_ids": [article.id for article in articles],
    }


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)
