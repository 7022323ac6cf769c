"""Which parts of the graph may be shown, and to whom.

The graph is built from published articles only, but it lags behind the catalogue until the next
build. Four rules cover that delay, the errors of extraction, and paywalls:

- Nobody is shown what the next build will drop: a removed article, an entity that only removed
  articles mention, a sentence that an edit deleted, or a rejected fact. See `Visibility`, and
  `current_facts` for feeds. Only Cypher, shipped queries and exports give all that is stored.
- Visitors are shown only relations that cannot harm anyone. See `is_public`, and
  `newskg.event_visibility` for events.
- Visitors are shown no sentence from the body of a paywalled article. See `is_free`.
- If the graph holds a scheduled (future-dated) article, visitors and feeds get nothing from the
  graph, as that article's names and counts cannot be separated from the rest. See `ScheduleCheck`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cypher import GraphStore, Rows
from kg_build.record import BuildRecord, last_record
from newsdata.ontology import CO_OCCURS, DAMAGING_EVENT_KINDS, HARMLESS
from newsdata.storage import WorkspaceStorage
from newskg.wording import event_summary

if TYPE_CHECKING:
    import polars as pl

    from newsdata.sql.listing import Article


Row = Mapping[str, Any]

# To say that someone was acquitted is to say that they were accused.
SENSITIVE_EVENT_KINDS = *DAMAGING_EVENT_KINDS, "acquittal"
# The `relation` and the `origin` of a path's hop that is an event. It is never of those kinds.
EVENT_HOP = "EVENT", "reported"

HOLDS_SCHEDULED = (
    "The graph holds an article that is now dated in the future, so feeds and visitors do without "
    "the graph until it is built again. Run `newskg build`, unless a server is building."
)


class VisibleEdge(NamedTuple):
    """A row of edges or facts that may be shown, with its entities and its sentence's article."""

    row: Row
    subject: Row
    object: Row
    article: "Article | None"
    """None for an imported or inferred relation, which has no sentence."""


