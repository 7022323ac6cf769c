"""The graph as RDF, written as Turtle, N-Triples or JSON-LD, one resource at a time.

Entities and articles are described with schema.org, and the source of each fact with PROV.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from typing import IO, Any, NamedTuple
from urllib.parse import quote

import polars as pl
import pyoxigraph as ox
from pyoxigraph import Literal, NamedNode

from kg_build.knowledge import KnowledgeBaseIndex
from kg_build.knowledge.index import SubjectText
from kg_build.knowledge.properties import SCHEMA_PROPERTIES
from kg_build.knowledge.vocabulary import (
    OPEN_RELATIONS,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SCHEMA_CLASSES,
    SKOS,
    TERMS,
    TYPED_RELATIONS,
    WD,
    XSD,
    TripleRole,
    workspace_namespace,
)
from kg_build.tables import GraphTables
from newsdata.graph_schema import RELATION_KEY
from newsdata.ontology import OPEN_RELATION

TYPE = RDF + "type"
DATE_TIME = NamedNode(XSD + "dateTime")
RESOURCE_KINDS = ("entity", "statement", "fact", "sentence", "article")
VOCABULARIES = {
    "schema": SCHEMA,
    "rdf": RDF,
    "rdfs": RDFS,
    "skos": SKOS,
    "owl": OWL,
    "prov": PROV,
    "xsd": XSD,
    "wd": WD,
    "newskg": TERMS,
    "relation": TYPED_RELATIONS,
    "predicate": OPEN_RELATIONS,
}

Term = NamedNode | Literal
Row = dict[str, Any]


class Resource(NamedTuple):
    """An RDF subject with the values of its properties."""

    iri: NamedNode
    properties: list[tuple[str, Term]]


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
    for sentence in graph.facts.select("article_id", "sentence").unique().sort(pl.all()).rows():
        yield builder.sentence(*sentence)
    mentions = graph.mentions.group_by(id="article_id").agg(pl.col("entity_id").sort())
    articles = graph.articles.join(mentions, on="id", how="left").sort("id")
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
        return _resource(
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
            yield _resource(subject, (predicate.value, target))
        details = "origin", "former", "confidence", "support", "since", "until"
        yield _resource(
            self._iri("statement", _digest(relation[name] for name in [*RELATION_KEY, "origin"])),
            (TYPE, NamedNode(RDF + "Statement")),
            (RDF + "subject", subject),
            (RDF + "predicate", predicate),
            (RDF + "object", target),
            *((TERMS + name, relation.get(name)) for name in details),
            (TERMS + "firstSeen", relation["first_seen"]),
            (TERMS + "lastSeen", relation["last_seen"]),
            *((PROV + "wasDerivedFrom", self._iri("fact", f["id"])) for f in relation["evidence"]),
        )

    def fact(self, fact: Row) -> Resource:
        subject, predicate, target = self._triple(fact)
        return _resource(
            self._iri("fact", fact["id"]),
            (TYPE, NamedNode(TERMS + "Fact")),
            (RDF + "subject", subject),
            (RDF + "predicate", predicate),
            (RDF + "object", target),
            (TERMS + "former", fact["former"]),
            (TERMS + "confidence", fact["confidence"]),
            (PROV + "wasDerivedFrom", self._sentence_iri(fact["article_id"], fact["sentence"])),
            (PROV + "hadPrimarySource", self._iri("article", fact["article_id"])),
        )

    def sentence(self, article_id: str, text: str) -> Resource:
        return _resource(
            self._sentence_iri(article_id, text),
            (TYPE, NamedNode(SCHEMA + "Quotation")),
            (PROV + "value", text),
            (PROV + "wasQuotedFrom", self._iri("article", article_id)),
        )

    def article(self, article: Row) -> Resource:
        url, original = article["url"], article["duplicate_of"]
        on_the_web = url and re.match(r"https?://", url, re.IGNORECASE)
        return _resource(
            self._iri("article", article["id"]),
            (TYPE, NamedNode(SCHEMA + "NewsArticle")),
            (SCHEMA + "identifier", article["id"]),
            (SCHEMA + "headline", article["title"]),
            (SCHEMA + "url", _external_iri(url) if on_the_web else url),
            (SCHEMA + "datePublished", article["published_at"]),
            (SCHEMA + "articleSection", article["category"]),
            (TERMS + "story", article["story"]),
            (TERMS + "duplicateOf", original and self._iri("article", original)),
            *((SCHEMA + "mentions", self._iri("entity", e)) for e in article["entity_id"] or ()),
        )

    def _triple(self, row: Row) -> tuple[NamedNode, NamedNode, NamedNode]:
        subject, target = (self._iri("entity", row[end]) for end in ("subject_id", "object_id"))
        predicate, reverse = _property(row["relation"], row["predicate"])
        return (target, predicate, subject) if reverse else (subject, predicate, target)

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


def _resource(iri: NamedNode, *properties: tuple[str, Any]) -> Resource:
    terms = ((name, _term(value)) for name, value in properties if value is not None)
    return Resource(iri, list(dict.fromkeys(terms)))


def _term(value: Any) -> Term:
    if isinstance(value, datetime):
        return Literal(value.isoformat(), datatype=DATE_TIME)
    return value if isinstance(value, Term) else Literal(value)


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


def _prefixes(workspace_id: str) -> dict[str, str]:
    own = workspace_namespace(workspace_id)
    return VOCABULARIES | {kind: f"{own}{kind}:" for kind in RESOURCE_KINDS}


def _write_triples(
    syntax: ox.RdfFormat, resources: Iterable[Resource], workspace_id: str, file: IO[bytes]
) -> None:
    named = cache(NamedNode)
    triples = (
        ox.Triple(resource.iri, named(name), value)
        for resource in resources
        for name, value in resource.properties
    )
    ox.serialize(triples, file, syntax, prefixes=_prefixes(workspace_id))


def _write_json_ld(resources: Iterable[Resource], workspace_id: str, file: IO[bytes]) -> None:
    """Write compacted JSON-LD, which plain JSON tools can read too, with its context inline."""
    prefixes = _prefixes(workspace_id)
    names = {namespace: prefix for prefix, namespace in prefixes.items()}

    def short(iri: str) -> str:
        cut = max(map(iri.rfind, "/#:")) + 1
        return f"{names[iri[:cut]]}:{iri[cut:]}" if iri[:cut] in names else iri

    def written(value: Term) -> Any:
        if isinstance(value, NamedNode):
            return {"@id": short(value.value)}
        if value.language:
            return {"@value": value.value, "@language": value.language}
        if value.datatype.value == XSD + "string":
            return value.value
        return {"@value": value.value, "@type": short(value.datatype.value)}

    file.write(f'{{"@context": {json.dumps(prefixes, indent=1)},\n"@graph": ['.encode())
    for number, resource in enumerate(resources):
        values = defaultdict(list)
        for name, value in resource.properties:
            if name == TYPE:
                values["@type"].append(short(value.value))
            else:
                values[short(name)].append(written(value))
        plain = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        line = json.dumps({"@id": short(resource.iri.value), **plain}, ensure_ascii=False)
        file.write(f"{',' if number else ''}\n{line}".encode())
    file.write(b"\n]}\n")


RDF_WRITERS: dict[str, Callable[[Iterable[Resource], str, IO[bytes]], None]] = {
    ".ttl": partial(_write_triples, ox.RdfFormat.TURTLE),
    ".nt": partial(_write_triples, ox.RdfFormat.N_TRIPLES),
    ".jsonld": _write_json_ld,
}
