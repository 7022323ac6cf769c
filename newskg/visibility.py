"""What of the graph may be shown, and to whom.

The graph is built from published articles only, but it lags behind the catalogue until the next
build. Three rules cover that gap and the errors of extraction:

- Nobody is shown what the next build will drop: a removed article, an entity that only such
  articles name, a sentence that was edited away, or a rejected fact. See `Visibility`, and
  for feeds `current_facts`. Only Cypher, shipped queries and exports give all that is stored.
- Visitors are told only relations that cannot harm anyone. See `is_public`.
- Visitors and feeds get nothing from a graph that holds an article which is not published, since
  its names and counts cannot be told from the rest. See `ScheduleCheck`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cypher import GraphStore, Rows
from kg_build.record import last_record
from newsdata.ontology import CO_OCCURS, HARMLESS
from newsdata.storage import WorkspaceStorage

if TYPE_CHECKING:
    import polars as pl

    from newsdata.sql.listing import Article

Row = Mapping[str, Any]

HOLDS_SCHEDULED = (
    "The graph holds an article that is now dated in the future, so feeds and visitors do without "
    "the graph until it is built again. Run `newskg build`, unless a server is building."
)


class VisibleEdge(NamedTuple):
    """A row of a query for edges or facts, with its two entities and its sentence's article."""

    row: Row
    subject: Row
    object: Row
    article: "Article | None"
    """None for an imported or inferred relation, which has no sentence."""


def is_public(relation: str, origin: str | None) -> bool:
    """Whether a visitor may be told this relation. Staff and `graph` keys are told all."""
    return relation == CO_OCCURS or (relation in HARMLESS and origin != "inferred")


def published_articles(storage: WorkspaceStorage, ids: Iterable[str]) -> dict[str, "Article"]:
    """Those that are still stored and are published, in the order asked."""
    stored = storage.catalogue.listing.many(dict.fromkeys(ids))
    return {article.id: article for article in stored if not article.scheduled}


def says(article: "Article", sentence: str) -> bool:
    """Whether the article has this sentence now. A correction may have taken it out."""
    wanted = "".join(sentence.split())
    fields = article.title, article.abstract, article.body
    return any(wanted in "".join(text.split()) for text in fields if text)


def rejected_ids(storage: WorkspaceStorage) -> set[str]:
    from newsdata.decisions import list_decisions, rejected_facts

    return rejected_facts(list_decisions(storage.catalogue, "reject"))


def current_facts(storage: WorkspaceStorage, facts: "pl.DataFrame") -> "pl.DataFrame":
    """Of the last build's facts, those that have not since been rejected or edited away."""

    dropped, record = rejected_ids(storage), last_record(storage)
    if record and record.revision is not None:
        edited = facts.filter(
            facts["article_id"].is_in(storage.catalogue.changed_ids(record.revision))
        )
        articles = published_articles(storage, edited["article_id"])
        for fact_id, article_id, sentence in edited["id", "article_id", "sentence"].iter_rows():
            if article_id not in articles or not says(articles[article_id], sentence):
                dropped.add(fact_id)
    return facts.filter(~facts["id"].is_in(list(dropped)))


