"""MERGED: write one docstring.

The graph in RDF's terms: schema.org for things, PROV for where each fact comes from.

Writing RDF nodes as Turtle, N-Triples or JSON-LD, one node at a time.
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

from kg_build.exports.evidence import relations_with_evidence
from kg_build.knowledge import KnowledgeBaseIndex
from kg_build.knowledge import vocabulary as v
from kg_build.knowledge.index import Text
from kg_build.knowledge.properties import IN_SCHEMA
from kg_build.knowledge.vocabulary import (
    OPEN_RELATIONS,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SCHEMA_CLASSES,
    TERMS,
    TYPED_RELATIONS,
    WD,
    XSD,
    Role,
    workspace_namespace,
)
from kg_build.tables import GraphTables
from newsdata.graph_schema import RELATION_KEY
from newsdata.ontology import OPEN_RELATION

TYPE = RDF + "type"
DATE_TIME = NamedNode(XSD + "dateTime")

Term = NamedNode | Literal
Row = dict[str, Any]


class Node(NamedTuple):
    """A subject, and the values of its properties."""

    iri: NamedNode
    properties: list[tuple[str, Term]]


def describe(
    graph: GraphTables, workspace_id: str, knowledge: KnowledgeBaseIndex | None
) -> Iterator[Node]:
    """Everything to export, in an order that depends only on the graph's content."""
    nodes = _Nodes(workspace_namespace(workspace_id))
    texts = _known_texts(graph.entities, knowledge)
    for entity in graph.entities.sort("id").iter_rows(named=True):
        yield nodes.entity(entity, texts.get(entity["id"], []))
    for relation in relations_with_evidence(graph).iter_rows(named=True):
        yield from nodes.relation(relation)
    for fact in graph.facts.sort("id").iter_rows(named=True):
        yield nodes.fact(fact)
    for sentence in graph.facts.select("article_id", "sentence").unique().sort(pl.all()).rows():
        yield nodes.sentence(*sentence)
    mentions = graph.mentions.group_by(id="article_id").agg(pl.col("entity_id").sort())
    articles = graph.articles.join(mentions, on="id", how="left").sort("id")
    for article in articles.iter_rows(named=True):
        yield nodes.article(article)


