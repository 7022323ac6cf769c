"""Graph enrichment: turns the knowledge bases' statements about linked entities into relations.

The other end of a statement is the entity's neighbour. A neighbour that the news does not mention
becomes a new entity, within the limits below.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import product
from typing import Any, NamedTuple

import polars as pl

from kg_build.knowledge.entity_types import is_entity, type_of
from kg_build.knowledge.index import KnowledgeBaseIndex, Subject, distinct_rows, is_one_of
from kg_build.knowledge.properties import (
    BY_SUBJECT_TYPE,
    TYPED_PROPERTIES,
    is_statement,
    map_property,
)
from kg_build.knowledge.vocabulary import RDF, TERMS, WD, WDT, TripleRole, canonical_iri
from newsdata.graph_schema import ENTITIES, RELATION_KEY, RELATIONS

# If one property gives an entity more neighbours than this, only those in the news are kept.
# Any other choice from, say, a country's thousands of towns would be arbitrary.
MAX_NEIGHBOURS = 50
# The same limit for Wikidata's (typed, open) relations, by the entity's place in the triple. It is
# lower for an object: "this film is set in Paris" says much about the film and little about Paris.
MAX_WIKIDATA_NEIGHBOURS = {"subject": (MAX_NEIGHBOURS, 5), "object": (10, 0)}
COUNTRY = WDT + "P17"
DATES = ("since", "until")


class _Statement(NamedTuple):
    subject: str
    predicate: str
    object: str
    former: bool
    since: str | None
    until: str | None
    confidence: float


def statements_about(
    entities: pl.DataFrame, knowledge: KnowledgeBaseIndex
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The new entities and the imported relations that the bases add to the graph."""
    ids = _entity_ids(entities, knowledge)
    statements = _statements(ids.keys(), knowledge)
    neighbours = {end for found in statements for end in (found.subject, found.object)} - ids.keys()
    subjects = knowledge.subjects(neighbours)
    usable = {subject for subject in subjects.values() if is_entity(subject)}
    new_rows = {subject: _entity(subject) for subject in usable}
    ids |= {node: [row["id"]] for subject, row in new_rows.items() for node in subject.iris}

    types = dict(entities.select("id", "type").iter_rows())
    types |= {row["id"]: row["type"] for row in new_rows.values()}
    relations = _relations(statements, ids, types, knowledge)
    ends = pl.concat([relations["subject_id"], relations["object_id"]]).implode()
    added = pl.DataFrame(list(new_rows.values()), schema=ENTITIES).filter(pl.col("id").is_in(ends))
    return added.sort("id"), relations


def _entity_ids(entities: pl.DataFrame, knowledge: KnowledgeBaseIndex) -> dict[str, list[str]]:
    """For each node of the bases, the ids of the entities that are linked to it."""
    pairs = [
        (node, entity)
        for entity, iri, qid in entities.select("id", "iri", "qid").iter_rows()
        for node in (iri, qid and WD + qid)
        if node
    ]
    identities = knowledge.same_as({node for node, _ in pairs})
    ids = defaultdict(set)
    for node, entity in pairs:
        for member in identities[node]:
            ids[member].add(entity)
    return {node: sorted(found) for node, found in ids.items()}


def _statements(nodes: Collection[str], knowledge: KnowledgeBaseIndex) -> list[_Statement]:
    """The statements that have one of the nodes as subject or object, within the limits."""
    reified = _exported_relations(nodes, knowledge)
    found = []
    for near, far in ("subject", "object"), ("object", "subject"):
        links = _as_of_today(knowledge.triples([TripleRole.LINK], near, nodes))
        links = links.select(*_Statement._fields[:-1], confidence=pl.lit(1.0))
        # A newskg export has a relation both as a plain triple and as a reified statement. Use the
        # reified one, because it has the confidence.
        links = links.join(reified.lazy(), on=_Statement._fields[:3], how="anti")
        asserted = reified.filter(pl.col("origin") != "inferred", is_one_of(near, nodes))
        links = pl.concat([links, asserted.lazy().select(_Statement._fields)])

        degrees = links.group_by(near, "predicate").agg(size=pl.col(far).n_unique())
        degrees = degrees.filter(pl.col("size") <= _max_neighbours(near))
        within_limit = links.join(degrees, on=(near, "predicate"), how="semi")
        found += [distinct_rows(within_limit), distinct_rows(links.filter(is_one_of(far, nodes)))]
    return [
        _Statement(subject, canonical_iri(predicate), *rest)
        for subject, predicate, *rest in pl.concat(found).unique().iter_rows()
        if is_statement(canonical_iri(predicate))
    ]