class Visibility:
    """Checks a store's answers against the catalogue. Make one for each answer."""

    def __init__(self, storage: WorkspaceStorage, store: GraphStore) -> None:
        self._storage, self._store = storage, store

    def entities(self, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        """Those that a stored article mentions or a knowledge base gave, in the order asked."""
        ids = list(dict.fromkeys(ids))
        rows = self._store.witnesses(ids)
        present = self._storage.catalogue.present({a for row in rows for a in row["witnesses"]})
        shown = {
            row["id"]: row
            for row in rows
            if present.intersection(row.pop("witnesses")) or not row["articles"]
        }
        return {each: shown[each] for each in ids if each in shown}

    def edges(self, rows: Sequence[Row]) -> list[VisibleEdge | None]:
        """Each row's edge, or None if it no longer holds.

        A relation whose best sentence is gone is given another, if it has one.
        """
        entities = self.entities(row[end] for row in rows for end in ("subject_id", "object_id"))
        articles = self._articles_of(rows)
        edges: list[VisibleEdge | None] = []
        for row in rows:
            subject, other = entities.get(row["subject_id"]), entities.get(row["object_id"])
            evidence: tuple[Row, Article | None] | None = row, articles.get(row["article_id"])
            if row["sentence"] and not self._holds(row, articles):
                evidence = self._other_evidence(row)
            if subject and other and evidence:
                edges.append(VisibleEdge(evidence[0], subject, other, evidence[1]))
            else:
                edges.append(None)
        return edges

    def edge_rows(self, rows: Rows) -> Rows:
        return Rows((dict(edge.row) for edge in self.edges(rows) if edge), rows.columns)

    def path_rows(self, hops: Rows) -> Rows:
        """The hops of the paths in which every hop still holds."""
        edges = self.edges(hops)
        broken = {hop["path"] for hop, edge in zip(hops, edges, strict=True) if not edge}
        kept = (dict(edge.row) for edge in edges if edge and edge.row["path"] not in broken)
        return Rows(kept, hops.columns)

    def entity_rows(self, rows: Rows) -> Rows:
        shown = self.entities(row["id"] for row in rows)
        return Rows((row for row in rows if row["id"] in shown), rows.columns)

    def timeline_rows(self, rows: Rows) -> Rows:
        """With each article's present headline, and the sentences that it still has."""
        articles = self._articles_of(rows)
        kept = (
            row
            | {
                "title": article.headline or None,
                "facts": [sentence for sentence in row["facts"] if says(article, sentence)],
            }
            for row in rows
            if (article := articles.get(row["article_id"]))
        )
        return Rows(kept, rows.columns)

    def _articles_of(self, rows: Sequence[Row]) -> dict[str, "Article"]:
        return published_articles(self._storage, filter(None, (row["article_id"] for row in rows)))

    def _holds(self, row: Row, articles: Mapping[str, "Article"]) -> bool:
        if row["fact_id"] and row["fact_id"] in self._rejected:
            return False
        return row["article_id"] in articles and says(articles[row["article_id"]], row["sentence"])

    def _other_evidence(self, row: Row) -> tuple[Row, "Article"] | None:
        # Only a relation has `support`. A row without it is one fact, which nothing can replace.
        if not row["fact_id"] or "support" not in row:
            return None
        asked = {"from": row["subject_id"], "to": row["object_id"], "relation": row["relation"]}
        facts = self._store.named("evidence_between", asked)
        articles = self._articles_of(facts)
        for fact in facts:
            same = all(fact[key] == row[key] for key in ("subject_id", "predicate"))
            if same and self._holds(fact, articles):
                return {key: fact.get(key, row[key]) for key in row}, articles[fact["article_id"]]
        return None

    @cached_property
    def _rejected(self) -> set[str]:
        return rejected_ids(self._storage)


def holds_scheduled(storage: WorkspaceStorage, mentions: "pl.DataFrame") -> bool:
    """What `ScheduleCheck` tells of a store, for a graph's mentions that were read from one."""

    ids = storage.catalogue.scheduled_ids()
    return bool(ids) and mentions["article_id"].is_in(ids).any()


class ScheduleCheck:
    """Tells whether a store holds names from a scheduled article, and remembers the last answer.

    That happens when the date of a published article is moved into the future.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage
        self._last: tuple[object, bool] = None, False

    def holds_scheduled(self, store: GraphStore) -> bool:

        catalogue = self._storage.catalogue
        versions, last = (catalogue.published_version(), store.state()), self._last
        # A store that is being loaded changes while its state stays the same.
        if versions != last[0] or not versions[1].finished:
            self._last = last = versions, store.has_mentions_in(catalogue.scheduled_ids())
        return last[1]
