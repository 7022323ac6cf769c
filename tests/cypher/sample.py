"""A small fictional graph whose answers can be worked out by hand."""

from datetime import UTC, datetime

import polars as pl

from kg_build.tables import GraphTables
from newsdata import graph_schema

ODD_NAMES = ["C++", "AC/DC", "O'Brien", "Zoë", "x'}) DETACH DELETE n //", "2020-01-01", "P1D"]


def day(number: int) -> datetime:
    return datetime(2024, 3, number, 12, 0, 0, 250, tzinfo=UTC)


def frame(schema: pl.Schema, rows: list[dict]) -> pl.DataFrame:
    return pl.DataFrame([{name: row.get(name) for name in schema} for row in rows], schema)


def sample_graph() -> GraphTables:
    def article(id, number, **more):
        return {"id": id, "title": f"Title {id}", "dated_at": day(number), **more}

    articles = [
        article("007", 1, published_at=day(1), category="business", story="007"),
        article("7", 2, published_at=day(2), category="business", story="007"),
        article("a3", 20, published_at=day(20), category="sport", url="https://example.org/3"),
        article("a4", 21, published_at=day(21), story="007", duplicate_of="7"),
        article("ada", 22),
    ]
    named = {
        "ada": ("Ada Quill", "Person", ["Ms. Quill", "Quill"]),
        "tom": ("Tom Quill", "Person", ["Quill"]),
        "norvik": ("Norvik", "Organization", ["Norvik Inc."]),
        "halden": ("Halden", "Organization", []),
        "oslo": ("Oslo", "Place", []),
        "norway": ("Norway", "Place", []),
        "holdings": ("Norvik Holdings", "Organization", []),
        "zoe": ("Zoe", "Person", []),
        **{f"odd{i}": (name, "Concept", []) for i, name in enumerate(ODD_NAMES)},
    }
    entities = [
        {"id": id, "name": name, "type": kind, "aliases": aliases, "qid": {"oslo": "Q585"}.get(id)}
        for id, (name, kind, aliases) in named.items()
    ]
    mentioned = {
        "007": ["ada", "norvik", "oslo"],
        "7": ["ada", "norvik", "halden"],
        "a3": ["tom", "oslo", "halden"],
        "a4": ["ada", "holdings"],
        "ada": ["tom", "odd3"],
    }
    mentions = [
        {"article_id": a, "entity_id": e, "count": 2, "salience": 0.25, "names": [named[e][0]]}
        for a, ids in mentioned.items()
        for e in ids
    ]
    fact_columns = "id", "article_id", "subject_id", "relation", "predicate", "object_id"
    facts = [
        dict(zip(fact_columns, row, strict=True), sentence=sentence, confidence=sure, former=False)
        for *row, sure, sentence in [
            ("f1", "007", "ada", "LEADS", None, "norvik", 0.7, "Ada Quill heads Norvik."),
            ("f2", "7", "ada", "LEADS", None, "norvik", 0.9, "Norvik's chief is Ada Quill."),
            ("f3", "007", "norvik", "BASED_IN", None, "oslo", 0.8, "Norvik is based in Oslo."),
            ("f4", "7", "norvik", "RELATED_TO", "sue", "halden", 0.5, "Norvik sued Halden."),
            ("f5", "7", "norvik", "RELATED_TO", "pay", "halden", 0.6, "Norvik paid Halden."),
            ("f6", "a3", "tom", "ADVISES", None, "halden", 0.8, "Tom Quill advises Halden."),
        ]
    ]
    seen = {"first_seen": day(1), "last_seen": day(2), "origin": "extracted"}
    relation_columns = "subject_id", "relation", "predicate", "object_id", "confidence", "support"
    relations = [
        dict(zip(relation_columns, row, strict=True), former=False, **more)
        for *row, more in [
            ("ada", "LEADS", None, "norvik", 0.97, 2, seen),
            ("norvik", "BASED_IN", None, "oslo", 0.8, 1, seen),
            ("norvik", "RELATED_TO", "sue", "halden", 0.5, 1, seen),
            ("norvik", "RELATED_TO", "pay", "halden", 0.6, 1, seen),
            ("tom", "ADVISES", None, "halden", 0.8, 1, seen),
            ("oslo", "LOCATED_IN", None, "norway", 1.0, 0, {"origin": "imported"}),
        ]
    ]
    pairs = [
        {
            "source_id": source,
            "target_id": target,
            "count": count,
            "article_id": article,
            "sentence": sentence,
        }
        for source, target, count, article, sentence in [
            ("ada", "norvik", 2, "007", "Ada Quill heads Norvik."),
            ("ada", "oslo", 1, "007", "Oslo woke before Ada Quill."),
            ("odd3", "tom", 1, "ada", "Zoë and Tom Quill sang."),
        ]
    ]
    return GraphTables(
        frame(graph_schema.ARTICLES, articles),
        frame(graph_schema.ENTITIES, entities),
        frame(graph_schema.MENTION_EDGES, mentions),
        frame(graph_schema.FACTS, facts),
        frame(graph_schema.RELATIONS, relations),
        frame(graph_schema.CO_OCCURRENCES, pairs),
    )
