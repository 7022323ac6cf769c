"""The RDF namespaces and terms that importing, entity linking and the RDF export share."""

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


class TripleRole(StrEnum):
    """What newskg uses a triple for. The import stores it with the triple."""

    LABEL = "label"
    ALIAS = "alias"
    DEMONYM = "demonym"
    DESCRIPTION = "description"
    CLASS = "class"
    SAME = "same"
    """The subject is the same thing as the object."""
    LINK = "link"
    """Any other triple whose object is an IRI or a blank node."""
    VALUE = "value"
    """Any other triple whose object is a literal."""


NAME_ROLES = (TripleRole.LABEL, TripleRole.ALIAS, TripleRole.DEMONYM)

# In order of preference, for a subject that has several labels in one language.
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

# The role of a triple by its predicate: first for literal objects, then for the others.
TEXT_ROLES = {
    **dict.fromkeys(LABELS, TripleRole.LABEL),
    SKOS + "altLabel": TripleRole.ALIAS,
    SKOS + "hiddenLabel": TripleRole.ALIAS,
    SCHEMA + "alternateName": TripleRole.ALIAS,
    SCHEMA + "legalName": TripleRole.ALIAS,
    FOAF + "nick": TripleRole.ALIAS,
    DCTERMS + "alternative": TripleRole.ALIAS,
    SHORT_NAME: TripleRole.ALIAS,
    OFFICIAL_NAME: TripleRole.ALIAS,
    DEMONYM: TripleRole.DEMONYM,
    SCHEMA + "description": TripleRole.DESCRIPTION,
    SCHEMA + "disambiguatingDescription": TripleRole.DESCRIPTION,
    SKOS + "definition": TripleRole.DESCRIPTION,
    RDFS + "comment": TripleRole.DESCRIPTION,
    DCTERMS + "description": TripleRole.DESCRIPTION,
    DC + "description": TripleRole.DESCRIPTION,
}
RESOURCE_ROLES = {
    RDF + "type": TripleRole.CLASS,
    WDT + "P31": TripleRole.CLASS,
    OWL + "sameAs": TripleRole.SAME,
    SKOS + "exactMatch": TripleRole.SAME,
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


def canonical_iri(iri: str) -> str:
    """Spell schema.org's IRIs with http. It publishes the same terms under http and https."""
    return iri.replace("https://schema.org/", SCHEMA, 1)


def local_words(iri: str) -> str:
    """The end of an IRI as words: `ex:sitsOnBoardOf` gives `sits on board of`."""
    local = re.split(r"[/#:]", iri.rstrip("/#"))[-1]
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_-]+|%20", " ", local)
    return spaced.strip().lower()


def workspace_namespace(workspace_id: str) -> str:
    """The prefix of the IRIs of the entities, articles and facts that a workspace exports."""
    return f"{NEWSKG}workspace:{workspace_id}:"
