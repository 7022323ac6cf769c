"""The graph as RDF resources.

Entities, articles and quotes are described with schema.org, offices with the W3C's Organization
Ontology, and sources with PROV. An event has only our own terms: the standard classes for events
and actions would tell a reasoner that it took place, whatever its status.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

import polars as pl
from pyoxigraph import Literal, NamedNode

from kg_build.exports.rdf_syntax import TYPE, Resource, Term, resource
from kg_build.knowledge import KnowledgeBaseIndex
from kg_build.knowledge.index import SubjectText
from kg_build.knowledge.properties import SCHEMA_PROPERTIES
from kg_build.knowledge.vocabulary import (
    OPEN_RELATIONS,
    ORG,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SCHEMA_CLASSES,
    TERMS,
    TYPED_RELATIONS,
    WD,
    TripleRole,
    workspace_namespace,
)
from kg_build.tables import GraphTables
from newsdata.graph_schema import RELATION_KEY
from newsdata.ontology import HOLDS, OPEN_RELATION

HOLDS_OFFICE = NamedNode(ORG + "holds")
DETAILS = "role", "share", "since", "until"
EVENT_DETAILS = "status", "date", "amount", "currency", "detail"

Row = dict[str, Any]


def graph_resources(
    graph: GraphTables, workspace_id: str, knowledge: KnowledgeBaseIndex | None
) -> Iterator[Resource]:
    """Everything to export, in an order that depends only on the graph's content."""
    builder = _ResourceBuilder(workspace_namespace(workspace_id))
    texts = _knowledge_base_texts(graph.entities, knowledge)
    for entity in graph.entities.sort("id").iter_rows(named=True):
        yield builder.entity(entity, texts.get(entity["id"], []))
    for relation in graph.relations.iter_rows(named=True):
        yield from builder.relation(relation)
    for fact in graph.facts.sort("id").iter_rows(named=True):
        yield builder.fact(fact)
    for holding in graph.holdings.sort("person_id", "office_id").iter_rows(named=True):
        yield from builder.holding(holding)
    for table, build in (
        (graph.offices, builder.office),
        (graph.events, builder.event),
        (graph.reports, builder.report),
        (graph.quotes, builder.quote),
        (graph.stories, builder.story),
    ):
        yield from map(build, table.sort("id").iter_rows(named=True))
    cited = (table.select("article_id", "sentence") for table in (graph.facts, graph.reports))
    for sentence in pl.concat(cited).unique().sort(pl.all()).iter_rows():
        yield builder.sentence(*sentence)
    mentions = graph.mentions.group_by(id="article_id").agg(pl.col("entity_id").sort())
    articles = graph.articles.join(mentions, on="id", how="left").sort("id")
    articles = articles.with_columns(in_story=pl.col("story").is_in(graph.stories["id"].implode()))
    for article in articles.iter_rows(named=True):
        yield builder.article(article)


