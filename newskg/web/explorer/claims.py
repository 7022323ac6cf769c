"""What a viewer may be shown of the graph's edges.

Facts are read by machine and may be wrong. So a visitor is told only built-in relations that
cannot harm anyone, and only beside a published sentence or a knowledge base's word for it. Of a
killing, a free verb or a rule's own type they learn only that the two are named in that sentence.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from newsdata.ontology import CO_OCCURS, HARMLESS, relation_phrase
from newsdata.sql.listing import Article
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
        return not self.together and (self.relation not in HARMLESS or self.origin == "inferred")

    def vague(self) -> "Claim":
        """Only that the two share its sentence."""
        return Claim(
            self.subject, self.object, CO_OCCURS, sentence=self.sentence, article=self.article
        )

    @property
    def phrase(self) -> str:
        return relation_phrase(self.relation, self.predicate)

    @property
    def runs(self) -> list[Run]:
        return marked(self.sentence or "", self.subject, self.object)


class Viewer:
    """One request's view of the graph, which lags behind the catalogue until the next build."""

    def __init__(self, workspace: Workspace, staff: bool) -> None:
        self.graph, self.staff = workspace.graph, staff
        self._articles = workspace.articles
        self.until = None if staff else datetime.now(UTC)

    def articles(self, ids: Iterable[str]) -> dict[str, Article]:
        """Those that are still stored and, unless for staff, already out."""
        stored = self._articles.many(dict.fromkeys(ids))
        return {each.id: each for each in stored if not self.until or each.time <= self.until}

    def entities(self, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        return self.graph.many(ids, scheduled=self.staff)

    def claims(self, rows: Sequence[Row], recheck: bool = True) -> list[Claim | None]:
        """Each edge or fact as this viewer may see it, or None.

        With `recheck`, a relation whose best sentence cannot be shown is given another.
        """
        entities = self.entities(row[end] for row in rows for end in ("subject_id", "object_id"))
        articles = self.articles(row["article_id"] for row in rows if row["article_id"])
        claims: list[Claim | None] = []
        for row in rows:
            ends = entities.get(row["subject_id"]), entities.get(row["object_id"])
            article = articles.get(row["article_id"])
            if recheck and row["fact_id"] and row["support"] > 1 and not self._stands(row, article):
                row, article = self._another_sentence(row)
            if ends[0] and ends[1] and (not row["sentence"] or self._stands(row, article)):
                claims.append(self._claim(row, ends[0], ends[1], article))
            else:
                claims.append(None)
        return claims

    def relations(self, rows: Sequence[Row], recheck: bool = True) -> list[Claim]:
        """The rows that this viewer may see as relations."""
        return [claim for claim in self.claims(rows, recheck) if claim and not claim.together]

    def ties(self, rows: Sequence[Row]) -> list[Claim]:
        """For lines that are drawn with no sentence at hand, and so must assert nothing."""
        return [claim.vague() for claim in self.claims(rows) if claim and claim.article]

    def evidence(self, first: str, second: str, relation: str | None, limit: int) -> list[Claim]:
        """The sentences that state a relation between two entities, the surest first."""
        asked = {"from": first, "to": second, "relation": relation, "limit": limit}
        return self.relations(self.graph.named("evidence_between", asked), recheck=False)

    def _claim(self, row: Row, subject: Row, other: Row, article: Article | None) -> Claim | None:
        details: dict[str, Any] = {key: row.get(key) for key in DETAILS}
        claim = Claim(subject, other, article=article, **details)
        if self.staff or not claim.staff_only:
            return claim
        return claim.vague() if article else None

    def _stands(self, row: Row, article: Article | None) -> bool:
        rejected = row["fact_id"] and row["fact_id"] in self._rejected
        return article is not None and not rejected and says(article, row["sentence"])

    def _another_sentence(self, row: Row) -> tuple[Row, Article | None]:
        asked = {"from": row["subject_id"], "to": row["object_id"], "relation": row["relation"]}
        facts = self.graph.named("evidence_between", asked)
        articles = self.articles(fact["article_id"] for fact in facts)
        for fact in facts:
            article = articles.get(fact["article_id"])
            same = all(fact[key] == row[key] for key in ("subject_id", "predicate"))
            if same and self._stands(fact, article):
                return {**row, **fact}, article
        return row, None

    @cached_property
    def _rejected(self) -> set[str]:
        decisions = self.graph.curation.decisions()
        return {fact for decision in decisions for fact in decision.details.get("facts", ())}


def says(article: Article, sentence: str) -> bool:
    """Whether the article has this sentence now. A correction may have taken it out."""
    wanted = "".join(sentence.split())
    fields = article.title, article.abstract, article.body
    return any(wanted in "".join(text.split()) for text in fields if text)


def marked(sentence: str, *entities: Row) -> list[Run]:
    """A sentence in runs, with the first mention of each of these entities on its own."""
    names = [{"id": each["id"], "names": [each["name"], *each["aliases"]]} for each in entities]
    return linked([sentence], names)[0]
