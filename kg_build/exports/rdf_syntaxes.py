"""Writing RDF nodes as Turtle, N-Triples or JSON-LD, one node at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import IO, Any

import pyoxigraph as ox

from kg_build.exports.rdf_nodes import TYPE, Node, Term
from kg_build.knowledge import vocabulary as v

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