class _ResourceBuilder:
    """Turns each kind of row of the graph into resources, with IRIs in a workspace's namespace."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace

    def entity(self, entity: Row, texts: list[SubjectText]) -> Resource:
        kind = entity["type"]
        same = entity["iri"], entity["qid"] and WD + entity["qid"]
        labelled = any(text.role == TripleRole.LABEL for text in texts)
        return resource(
            self._iri("entity", entity["id"]),
            (TYPE, NamedNode(SCHEMA + SCHEMA_CLASSES.get(kind, "Thing"))),
            (TYPE, NamedNode(TERMS + _escaped(kind))),
            (SCHEMA + "name", entity["name"]),
            (RDFS + "label", None if labelled else entity["name"]),
            *((SCHEMA + "alternateName", alias) for alias in entity["aliases"] or ()),
            (SCHEMA + "description", None if texts else entity["description"]),
            *((text.predicate, _tagged(text)) for text in texts),
            *((OWL + "sameAs", _external_iri(iri)) for iri in same if iri),
            (TERMS + "pagerank", entity["pagerank"]),
            (TERMS + "community", entity["community"]),
        )

    def relation(self, relation: Row) -> Iterator[Resource]:
        subject, predicate, target = self._triple(relation)
        # RDF tools take a plain triple as a fact that holds now and that someone stated. So a
        # former or inferred relation is written only as a reified statement.
        if not relation["former"] and relation["origin"] != "inferred":
            yield resource(subject, (predicate.value, target))
        details = "origin", "former", "confidence", "support", *DETAILS
        yield resource(
            self._iri("statement", _digest(relation[name] for name in [*RELATION_KEY, "origin"])),
            (TYPE, NamedNode(RDF + "Statement")),
            (RDF + "subject", subject),
            (RDF + "predicate", predicate),
            (RDF + "object", target),
            *_terms(relation, *details),
            (TERMS + "firstSeen", relation["first_seen"]),
            (TERMS + "lastSeen", relation["last_seen"]),
            *((PROV + "wasDerivedFrom", self._iri("fact", f["id"])) for f in relation["evidence"]),
        )

    def fact(self, fact: Row) -> Resource:
        subject, predicate, target = self._triple(fact)
        return resource(
            self._iri("fact", fact["id"]),
            (TYPE, NamedNode(TERMS + "Fact")),
            (RDF + "subject", subject),
            (RDF + "predicate", predicate),
            (RDF + "object", target),
            *_terms(fact, "former", "confidence", *DETAILS),
            *self._source(fact),
        )

    def office(self, office: Row) -> Resource:
        # With an `rdfs:label`, an import of this file would link names to the office.
        return resource(
            self._iri("office", office["id"]),
            (TYPE, NamedNode(ORG + "Post")),
            (SCHEMA + "roleName", office["name"]),
            (ORG + "postIn", self._entity(office["entity_id"])),
        )

    def holding(self, holding: Row) -> Iterator[Resource]:
        person = self._iri("entity", holding["person_id"])
        office = self._iri("office", holding["office_id"])
        if not holding["former"]:
            yield resource(person, (HOLDS_OFFICE.value, office))
        yield resource(
            self._iri("statement", _digest([holding["person_id"], HOLDS, holding["office_id"]])),
            (TYPE, NamedNode(RDF + "Statement")),
            (RDF + "subject", person),
            (RDF + "predicate", HOLDS_OFFICE),
            (RDF + "object", office),
            (TERMS + "origin", "extracted"),
            *_terms(holding, "former", "since", "until"),
            (PROV + "wasDerivedFrom", self._iri("fact", holding["fact"])),
        )

    def event(self, event: Row) -> Resource:
        return resource(
            self._iri("event", event["id"]),
            (TYPE, NamedNode(TERMS + "NewsEvent")),
            *_terms(event, "kind", "support", *EVENT_DETAILS),
            *((TERMS + r, self._entity(event[f"{r}_id"])) for r in ("actor", "target", "place")),
        )

    def report(self, report: Row) -> Resource:
        return resource(
            self._iri("report", report["id"]),
            (TYPE, NamedNode(TERMS + "Report")),
            (SCHEMA + "about", self._iri("event", report["event_id"])),
            *_terms(report, "confidence", "share", *EVENT_DETAILS),
            *self._source(report),
        )

    def quote(self, quote: Row) -> Resource:
        return resource(
            self._iri("quote", quote["id"]),
            (TYPE, NamedNode(SCHEMA + "Quotation")),
            (TYPE, NamedNode(TERMS + "Quote")),
            (SCHEMA + "text", quote["text"]),
            *_terms(quote, "direct", "speaker"),
            (SCHEMA + "spokenByCharacter", self._entity(quote["speaker_id"])),
            *((SCHEMA + "about", self._entity(each)) for each in sorted(quote["about"] or ())),
            (PROV + "wasQuotedFrom", self._iri("article", quote["article_id"])),
        )

    def story(self, story: Row) -> Resource:
        return resource(
            self._iri("story", story["id"]),
            (TYPE, NamedNode(SCHEMA + "CreativeWorkSeries")),
            (TYPE, NamedNode(TERMS + "Story")),
            (SCHEMA + "headline", story["title"]),
            (TERMS + "firstSeen", story["first_seen"]),
            (TERMS + "lastSeen", story["last_seen"]),
        )

    def sentence(self, article_id: str, text: str) -> Resource:
        return resource(
            self._sentence_iri(article_id, text),
            (TYPE, NamedNode(SCHEMA + "Quotation")),
            (PROV + "value", text),
            (PROV + "wasQuotedFrom", self._iri("article", article_id)),
        )

    def article(self, article: Row) -> Resource:
        url, original = article["url"], article["duplicate_of"]
        on_the_web = url and re.match(r"https?://", url, re.IGNORECASE)
        return resource(
            self._iri("article", article["id"]),
            (TYPE, NamedNode(SCHEMA + "NewsArticle")),
            (SCHEMA + "identifier", article["id"]),
            (SCHEMA + "headline", article["title"]),
            (SCHEMA + "url", _external_iri(url) if on_the_web else url),
            (SCHEMA + "datePublished", article["published_at"]),
            (SCHEMA + "articleSection", article["category"]),
            (TERMS + "story", article["story"]),
            (
                SCHEMA + "isPartOf",
                self._iri("story", article["story"]) if article["in_story"] else None,
            ),
            (TERMS + "duplicateOf", original and self._iri("article", original)),
            *((SCHEMA + "mentions", self._iri("entity", e)) for e in article["entity_id"] or ()),
        )

    def _triple(self, row: Row) -> tuple[NamedNode, NamedNode, NamedNode]:
        subject, target = (self._iri("entity", row[end]) for end in ("subject_id", "object_id"))
        if row["relation"] == HOLDS and row.get("office"):
            return subject, HOLDS_OFFICE, self._iri("office", row["object_id"])
        predicate, reverse = _property(row["relation"], row["predicate"])
        return (target, predicate, subject) if reverse else (subject, predicate, target)

    def _source(self, row: Row) -> Iterator[tuple[str, NamedNode]]:
        yield PROV + "wasDerivedFrom", self._sentence_iri(row["article_id"], row["sentence"])
        yield PROV + "hadPrimarySource", self._iri("article", row["article_id"])

    def _entity(self, entity_id: str | None) -> NamedNode | None:
        return self._iri("entity", entity_id) if entity_id else None

    def _sentence_iri(self, article_id: str, text: str) -> NamedNode:
        return self._iri("sentence", _digest([article_id, text]))

    def _iri(self, kind: str, name: str) -> NamedNode:
        return NamedNode(f"{self._namespace}{kind}:{_escaped(name)}")


def _knowledge_base_texts(
    entities: pl.DataFrame, knowledge: KnowledgeBaseIndex | None
) -> dict[str, list[SubjectText]]:
    """Each linked entity's labels, aliases and descriptions in every language."""
    if knowledge is None:
        return {}
    address = pl.coalesce("iri", WD + pl.col("qid"))
    iris = dict(entities.select("id", address).drop_nulls().iter_rows())
    identities = knowledge.same_as(set(iris.values()))
    texts = knowledge.texts(identities, all_languages=True)
    return {
        entity: [text for member in identities[iri] for text in texts[member]]
        for entity, iri in iris.items()
    }