class Visibility:
    """Filters a store's query results against the catalogue.

    Make a new instance for each result, because it caches the rejected facts. With `public`, an
    edge's sentence must also be one that a visitor may read.
    """

    def __init__(self, storage: WorkspaceStorage, store: GraphStore, public: bool = False) -> None:
        self._storage, self._store, self._public = storage, store, public

    def entities(self, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The entities that a stored article mentions or a knowledge base added, in order."""
        ids = list(dict.fromkeys(ids))
        # `witnesses` holds the ids of a few articles that mention the entity.
        rows = self._store.witnesses(ids)
        present = self._storage.catalogue.present({a for row in rows for a in row["witnesses"]})
        shown = {
            row["id"]: row
            for row in rows
            if present.intersection(row.pop("witnesses")) or not row["articles"]
        }
        return {each: shown[each] for each in ids if each in shown}

    def edges(self, rows: Sequence[Row]) -> list[VisibleEdge | None]:
        """Each row's edge, or None if it may no longer be shown.

        If a relation's best sentence is gone, another of its sentences is used, if there is one.
        """
        entities = self.entities(row[end] for row in rows for end in ("subject_id", "object_id"))
        articles = self._articles_of(rows)
        edges: list[VisibleEdge | None] = []
        for row in rows:
            subject, other = entities.get(row["subject_id"]), entities.get(row["object_id"])
            evidence: tuple[Row, Article | None] | None = row, articles.get(row["article_id"])
            if row["sentence"] and not self._is_current(row, articles):
                evidence = self._other_evidence(row)
            if subject and other and evidence:
                edges.append(VisibleEdge(_with_summary(evidence[0]), subject, other, evidence[1]))
            else:
                edges.append(None)
        return edges

    def edge_rows(self, rows: Rows) -> Rows:
        return Rows((dict(edge.row) for edge in self.edges(rows) if edge), rows.columns)

    def path_rows(self, hops: Rows) -> Rows:
        """The hops of the paths in which every hop may be shown."""
        edges = self.edges(hops)
        broken = {hop["path"] for hop, edge in zip(hops, edges, strict=True) if not edge}
        kept = (dict(edge.row) for edge in edges if edge and edge.row["path"] not in broken)
        return Rows(kept, [*hops.columns, "summary"])

    def entity_rows(self, rows: Rows) -> Rows:
        shown = self.entities(row["id"] for row in rows)
        return Rows((row for row in rows if row["id"] in shown), rows.columns)

    def timeline_rows(self, rows: Rows) -> Rows:
        """The rows of published articles, with their current headlines and remaining sentences."""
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

    def _is_current(self, row: Row, articles: Mapping[str, "Article"]) -> bool:
        """Whether the row's fact or event is not rejected and its article still says it."""
        ids = [row[key] for key in ("fact_id", "event_id", "report_id") if row.get(key)]
        if ids and not self._rejected.isdisjoint(ids):
            return False
        article = articles.get(row["article_id"])
        if not (article and says(article, row["sentence"])):
            return False
        return not self._public or is_free(article, row["sentence"])

    def _other_evidence(self, row: Row) -> tuple[Row, "Article"] | None:
        # Only a relation's row has `support`. Any other row is a single fact, with one sentence.
        if not row["fact_id"] or "support" not in row:
            return None
        edge = {"from": row["subject_id"], "to": row["object_id"], "relation": row["relation"]}
        facts = self._store.named("evidence_between", edge)
        articles = self._articles_of(facts)
        for fact in facts:
            same = all(fact[key] == row[key] for key in ("subject_id", "predicate"))
            if same and self._is_current(fact, articles):
                return {key: fact.get(key, row[key]) for key in row}, articles[fact["article_id"]]
        return None

    @cached_property
    def _rejected(self) -> set[str]:
        return _rejected_ids(self._storage)


def current_facts(
    storage: WorkspaceStorage, facts: "pl.DataFrame", record: BuildRecord | None = None
) -> "pl.DataFrame":
    """A build's `facts`, without those rejected or deleted by an edit since then.

    `record` is that build's, and by default the last one's.
    """
    dropped, record = _rejected_ids(storage), record or last_record(storage)
    if record and record.revision is not None:
        edited = facts.filter(
            facts["article_id"].is_in(storage.catalogue.changed_ids(record.revision))
        )
        articles = published_articles(storage, edited["article_id"])
        for fact_id, article_id, sentence in edited["id", "article_id", "sentence"].iter_rows():
            if article_id not in articles or not says(articles[article_id], sentence):
                dropped.add(fact_id)
    return facts.filter(~facts["id"].is_in(list(dropped)))


def current_reports(
    storage: WorkspaceStorage, reports: "pl.DataFrame", record: BuildRecord | None = None
) -> "pl.DataFrame":
    """As `current_facts`, for reports of events. A whole event may have been rejected too."""
    kept = ~reports["event_id"].is_in(list(_rejected_ids(storage)))
    return current_facts(storage, reports.filter(kept), record)


def without_sensitive_sentences(facts: "pl.DataFrame", reports: "pl.LazyFrame") -> "pl.DataFrame":
    """The facts, or reports, whose sentences tell of no charge, penalty, attack or acquittal.

    A feed's reason quotes its fact's sentence. "Quill, Norvik's chief, was jailed" must not be one.
    """
    import polars as pl

    sensitive = reports.filter(pl.col("kind").is_in(SENSITIVE_EVENT_KINDS))
    pairs = facts.lazy().join(sensitive.select("article_id", report="sentence"), on="article_id")
    # Either may be the longer: it starts early enough to include the name behind a pronoun.
    fact, report = pl.col("sentence"), pl.col("report")
    overlap = fact.str.contains(report, literal=True) | report.str.contains(fact, literal=True)
    found = pairs.filter(overlap).select("id").collect(engine="streaming")
    return facts.join(found, on="id", how="anti", maintain_order="left")


def published_articles(storage: WorkspaceStorage, ids: Iterable[str]) -> dict[str, "Article"]:
    """The articles with these ids that are still stored and published, in the same order."""
    stored = storage.catalogue.listing.many(dict.fromkeys(ids))
    return {article.id: article for article in stored if not article.scheduled}


def says(article: "Article", sentence: str) -> bool:
    """Whether the article still contains this sentence. An edit may have deleted it."""
    wanted = "".join(sentence.split())
    fields = article.title, article.abstract, article.body
    return any(wanted in "".join(text.split()) for text in fields if text)


def free_part(article: "Article") -> "Article":
    """What a visitor may read of an article: of a paywalled one, its headline and its abstract."""
    return replace(article, title=article.headline, body=None) if article.paywalled else article


def is_free(article: "Article", sentence: str) -> bool:
    """Whether a visitor may read this sentence of the article."""
    return not article.paywalled or says(free_part(article), sentence)


def is_public(relation: str, origin: str | None) -> bool:
    """Whether a visitor may see this relation. Staff and `graph` API keys see all relations."""
    if relation == CO_OCCURS or (relation, origin) == EVENT_HOP:
        return True
    return relation in HARMLESS and origin != "inferred"


class ScheduleCheck:
    """Checks whether a store holds mentions from a scheduled article, and caches the answer.

    That happens when the date of a published article is moved into the future.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage
        self._last: tuple[object, bool] = None, False

    def holds_scheduled(self, store: GraphStore) -> bool:
        catalogue = self._storage.catalogue
        versions, last = (catalogue.published_version(), store.state()), self._last
        # Never reuse the answer during a load: the contents change while the state does not.
        if versions != last[0] or not versions[1].finished:
            self._last = last = versions, store.has_mentions_in(catalogue.scheduled_ids())
        return last[1]


def holds_scheduled(storage: WorkspaceStorage, mentions: "pl.DataFrame") -> bool:
    """Whether any of a graph's `mentions` is in a scheduled article. See `ScheduleCheck`."""
    ids = storage.catalogue.scheduled_ids()
    return bool(ids) and mentions["article_id"].is_in(ids).any()


def _with_summary(row: Row) -> Row:
    """A path's hop gains its event's `summary`. Other rows stay as they are."""
    if "event_id" not in row:
        return row
    summary = row["event_id"] and event_summary(row["kind"], row["subject"], row["object"])
    return {**row, "summary": summary}


def _rejected_ids(storage: WorkspaceStorage) -> set[str]:
    from newsdata.decisions import list_decisions, rejected_ids

    return rejected_ids(list_decisions(storage.catalogue, "reject"))
