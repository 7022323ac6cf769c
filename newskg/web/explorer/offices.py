"""Who holds which office, ready for display. An office is no entity, so it has no page."""

from dataclasses import dataclass

import polars as pl

from kg_build.tables import BuildOutput
from newsdata.graph_schema import HAS_OFFICE_AS_OBJECT
from newsdata.sql.listing import Article
from newskg.visibility import Row, current_facts
from newskg.web.explorer import wording
from newskg.web.explorer.claims import Viewer, mark_entities
from newskg.web.explorer.news import OpenPage, page_number
from newskg.web.site.articles import TextRun


@dataclass(frozen=True)
class Holding:
    """It has the attributes of a `Claim` that the templates of facts need."""

    subject: Row
    office: str
    object: Row | None
    """The body or country whose office it is, if that is known."""
    former: bool
    sentence: str | None
    article: Article | None
    fact_id: str | None
    period: str = ""

    @property
    def phrase(self) -> str:
        """Such as "was chairman of", or "is head of research at"."""
        words = f"{'was' if self.former else 'is'} {self.office}"
        if not self.object:
            return words
        return f"{words} {'at' if ' of ' in self.office and not self._of_place else 'of'}"

    @property
    def runs(self) -> list[TextRun]:
        return mark_entities(self.sentence or "", *filter(None, (self.subject, self.object)))

    @property
    def _of_place(self) -> bool:
        return bool(self.object and self.object["type"] == "Place")


def load_offices(
    viewer: Viewer, length: int, number: str | None = None, *, entity: str
) -> OpenPage[Holding]:
    """The offices that a person has held, or the holders of a body's offices."""
    page = page_number(number)
    rows = viewer.graph.offices(entity, limit=length, skip=(page - 1) * length)
    entities = viewer.graph.many(filter(None, (r[k] for r in rows for k in ("holder_id", "of_id"))))
    articles = viewer.articles(filter(None, (row["article_id"] for row in rows)))
    holdings = [
        Holding(
            *(entities[row["holder_id"]], row["office"], entities.get(row["of_id"]), row["former"]),
            *(row["sentence"], articles.get(row["article_id"]), row["fact_id"]),
            period=wording.period_words(row["since"], row["until"], row["former"]),
        )
        for row in rows
        if row["holder_id"] in entities
        and viewer.may_read(articles.get(row["article_id"]), row["sentence"])
    ]
    return OpenPage(holdings, page, rows.truncated)


def sentences_of_holding(viewer: Viewer, fact: Row) -> list[Holding]:
    """Every HOLDS fact with the person and the office of this one, a row of `evidence`."""
    same = pl.col("subject_id") == fact["subject_id"], pl.col("object_id") == fact["object_id"]
    stored = BuildOutput(viewer.storage).use(
        "facts", lambda rows: rows.filter(HAS_OFFICE_AS_OBJECT, *same).sort("id").collect()
    )
    rows = current_facts(viewer.storage, stored).to_dicts()
    holder = viewer.graph.get(fact["subject_id"])
    articles = viewer.articles(row["article_id"] for row in rows)
    return [
        Holding(holder, fact["object"], None, fact["former"], row["sentence"], article, row["id"])
        for row in rows
        if holder and (article := articles.get(row["article_id"]))
    ]