def _terms(row: Row, *columns: str) -> Iterator[tuple[str, Any]]:
    """Columns as properties of the same names in our own vocabulary."""
    return ((TERMS + name, row[name]) for name in columns)


@cache
def _property(relation: str, predicate: str | None) -> tuple[NamedNode, bool]:
    """A relation's RDF property, and whether that property has the opposite direction."""
    if relation == OPEN_RELATION and predicate:
        return NamedNode(OPEN_RELATIONS + _escaped(predicate)), False
    if relation in SCHEMA_PROPERTIES:
        term, reverse = SCHEMA_PROPERTIES[relation]
        return NamedNode(SCHEMA + term), reverse
    return NamedNode(TYPED_RELATIONS + _escaped(relation)), False


def _tagged(text: SubjectText) -> Literal:
    try:
        return Literal(text.text, language=text.language)
    except ValueError:
        # Importing accepts a tag such as `en_GB`, which other RDF tools would refuse.
        return Literal(text.text)


def _external_iri(iri: str) -> Term:
    """An IRI from an article or a base, percent-encoded if needed. A literal if still invalid."""
    for spelling in iri, quote(iri, safe="%/:?#@!$&'()*+,;="):
        try:
            return NamedNode(spelling)
        except ValueError:
            continue
    return Literal(iri)


def _escaped(name: str) -> str:
    # Turtle parsers disagree about a prefixed name that ends in a dot.
    return re.sub(r"\.$", "%2E", quote(name, safe=""))


def _digest(parts: Iterable[str | None]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:20]
