"""Readers of the RDF formats. None of them fetches a URL or opens another file.

Oxigraph reads the Turtle family and JSON-LD: it streams, and is many times quicker than rdflib.
The other formats go to `rdflib_reader`.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import pyoxigraph as ox

from kg_build.knowledge.importing.reading import (
    MAX_NESTING,
    AddTriple,
    BadFileError,
    parse_json,
    read_whole,
    too_deep,
)
from kg_build.knowledge.vocabulary import RDF, SCHEMA

RdfReader = Callable[[IO[bytes], str, AddTriple], None]

SCHEMA_CONTEXT_URL = re.compile(
    r"https?://(?:www\.)?schema\.org(?:/|/docs/jsonldcontext\.json(?:ld)?)?", re.IGNORECASE
)
# A short replacement for schema.org's published context, which maps all terms into one namespace.
SCHEMA_CONTEXT = {
    "@vocab": SCHEMA,
    "schema": SCHEMA,
    "id": "@id",
    "type": "@type",
    **{term: {"@id": SCHEMA + term, "@type": "@id"} for term in ("sameAs", "url", "image", "logo")},
}


def read_json_ld(stream: IO[bytes], base_iri: str, add: AddTriple) -> None:
    document = _with_local_contexts(parse_json(read_whole(stream)), depth=0)
    try:
        _read_with_oxigraph(ox.RdfFormat.JSON_LD, json.dumps(document).encode(), base_iri, add)
    except BadFileError as error:
        # Drop the line number: it refers to the rewritten copy, not to the user's file.
        raise BadFileError(error.cause) from error


def _with_local_contexts(value: Any, depth: int) -> Any:
    """A copy of a JSON-LD value in which no context is a URL, so that nothing is fetched."""
    if depth > MAX_NESTING:
        raise too_deep()
    if isinstance(value, list):
        return [_with_local_contexts(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    node = {key: _with_local_contexts(item, depth + 1) for key, item in value.items()}
    if isinstance(context := node.get("@context"), list):
        node["@context"] = [_local_context(part) for part in context]
    elif "@context" in node:
        node["@context"] = _local_context(context)
    if isinstance(node.get("@import"), str):
        node = _local_context(node.pop("@import")) | node
    return node


def _local_context(context: Any) -> Any:
    if not isinstance(context, str):
        return context
    if SCHEMA_CONTEXT_URL.fullmatch(context.strip()):
        return SCHEMA_CONTEXT
    raise BadFileError(
        f"the JSON-LD context {context[:200]!r} is outside the file, and newskg fetches nothing. "
        "Put the context's content in place of its address (schema.org's is built in)"
    )


def _read_with_oxigraph(
    syntax: ox.RdfFormat, source: IO[bytes] | bytes, base_iri: str, add: AddTriple
) -> None:
    try:
        # Lenient, because real files have IRIs with spaces, which strict JSON-LD silently drops.
        for quad in ox.parse(source, syntax, base_iri=base_iri, lenient=True):
            subject, predicate, value = _node(quad.subject), quad.predicate.value, quad.object
            if isinstance(value, ox.Literal):
                add(subject, predicate, value.value, value.language, value.datatype.value)
            elif isinstance(value, ox.Triple):
                add(subject, predicate, str(value), None, RDF + "Statement")
            else:
                add(subject, predicate, _node(value))
    except SyntaxError as error:
        cause = re.sub(r"^Parser error (?:at|between) line [^:]*: ", "", error.msg)
        raise BadFileError(f"not valid {syntax.name} ({cause})", error.lineno) from error


def _node(term: Any) -> str:
    return f"_:{term.value}" if isinstance(term, ox.BlankNode) else term.value


def _read_with_rdflib(syntax: str, stream: IO[bytes], base_iri: str, add: AddTriple) -> None:
    # Imported late: rdflib is slow to import, and `newskg status` imports this module.
    from kg_build.knowledge.importing.rdflib_reader import read

    read(syntax, stream, base_iri, add)


RDF_READERS: dict[str, RdfReader] = {
    **dict.fromkeys((".nt", ".ntriples"), partial(_read_with_oxigraph, ox.RdfFormat.N_TRIPLES)),
    **dict.fromkeys((".nq", ".nquads"), partial(_read_with_oxigraph, ox.RdfFormat.N_QUADS)),
    **dict.fromkeys((".ttl", ".turtle"), partial(_read_with_oxigraph, ox.RdfFormat.TURTLE)),
    ".trig": partial(_read_with_oxigraph, ox.RdfFormat.TRIG),
    **dict.fromkeys((".jsonld", ".json-ld"), read_json_ld),
    **dict.fromkeys((".rdf", ".owl", ".xml"), partial(_read_with_rdflib, "xml")),
    ".trix": partial(_read_with_rdflib, "trix"),
    ".n3": partial(_read_with_rdflib, "n3"),
    ".hext": partial(_read_with_rdflib, "hext"),
}
