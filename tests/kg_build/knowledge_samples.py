"""Small knowledge bases, mentions and graphs, all made up."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from kg_build.knowledge import (
    KnowledgeBaseIndex,
    import_kb,
    link_entities,
    open_knowledge,
    statements_about,
)
from kg_build.tables import GraphTables
from newsdata import graph_schema
from newsdata.tables import ARTICLES

EX = "http://example.org/"
PREFIXES = f"""
@prefix ex: <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix schema: <http://schema.org/> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
"""
NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
NO_TEXTS = ARTICLES.to_frame()


def turtle_file(path: Path, turtle: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PREFIXES + turtle, encoding="utf-8")
    return path


def knowledge_of(folder: Path, *turtles: str, **options) -> KnowledgeBaseIndex:
    for number, turtle in enumerate(turtles):
        import_kb(turtle_file(folder / f"base{number}.ttl", turtle), folder / "knowledge")
    return open_knowledge(folder / "knowledge", **options)


def stored_triples(folder: Path) -> set[tuple]:
    """Subject, predicate, object, language and datatype, read as any Parquet tool would."""
    rows = pl.concat(pl.read_parquet(path, glob=False) for path in folder.glob("*.parquet"))
    columns = "subject", "predicate", "object", "language", "datatype"
    return set(rows.drop_nulls("predicate").select(columns).rows())


def grouped(*groups: tuple) -> pl.DataFrame:
    """Mentions from (names, type, articles, qid). `|` separates names; the first is the group's."""
    rows = [
        (names, names.split("|")[0], kind, name, article, qid[0] if qid else None)
        for names, kind, articles, *qid in groups
        for name in names.split("|")
        for article in articles.split()
    ]
    columns = "group", "group_name", "group_type", "name", "article_id", "qid"
    mentions = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    return mentions.with_columns(
        type="group_type",
        fine_type=pl.lit(None, pl.String),
        sentence=0,
        field=pl.lit("body"),
        start=0,
        end=1,
    )


def linked(knowledge: KnowledgeBaseIndex, *groups: tuple) -> dict[str, str]:
    """The end of each linked group's IRI, by its names."""
    links = link_entities(grouped(*groups), knowledge, NO_TEXTS)
    return {row["group"]: row["iri"].rpartition("/")[2] for row in links.iter_rows(named=True)}


def table(schema: pl.Schema, *rows: dict) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=schema)


def entity(id: str, name: str, kind: str, **more) -> dict:
    return {"id": id, "name": name, "type": kind, "aliases": [], **more}


def relation(subject: str, name: str, target: str, **more) -> dict:
    ends = {"subject_id": subject, "relation": name, "object_id": target}
    return {**ends, "confidence": 0.8, "support": 1, "former": False, "origin": "extracted", **more}


def imported(knowledge: KnowledgeBaseIndex, *entities: dict) -> set[tuple]:
    """The imported relations as (subject's name, predicate or relation, object's name, former)."""
    further, relations = statements_about(table(graph_schema.ENTITIES, *entities), knowledge)
    names = {row["id"]: row["name"] for row in [*entities, *further.to_dicts()]}
    return {
        (
            names[r["subject_id"]],
            r["predicate"] or r["relation"],
            names[r["object_id"]],
            r["former"],
        )
        for r in relations.to_dicts()
    }


def sample_graph() -> GraphTables:
    stated = [
        relation("ada", "WORKS_FOR", "norvik", first_seen=NOON, last_seen=NOON),
        relation("ada", "LEADS", "halden", former=True),
        relation("ada", "FOUNDED", "halden"),
        relation("norvik", "RELATED_TO", "halden", predicate="bid for"),
    ]
    sentences = [
        "Ada Quill works for Norvik.",
        "Ada Quill is the former chief of Halden.",
        "Ada Quill founded Halden.",
        "Norvik bid for Halden.",
    ]
    facts = [
        {**row, "id": f"f{number}", "article_id": "a 1", "sentence": sentence}
        for number, (row, sentence) in enumerate(zip(stated, sentences, strict=True))
    ]
    article = {"title": "Norvik moves", "url": "https://example.org/1", "published_at": NOON}
    return GraphTables(
        articles=table(graph_schema.ARTICLES, {"id": "a 1", "category": "business", **article}),
        entities=table(
            graph_schema.ENTITIES,
            entity("ada", "Ada Quill", "Person", aliases=["Quill", "Zoë Quill"]),
            entity("norvik", "Norvik", "Organization", qid="Q901", pagerank=0.25, community=3),
            entity("halden", "Halden", "Organization"),
            entity("oslo", "Oslo", "Place"),
        ),
        mentions=table(
            graph_schema.MENTION_EDGES,
            *(
                {"article_id": "a 1", "entity_id": id, "count": 2, "salience": 0.5}
                for id in ("ada", "norvik", "halden")
            ),
        ),
        facts=table(graph_schema.FACTS, *facts),
        relations=table(
            graph_schema.RELATIONS,
            *stated,
            relation("halden", "BASED_IN", "oslo", origin="inferred"),
        ),
        co_occurrences=table(
            graph_schema.CO_OCCURRENCES, {"source_id": "ada", "target_id": "norvik", "count": 4}
        ),
    )