class _Nodes:
    def __init__(self, namespace: str) -> None:
        self._namespace = namespace

    def entity(self, entity: Row, texts: list[Text]) -> Node:
        kind = entity["type"]
        same = entity["iri"], entity["qid"] and WD + entity["qid"]
        labelled = any(text.role == Role.LABEL for text in texts)
        return _node(
            self._iri("entity", entity["id"]),
            (TYPE, NamedNode(SCHEMA + SCHEMA_CLASSES.get(kind, "Thing"))),
            (TYPE, NamedNode(TERMS + _escaped(kind))),
            (SCHEMA + "name", entity["name"]),
            (RDFS + "label", None if labelled else entity["name"]),
            *((SCHEMA + "alternateName", alias) for alias in entity["aliases"] or ()),
            (SCHEMA + "description", None if texts else entity["description"]),
            *((text.predicate, _tagged(text)) for text in texts),
            *((OWL + "sameAs", _foreign_iri(iri)) for iri in same if iri),
            (TERMS + "pagerank", entity["pagerank"]),
            (TERMS + "community", entity["community"]),
        )

    def relation(self, relation: Row) -> Iterator[Node]:
        subject, predicate, target = self._triple(relation)
        # Any RDF tool takes a plain triple as true now, and as stated by someone.
        if not relation["former"] and relation["origin"] != "inferred":
            yield _node(subject, (predicate.value, target))
        details = "origin", "former", "confidence", "support"
        yield _node(
            self._iri("statement", _digest(relation[name] for name in [*RELATION_KEY, "origin"])),
            (TYPE, NamedNode(RDF + "Statement")),
            (RDF + "subject", subject),
            (RDF + "predicate", predicate),
            (RDF + "object", target),
            *((TERMS + name, relation[name]) for name in details),
            *((TERMS + name, relation.get(name)) for name in ("since", "until")),
            (TERMS + "firstSeen", relation["first_seen"]),
            (TERMS + "lastSeen", relation["last_seen"]),
            *((PROV + "wasDerivedFrom", self._iri("fact", f["id"])) for f in relation["evidence"]),
        )

    def fact(self, fact: Row) -> Node:
        subject, predicate, target = self._triple(fact)
        return _node(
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

    def sentence(self, article_id: str, text: str) -> Node:
        return _node(
            self._sentence_iri(article_id, text),
            (TYPE, NamedNode(SCHEMA + "Quotation")),
            (PROV + "value", text),
            (PROV + "wasQuotedFrom", self._iri("article", article_id)),
        )

    def article(self, article: Row) -> Node:
        url, original = article["url"], article["duplicate_of"]
        on_the_web = url and re.match(r"https?://", url, re.IGNORECASE)
        return _node(
            self._iri("article", article["id"]),
            (TYPE, NamedNode(SCHEMA + "NewsArticle")),
            (SCHEMA + "identifier", article["id"]),
            (SCHEMA + "headline", article["title"]),
            (SCHEMA + "url", _foreign_iri(url) if on_the_web else url),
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


def _known_texts(
    entities: pl.DataFrame, knowledge: KnowledgeBaseIndex | None
) -> dict[str, list[Text]]:
    """Each linked entity's labels, aliases and descriptions in every language."""
    if knowledge is None:
        return {}
    address = pl.coalesce("iri", WD + pl.col("qid"))
    nodes = dict(entities.select("id", address).drop_nulls().iter_rows())
    identities = knowledge.identities(set(nodes.values()))
    texts = knowledge.texts(identities, all_languages=True)
    return {
        entity: [text for member in identities[node] for text in texts[member]]
        for entity, node in nodes.items()
    }


def _node(iri: NamedNode, *properties: tuple[str, Any]) -> Node:
    terms = ((name, _term(value)) for name, value in properties if value is not None)
    return Node(iri, list(dict.fromkeys(terms)))


def _term(value: Any) -> Term:
    if isinstance(value, datetime):
        return Literal(value.isoformat(), datatype=DATE_TIME)
    return value if isinstance(value, Term) else Literal(value)


@cache
def _property(relation: str, predicate: str | None) -> tuple[NamedNode, bool]:
    if relation == OPEN_RELATION and predicate:
        return NamedNode(OPEN_RELATIONS + _escaped(predicate)), False
    if relation in IN_SCHEMA:
        term, reverse = IN_SCHEMA[relation]
        return NamedNode(SCHEMA + term), reverse
    return NamedNode(TYPED_RELATIONS + _escaped(relation)), False


def _tagged(text: Text) -> Literal:
    try:
        return Literal(text.text, language=text.language)
    except ValueError:
        # Importing accepts a tag such as `en_GB`, which other RDF tools would refuse.
        return Literal(text.text)


def _foreign_iri(iri: str) -> Term:
    """An address from outside, with what an IRI cannot hold escaped; as text if that fails too."""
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


KINDS_OF_NODE = ("entity", "statement", "fact", "sentence", "article")
VOCABULARIES = {
    "schema": v.SCHEMA,
    "rdf": v.RDF,
    "rdfs": v.RDFS,
    "skos": v.SKOS,
    "owl": v.OWL,
    "prov": v.PROV,
    "xsd": v.XSD,
    "wd": v.WD,
    "newskg": v.TERMS,
    "relation": v.TYPED_RELATIONS,
    "predicate": v.OPEN_RELATIONS,
}


def _prefixes(workspace_id: str) -> dict[str, str]:
    own = v.workspace_namespace(workspace_id)
    return VOCABULARIES | {kind: f"{own}{kind}:" for kind in KINDS_OF_NODE}


def _write_triples(
    syntax: ox.RdfFormat, nodes: Iterable[Node], workspace_id: str, file: IO[bytes]
) -> None:
    named = cache(ox.NamedNode)
    triples = (
        ox.Triple(node.iri, named(name), value) for node in nodes for name, value in node.properties
    )
    ox.serialize(triples, file, syntax, prefixes=_prefixes(workspace_id))


def _write_json_ld(nodes: Iterable[Node], workspace_id: str, file: IO[bytes]) -> None:
    """Compacted, for people and plain JSON tools too. The context is inline: nothing to fetch."""
    prefixes = _prefixes(workspace_id)
    names = {namespace: prefix for prefix, namespace in prefixes.items()}

    def short(iri: str) -> str:
        cut = max(map(iri.rfind, "/#:")) + 1
        return f"{names[iri[:cut]]}:{iri[cut:]}" if iri[:cut] in names else iri

    def written(value: Term) -> Any:
        if isinstance(value, ox.NamedNode):
            return {"@id": short(value.value)}
        if value.language:
            return {"@value": value.value, "@language": value.language}
        if value.datatype.value == v.XSD + "string":
            return value.value
        return {"@value": value.value, "@type": short(value.datatype.value)}

    file.write(f'{{"@context": {json.dumps(prefixes, indent=1)},\n"@graph": ['.encode())
    for number, node in enumerate(nodes):
        values = defaultdict(list)
        for name, value in node.properties:
            if name == TYPE:
                values["@type"].append(short(value.value))
            else:
                values[short(name)].append(written(value))
        plain = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        line = json.dumps({"@id": short(node.iri.value), **plain}, ensure_ascii=False)
        file.write(f"{',' if number else ''}\n{line}".encode())
    file.write(b"\n]}\n")


RDF_WRITERS: dict[str, Callable[[Iterable[Node], str, IO[bytes]], None]] = {
    ".ttl": partial(_write_triples, ox.RdfFormat.TURTLE),
    ".nt": partial(_write_triples, ox.RdfFormat.N_TRIPLES),
    ".jsonld": _write_json_ld,
}