def _as_of_today(links: pl.LazyFrame) -> pl.LazyFrame:
    """Drop the statements that have not begun, and mark those that have ended as `former`.

    An `until` of `2004` has ended only when all of that year is over.
    """
    today = pl.lit(datetime.now(UTC).date().isoformat())
    since, until = pl.col("since"), pl.col("until")
    ended = (until < today.str.head(until.str.len_chars())).fill_null(False)
    return links.filter(since.is_null() | (since <= today)).with_columns(pl.col("former") | ended)


def _max_neighbours(near: str) -> pl.Expr:
    predicate, (typed, other) = pl.col("predicate"), MAX_WIKIDATA_NEIGHBOURS[near]
    is_typed = predicate.is_in([*TYPED_PROPERTIES, *BY_SUBJECT_TYPE])
    in_wikidata = pl.when(is_typed).then(typed).otherwise(other)
    return pl.when(predicate.str.starts_with(WDT)).then(in_wikidata).otherwise(MAX_NEIGHBOURS)


def _exported_relations(nodes: Collection[str], knowledge: KnowledgeBaseIndex) -> pl.DataFrame:
    """The relations of these nodes that a newskg export describes, as reified statements."""
    predicate = pl.col("predicate")
    ends = knowledge.triples([TripleRole.LINK], "object", nodes)
    ends = ends.filter(predicate.is_in([RDF + "subject", RDF + "object"]))
    reified = set(distinct_rows(ends.select("subject"))["subject"])
    columns = {
        **{name: RDF + name for name in ("subject", "predicate", "object")},
        **{name: TERMS + name for name in ("former", *DATES, "confidence", "origin")},
    }
    return distinct_rows(
        knowledge.triples([TripleRole.LINK, TripleRole.VALUE], "subject", reified)
        .group_by(record="subject")
        .agg(pl.col("object").filter(predicate == iri).max().alias(n) for n, iri in columns.items())
        .drop("record")
        .with_columns(
            pl.col("former").is_in(["true", "1"]).fill_null(False),
            pl.col("confidence").cast(pl.Float64, strict=False).fill_nan(None).fill_null(1.0),
        )
        .drop_nulls(pl.selectors.exclude(DATES))
    )


def _entity(subject: Subject) -> dict[str, Any]:
    """The row of an entity that the news does not mention. Every workspace gives it the same id."""
    return {
        "id": f"kb-{subject.qid or hashlib.sha256(subject.iri.encode()).hexdigest()[:16]}",
        "name": subject.label,
        "type": type_of(subject) or "Concept",
        "aliases": subject.aliases,
        "qid": subject.qid,
        "iri": subject.iri,
        "description": subject.description,
    }


def _relations(
    statements: list[_Statement],
    ids: dict[str, list[str]],
    types: dict[str, str],
    knowledge: KnowledgeBaseIndex,
) -> pl.DataFrame:
    # Wikidata's statements use the predicate `wdt:P1`, but the property's label is on `wd:P1`.
    labels = knowledge.labels({found.predicate.replace(WDT, WD) for found in statements})
    # A river that runs through three countries is not LOCATED_IN any of them. Otherwise inference
    # would put every town on the river in all three.
    countries = Counter(s.subject for s in statements if s.predicate == COUNTRY and not s.former)
    rows = []
    for found in statements:
        label = labels.get(found.predicate.replace(WDT, WD))
        in_several = found.predicate == COUNTRY and countries[found.subject] > 1
        for one, other in product(ids.get(found.subject, ()), ids.get(found.object, ())):
            if one != other:
                mapping = map_property(found.predicate, label, None if in_several else types[one])
                subject, target = (other, one) if mapping.reverse else (one, other)
                rows.append((subject, mapping.relation, mapping.predicate, target, *found[3:]))
    schema = {name: RELATIONS[name] for name in (*RELATION_KEY, "former", *DATES, "confidence")}
    return (
        pl.DataFrame(rows, schema=schema, orient="row")
        # A relation may hold in several periods. Keep the dates of the current one, or of the last.
        .sort(~pl.col("former"), "until", "since")
        .group_by(RELATION_KEY)
        .agg(pl.col("former").all(), pl.col(DATES).last(), pl.col("confidence").max().clip(0, 1))
        .with_columns(support=0, first_seen=None, last_seen=None, origin=pl.lit("imported"))
        .with_columns(role=None, share=None)
        .select(RELATIONS.names())
        .cast(RELATIONS)
        .sort(RELATION_KEY)
    )
