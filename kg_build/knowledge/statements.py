"""What the knowledge bases state about the entities in the news."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from kg_build.knowledge.entity_types import is_thing, type_of
from kg_build.knowledge.index import KnowledgeBaseIndex, Subject, among, collect
from kg_build.knowledge.properties import BY_SUBJECT_TYPE, TYPED, is_statement, meaning
from kg_build.knowledge.vocabulary import RDF, TERMS, WD, WDT, Role, standard
from newsdata.graph_schema import ENTITIES, RELATIONS

# A property that ties an entity to more things than this brings in none that the news does not
# mention: a few of a country's thousands of towns would be an arbitrary few.
MOST_FAR_ENDS = 50
# Wikidata's, by the end at which the entity stands: for a typed relation, and for another. That a
# film is set in a city, or that a person has a trade, is not a fact about the city or the trade.
MOST_IN_WIKIDATA = {"subject": (MOST_FAR_ENDS, 5), "object": (10, 0)}
COUNTRY = WDT + "P17"
DATES = ("since", "until")


class Statement(NamedTuple):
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
    """The entities that the bases add to the graph, and the imported relations."""
    ids = _entity_ids(entities, knowledge)
    statements = _statements(ids.keys(), knowledge)
    far_ends = {end for found in statements for end in (found.subject, found.object)} - ids.keys()
    subjects = knowledge.subjects(far_ends)
    things = {subject for subject in subjects.values() if is_thing(subject)}
    further = {subject: _entity(subject) for subject in things}
    ids |= {node: [row["id"]] for subject, row in further.items() for node in subject.members}

    types = dict(entities.select("id", "type").iter_rows())
    types |= {row["id"]: row["type"] for row in further.values()}
    relations = _relations(statements, ids, types, knowledge)
    ends = pl.concat([relations["subject_id"], relations["object_id"]]).implode()
    added = pl.DataFrame(list(further.values()), schema=ENTITIES).filter(pl.col("id").is_in(ends))
    return added.sort("id"), relations


def _entity_ids(entities: pl.DataFrame, knowledge: KnowledgeBaseIndex) -> dict[str, list[str]]:
    """The entities that each node of the bases stands for."""
    pairs = [
        (node, entity)
        for entity, iri, qid in entities.select("id", "iri", "qid").iter_rows()
        for node in (iri, qid and WD + qid)
        if node
    ]
    identities = knowledge.identities({node for node, _ in pairs})
    ids = defaultdict(set)
    for node, entity in pairs:
        for member in identities[node]:
            ids[member].add(entity)
    return {node: sorted(found) for node, found in ids.items()}


def _statements(nodes: Collection[str], knowledge: KnowledgeBaseIndex) -> list[Statement]:
    records = _exported_relations(nodes, knowledge)
    found = []
    for near, far in ("subject", "object"), ("object", "subject"):
        links = _as_of_today(knowledge.scan([Role.LINK], near, nodes))
        links = links.select(*Statement._fields[:-1], confidence=pl.lit(1.0))
        # A record stands in for the plain triple beside it, which lacks its confidence.
        links = links.join(records.lazy(), on=Statement._fields[:3], how="anti")
        asserted = records.filter(pl.col("origin") != "inferred", among(near, nodes))
        links = pl.concat([links, asserted.lazy().select(Statement._fields)])

        fans = links.group_by(near, "predicate").agg(size=pl.col(far).n_unique())
        fans = fans.filter(pl.col("size") <= _most_far_ends(near))
        small = links.join(fans, on=(near, "predicate"), how="semi")
        found += [collect(small), collect(links.filter(among(far, nodes)))]
    return [
        Statement(subject, standard(predicate), *rest)
        for subject, predicate, *rest in pl.concat(found).unique().iter_rows()
        if is_statement(standard(predicate))
    ]


def _as_of_today(links: pl.LazyFrame) -> pl.LazyFrame:
    """Without those that have not begun. One has ended once all of its `until` is over."""
    today = pl.lit(datetime.now(UTC).date().isoformat())
    since, until = pl.col("since"), pl.col("until")
    ended = (until < today.str.head(until.str.len_chars())).fill_null(False)
    return links.filter(since.is_null() | (since <= today)).with_columns(pl.col("former") | ended)


def _most_far_ends(near: str) -> pl.Expr:
    predicate, (typed, other) = pl.col("predicate"), MOST_IN_WIKIDATA[near]
    in_wikidata = pl.when(predicate.is_in([*TYPED, *BY_SUBJECT_TYPE])).then(typed).otherwise(other)
    return pl.when(predicate.str.starts_with(WDT)).then(in_wikidata).otherwise(MOST_FAR_ENDS)


def _exported_relations(nodes: Collection[str], knowledge: KnowledgeBaseIndex) -> pl.DataFrame:
    """The relations of these nodes that a newskg export describes, as reified statements."""
    predicate = pl.col("predicate")
    ends = knowledge.scan([Role.LINK], "object", nodes)
    ends = ends.filter(predicate.is_in([RDF + "subject", RDF + "object"]))
    records = set(collect(ends.select("subject"))["subject"])
    columns = {
        **{name: RDF + name for name in ("subject", "predicate", "object")},
        **{name: TERMS + name for name in ("former", *DATES, "confidence", "origin")},
    }
    return collect(
        knowledge.scan([Role.LINK, Role.VALUE], "subject", records)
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
    """A thing that the news does not mention. Its id is the same in every workspace."""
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
    statements: list[Statement],
    ids: dict[str, list[str]],
    types: dict[str, str],
    knowledge: KnowledgeBaseIndex,
) -> pl.DataFrame:
    # Wikidata labels the property `wd:P1`, and states with `wdt:P1`.
    labels = knowledge.labels({found.predicate.replace(WDT, WD) for found in statements})
    # A river through three countries is in none of them, and nor is all that lies on it.
    countries = Counter(s.subject for s in statements if s.predicate == COUNTRY and not s.former)
    rows = []
    for found, one, other in _between_entities(statements, ids):
        label = labels.get(found.predicate.replace(WDT, WD))
        spread = found.predicate == COUNTRY and countries[found.subject] > 1
        means = meaning(found.predicate, label, None if spread else types[one])
        subject, target = (other, one) if means.reverse else (one, other)
        rows.append((subject, means.relation, means.predicate, target, *found[3:]))
    key = ["subject_id", "relation", "predicate", "object_id"]
    schema = {name: RELATIONS[name] for name in (*key, "former", *DATES, "confidence")}
    return (
        pl.DataFrame(rows, schema=schema, orient="row")
        # Of several periods, the dates are those of the one that still holds, or else of the last.
        .sort(~pl.col("former"), "until", "since")
        .group_by(key)
        .agg(pl.col("former").all(), pl.col(DATES).last(), pl.col("confidence").max().clip(0, 1))
        .with_columns(support=0, first_seen=None, last_seen=None, origin=pl.lit("imported"))
        .select(RELATIONS.names())
        .cast(RELATIONS)
        .sort(key)
    )


def _between_entities(
    statements: Iterable[Statement], ids: dict[str, list[str]]
) -> Iterator[tuple[Statement, str, str]]:
    for found in statements:
        for one in ids.get(found.subject, ()):
            for other in ids.get(found.object, ()):
                if one != other:
                    yield found, one, other
