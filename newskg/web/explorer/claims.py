"""What a viewer may be shown of the graph's edges.

Facts are read by machine and may be wrong. So a visitor is told only built-in relations that
cannot harm anyone, and only beside a published sentence or a knowledge base's word for it. Of a
killing, a free verb or a rule's own type they learn only that the two are named in that sentence.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from newsdata.ontology import CO_OCCURS, relation_phrase
from newsdata.sql.listing import Article
from newskg.visibility import VisibleEdge, is_public, published_articles
from newskg.web.site.text import Run, linked
from newskg.workspace import Workspace

Row = Mapping[str, Any]

DETAILS = ("relation", "predicate", "former", "origin", "support", "sentence", "fact_id")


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

    @property
    def together(self) -> bool:
        """Whether all that it says is that the two share a sentence."""
        return self.relation == CO_OCCURS

    @property
    def staff_only(self) -> bool:
        return not is_public(self.relation, self.origin)

    def vague(self) -> "Claim":
        """Only that the two share its sentence."""
        return Claim(
            self.subject, self.object, CO_OCCURS, sentence=self.sentence, article=self.article
        )

    @property
    def phrase(self) -> str:
        return relation_phrase(self.relation, self.predicate)

    @property
    def address(self) -> str:
        return evidence_address(self.subject["id"], self.object["id"], self.together)

    @property
    def runs(self) -> list[Run]:
        return marked(self.sentence or "", self.subject, self.object)


class Viewer:
    """One request's view of the graph."""

    def __init__(self, workspace: Workspace, staff: bool) -> None:
        self.graph, self.staff, self.storage = workspace.graph, staff, workspace.storage
        if not staff:
            self.graph.require_public()

    def articles(self, ids: Iterable[str]) -> dict[str, Article]:
        return published_articles(self.storage, ids)

    def entities(self, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        return self.graph.many(ids)

    def claims(self, rows: Sequence[Row]) -> list[Claim | None]:
        """Each edge or fact as this viewer may see it, or None."""
        return [self._claim(edge) if edge else None for edge in self.graph.edges(rows)]

    def relations(self, rows: Sequence[Row]) -> list[Claim]:
        """The rows that this viewer may see as relations."""
        return [claim for claim in self.claims(rows) if claim and not claim.together]

    def ties(self, rows: Sequence[Row]) -> list[Claim]:
        """For lines that are drawn with no sentence at hand, and so must assert nothing."""
        return [claim.vague() for claim in self.claims(rows) if claim and claim.article]

    def evidence(self, first: str, second: str, relation: str | None, limit: int) -> list[Claim]:
        """The sentences that state a relation between two entities, the surest first."""
        asked = {"from": first, "to": second, "relation": relation, "limit": limit}
        return self.relations(self.graph.named("evidence_between", asked))

    def _claim(self, edge: VisibleEdge) -> Claim | None:
        details: dict[str, Any] = {key: edge.row.get(key) for key in DETAILS}
        claim = Claim(edge.subject, edge.object, article=edge.article, **details)
        if self.staff or not claim.staff_only:
            return claim
        return claim.vague() if edge.article else None


def evidence_address(first: str, second: str, together: bool) -> str:
    """The page with the sentences that only name two entities `together`, or that relate them."""
    if together:
        return reverse("explorer:sentences", args=[first, second])
    return f"{reverse('explorer:connect')}?{urlencode({'from': first, 'to': second})}#evidence"


def marked(sentence: str, *entities: Row) -> list[Run]:
    """A sentence in runs, with the first mention of each of these entities on its own."""
    names = [{"id": each["id"], "names": [each["name"], *each["aliases"]]} for each in entities]
    return linked([sentence], names)[0]
