"""Writing RDF resources as Turtle, N-Triples or JSON-LD, one resource at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache, partial
from typing import IO, Any, NamedTuple

import pyoxigraph as ox
from pyoxigraph import Literal, NamedNode

from kg_build.knowledge.vocabulary import (
    OPEN_RELATIONS,
    ORG,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SKOS,
    TERMS,
    TYPED_RELATIONS,
    WD,
    XSD,
    workspace_namespace,
)

TYPE = RDF + "type"
DATE_TIME = NamedNode(XSD + "dateTime")
RESOURCE_KINDS = (
    "entity",
    "statement",
    "fact",
    "sentence",
    "article",
    "office",
    "event",
    "report",
    "quote",
    "story",
)
VOCABULARIES = {
    "schema": SCHEMA,
    "rdf": RDF,
    "rdfs": RDFS,
    "skos": SKOS,
    "owl": OWL,
    "prov": PROV,
    "org": ORG,
    "xsd": XSD,
    "wd": WD,
    "newskg": TERMS,
    "relation": TYPED_RELATIONS,
    "predicate": OPEN_RELATIONS,
}

Term = NamedNode | Literal


class Resource(NamedTuple):
    """An RDF subject with the values of its properties."""

    iri: NamedNode
    properties: list[tuple[str, Term]]


def resource(iri: NamedNode, *properties: tuple[str, Any]) -> Resource:
    """A resource with the properties whose value is not None."""
    terms = ((name, _term(value)) for name, value in properties if value is not None)
    return Resource(iri, list(dict.fromkeys(terms)))


def _term(value: Any) -> Term:
    if isinstance(value, datetime):
        return Literal(value.isoformat(), datatype=DATE_TIME)
    return value if isinstance(value, Term) else Literal(value)


def _prefixes(workspace_id: str) -> dict[str, str]:
    own = workspace_namespace(workspace_id)
    return VOCABULARIES | {kind: f"{own}{kind}:" for kind in RESOURCE_KINDS}


def _write_triples(
    syntax: ox.RdfFormat, resources: Iterable[Resource], workspace_id: str, file: IO[bytes]
) -> None:
    named = cache(NamedNode)
    triples = (
        ox.Triple(each.iri, named(name), value)
        for each in resources
        for name, value in each.properties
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
    for number, each in enumerate(resources):
        values = defaultdict(list)
        for name, value in each.properties:
            if name == TYPE:
                values["@type"].append(short(value.value))
            else:
                values[short(name)].append(written(value))
        plain = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        line = json.dumps({"@id": short(each.iri.value), **plain}, ensure_ascii=False)
        file.write(f"{',' if number else ''}\n{line}".encode())
    file.write(b"\n]}\n")


RDF_WRITERS: dict[str, Callable[[Iterable[Resource], str, IO[bytes]], None]] = {
    ".ttl": partial(_write_triples, ox.RdfFormat.TURTLE),
    ".nt": partial(_write_triples, ox.RdfFormat.N_TRIPLES),
    ".jsonld": _write_json_ld,
}
