"""The IRIs that importing and exporting agree on."""

import re
from enum import StrEnum

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
PROV = "http://www.w3.org/ns/prov#"
ORG = "http://www.w3.org/ns/org#"
FOAF = "http://xmlns.com/foaf/0.1/"
DCTERMS = "http://purl.org/dc/terms/"
DC = "http://purl.org/dc/elements/1.1/"
SCHEMA = "http://schema.org/"
WD = "http://www.wikidata.org/entity/"
WDT = "http://www.wikidata.org/prop/direct/"
SITELINKS = "http://wikiba.se/ontology#sitelinks"

NEWSKG = "urn:newskg:"
TERMS = NEWSKG + "term:"
TYPED_RELATIONS = NEWSKG + "relation:"
OPEN_RELATIONS = NEWSKG + "predicate:"
UNNAMED = NEWSKG + "unnamed:"


class Role(StrEnum):
    """What a triple does for us."""

    LABEL = "label"
    ALIAS = "alias"
    DEMONYM = "demonym"
    DESCRIPTION = "description"
    CLASS = "class"
    SAME = "same"
    LINK = "link"
    VALUE = "value"


NAME_ROLES = (Role.LABEL, Role.ALIAS, Role.DEMONYM)

# Where a subject has several labels in one language, the earlier property names it.
LABELS = (
    SKOS + "prefLabel",
    RDFS + "label",
    SCHEMA + "name",
    FOAF + "name",
    DCTERMS + "title",
    DC + "title",
)
DEMONYM = WDT + "P1549"
SHORT_NAME, OFFICIAL_NAME = WDT + "P1813", WDT + "P1448"

TEXT_ROLES = {
    **dict.fromkeys(LABELS, Role.LABEL),
    SKOS + "altLabel": Role.ALIAS,
    SKOS + "hiddenLabel": Role.ALIAS,
    SCHEMA + "alternateName": Role.ALIAS,
    SCHEMA + "legalName": Role.ALIAS,
    FOAF + "nick": Role.ALIAS,
    DCTERMS + "alternative": Role.ALIAS,
    SHORT_NAME: Role.ALIAS,
    OFFICIAL_NAME: Role.ALIAS,
    DEMONYM: Role.DEMONYM,
    SCHEMA + "description": Role.DESCRIPTION,
    SCHEMA + "disambiguatingDescription": Role.DESCRIPTION,
    SKOS + "definition": Role.DESCRIPTION,
    RDFS + "comment": Role.DESCRIPTION,
    DCTERMS + "description": Role.DESCRIPTION,
    DC + "description": Role.DESCRIPTION,
}
RESOURCE_ROLES = {
    RDF + "type": Role.CLASS,
    WDT + "P31": Role.CLASS,
    OWL + "sameAs": Role.SAME,
    SKOS + "exactMatch": Role.SAME,
}

# The schema.org class of each entity type, where there is one.
SCHEMA_CLASSES = {
    "Person": "Person",
    "Organization": "Organization",
    "Place": "Place",
    "Event": "Event",
    "Work": "CreativeWork",
    "Product": "Product",
}

_WIKIDATA_ITEM = re.compile(r"https?://(?:www\.|m\.)?wikidata\.org/(?:entity|wiki)/(Q\d+)/?")


def qid_of(iri: str) -> str | None:
    """The Wikidata id in an item's IRI, or in the address of its page."""
    found = _WIKIDATA_ITEM.fullmatch(iri)
    return found[1] if found else None


def standard(iri: str) -> str:
    """schema.org is published under both http and https, as one vocabulary."""
    return iri.replace("https://schema.org/", SCHEMA, 1)


def local_words(iri: str) -> str:
    """The end of an IRI as words: `ex:sitsOnBoardOf` gives `sits on board of`."""
    local = re.split(r"[/#:]", iri.rstrip("/#"))[-1]
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_-]+|%20", " ", local)
    return spaced.strip().lower()


def workspace_namespace(workspace_id: str) -> str:
    """Where the entities, articles and facts that a workspace exports have their IRIs."""
    return f"{NEWSKG}workspace:{workspace_id}:"
