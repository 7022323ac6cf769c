"""What a viewer may be shown of the graph's edges. A `Claim` is one edge, ready for display.

Relation extraction makes mistakes. So a visitor sees only built-in relations that cannot harm
anyone, and only with a published sentence or a knowledge base as the source. For a killing, a free
verb or a custom rule's type, a visitor sees only a co-occurrence: that the sentence names both
entities.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from newsdata.ontology import CO_OCCURS, RELATION_TYPES, relation_phrase
from newsdata.sql.listing import Article
from newskg.namesakes import namesakes
from newskg.visibility import (
    SENSITIVE_EVENT_KINDS,
    Row,
    VisibleEdge,
    free_part,
    is_free,
    is_public,
    published_articles,
)
from newskg.web.explorer import wording
from newskg.web.site.articles import TextRun, link_entities
from newskg.wording import event_summary
from newskg.workspace import Workspace

DETAILS = (
    *("relation", "predicate", "former", "origin", "support", "sentence", "fact_id"),
    *("role", "share", "since", "until", "event_id", "kind", "status"),
)
# With these, the role only repeats the relation: "founded Norvik, as founder".
WITHOUT_ROLE = ("FOUNDED", "OWNS")


@dataclass(frozen=True)
class Claim:
    subject: Row
    object: Row
    relation: str
    predicate: str | None = None
    former: bool | None = None
    origin: str | None = None
    support: int | None = None
    sentence: str | None = None
    article: Article | None = None
    fact_id: str | None = None
    role: str | None = None
    share: float | None = None
    since: str | None = None
    until: str | None = None
    event_id: str | None = None
    """Set if the edge is an event, from its actor to its target. Its `status` must be shown."""
    kind: str | None = None
    status: str | None = None

    @property
    def is_co_occurrence(self) -> bool:
        """Whether the claim says only that the two entities share a sentence."""
        return self.relation == CO_OCCURS

    @property
    def staff_only(self) -> bool:
        if self.event_id:
            return self.kind in SENSITIVE_EVENT_KINDS
        return not is_public(self.relation, self.origin)

    def as_co_occurrence(self) -> "Claim":
        """The same sentence and entities, without the relation."""
        return Claim(
            self.subject, self.object, CO_OCCURS, sentence=self.sentence, article=self.article
        )

    @property
    def phrase(self) -> str:
        """The words between the subject and the object, such as "owned 49% of"."""
        if self.kind:
            return wording.kind_words(self.kind)
        phrase = relation_phrase(self.relation, self.predicate)
        if self.former and self.relation in RELATION_TYPES:
            phrase = wording.past_tense(phrase)
        if self.share and self.relation == "OWNS":
            phrase += f" {wording.percent_words(self.share)} of"
        return phrase

    @property
    def details(self) -> str:
        """The words after the object, such as ", as chairman, until May 2004"."""
        parts = [wording.period_words(self.since, self.until, bool(self.former))]
        if self.share and self.relation != "OWNS":
            parts.insert(0, f"with a stake of {wording.percent_words(self.share)}")
        # A role is free text, and it may come from another article. It needs its evidence here.
        stated = self.role and self.role.casefold() in (self.sentence or "").casefold()
        if stated and self.relation not in WITHOUT_ROLE:
            parts.insert(0, f"as {self.role}".removesuffix(" of"))
        return "".join(f", {part}" for part in parts if part)

    @property
    def summary(self) -> list[TextRun]:
        """How an event reads. Empty for a relation."""
        return summary_runs(self.kind, self.subject, self.object) if self.kind else []

    @property
    def status_words(self) -> str:
        return wording.status_words(self.status) if self.status else ""

    @property
    def url(self) -> str:
        if self.event_id:
            return reverse("explorer:event", args=[self.event_id])
        return evidence_url(self.subject["id"], self.object["id"], self.is_co_occurrence)

    @property
    def runs(self) -> list[TextRun]:
        return mark_entities(self.sentence or "", self.subject, self.object)


class Viewer:
    """One request's view of the graph, as staff or as a visitor."""

    def __init__(self, workspace: Workspace, staff: bool) -> None:
        self.graph, self.staff, self.storage = workspace.graph, staff, workspace.storage
        if not staff:
            self.graph.require_public()
        self.namesakes = namesakes(self.storage)

    def articles(self, ids: Iterable[str]) -> dict[str, Article]:
        """The published articles, with only the text that this viewer may read."""
        found = published_articles(self.storage, ids)
        return found if self.staff else {id: free_part(article) for id, article in found.items()}

    def may_read(self, article: Article | None, sentence: str | None) -> bool:
        """True also where there is no sentence, as for an imported fact."""
        return self.staff or not sentence or (article is not None and is_free(article, sentence))

    def claims(self, rows: Sequence[Row]) -> list[Claim | None]:
        """Each edge or fact as this viewer may see it, or None if it is hidden."""
        edges = self.graph.edges(rows, public=not self.staff)
        return [self._claim(edge) if edge else None for edge in edges]

    def relations(self, rows: Sequence[Row]) -> list[Claim]:
        """The rows that this viewer may see as relations."""
        return [claim for claim in self.claims(rows) if claim and not claim.is_co_occurrence]

    def co_occurrences(self, rows: Sequence[Row]) -> list[Claim]:
        """The rows without their relations, for lines that are drawn with no sentence shown."""
        return [claim.as_co_occurrence() for claim in self.claims(rows) if claim and claim.article]

    def _claim(self, edge: VisibleEdge) -> Claim | None:
        details: dict[str, Any] = {key: edge.row.get(key) for key in DETAILS}
        claim = Claim(edge.subject, edge.object, article=edge.article, **details)
        if self.staff or not claim.staff_only:
            return claim
        return claim.as_co_occurrence() if edge.article else None


def evidence_url(first: str, second: str, together: bool) -> str:
    """The page of sentences that name both entities (`together`), or else that relate them."""
    if together:
        return reverse("explorer:sentences", args=[first, second])
    return f"{reverse('explorer:connect')}?{urlencode({'from': first, 'to': second})}#evidence"


def summary_runs(kind: str, actor: Row | None, target: Row | None) -> list[TextRun]:
    """An event's summary, with a run for each party. Two parties may have one name."""
    parties = {key: party for key, party in (("<actor>", actor), ("<target>", target)) if party}
    summary = event_summary(kind, "<actor>" if actor else None, "<target>" if target else None)
    return [
        TextRun(parties[part]["name"], parties[part]["id"]) if part in parties else TextRun(part)
        for part in re.split("(<actor>|<target>)", summary if parties else "")
        if part
    ]


def mark_entities(sentence: str, *entities: Row) -> list[TextRun]:
    """Split a sentence into runs, to highlight the first mention of each of these entities."""
    names = [{"id": each["id"], "names": [each["name"], *each["aliases"]]} for each in entities]
    return link_entities([sentence], names)[0]
