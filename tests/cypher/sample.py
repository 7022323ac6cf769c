"""A small fictional graph whose answers can be worked out by hand."""

from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from kg_build.tables import GraphTables
from newsdata import graph_schema

# A query with one of these labels finds nothing in `sample_graph`, and needs `news_graph`.
NEWS_LABELS = r":(NewsEvent|Quote|Office|Story)\b"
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


def news_graph() -> GraphTables:
    """The sample with offices, events, quotes and a story, and the user's own PART_OF and HOLDS."""
    graph = sample_graph()

    def more(table: pl.DataFrame, *rows: dict) -> pl.DataFrame:
        return pl.concat([table, frame(table.schema, list(rows))])

    def with_post(table: pl.DataFrame) -> pl.DataFrame:
        leads = pl.when(pl.col("relation") == "LEADS")
        return table.with_columns(
            role=leads.then(pl.lit("chief")), since=leads.then(pl.lit("2020-01-01"))
        )

    stated = {"article_id": "a3", "confidence": 0.9, "former": False, "relation": "HOLDS"}
    treasurer = {"id": "f7", "subject_id": "tom", "object_id": "o2", "office": "treasurer"}
    stake = {"subject_id": "holdings", "relation": "HOLDS", "object_id": "norvik", "share": 12.5}
    unit = {"subject_id": "halden", "relation": "PART_OF", "object_id": "holdings"}
    edge = {"confidence": 0.9, "support": 1, "former": False, "origin": "extracted"}
    takeover = {"kind": "acquisition", "actor_id": "norvik", "target_id": "halden"}
    closed = {"status": "happened", "date": "2024-03-02", "amount": 10_300_000_000.5}
    charge = {"kind": "charge", "status": "happened", "target_id": "tom", "detail": "fraud"}
    bid = {"status": "planned", "amount": 4e7, "currency": "USD"}
    reports = [
        {"id": id, "article_id": article, "event_id": event, "field": "body", "confidence": sure}
        | what
        | {"sentence": sentence}
        for id, article, event, sure, what, sentence in [
            ("r1", "007", "n1", 0.9, takeover | bid, "Norvik bid $40m for Halden."),
            ("r2", "7", "n1", 0.9, takeover | bid, "Norvik had bid $40m for Halden."),
            ("r3", "7", "n1", 0.8, takeover | {"status": "happened"}, "Norvik bought Halden."),
            ("r4", "a3", "n2", 0.9, charge, "Police questioned Tom Quill about the accounts."),
        ]
    ]
    quote = {"id": "q1", "article_id": "7", "text": "Halden will thrive in Oslo", "direct": True}
    return replace(
        graph,
        articles=graph.articles.with_columns(pl.col("story").replace("007", "s1")),
        facts=more(
            with_post(graph.facts),
            stated | treasurer | {"role": "Treasurer", "sentence": "Treasurer Tom Quill spoke."},
            stated | stake | {"id": "f8", "sentence": "Norvik Holdings holds 12.5% of Norvik."},
        ),
        relations=more(with_post(graph.relations), stake | edge, unit | edge),
        offices=more(
            graph.offices,
            {"id": "o1", "name": "chief executive", "entity_id": "norvik"},
            {"id": "o2", "name": "treasurer"},
        ),
        holdings=more(
            graph.holdings,
            {"person_id": "ada", "office_id": "o1", "former": False, "fact": "f2"}
            | {"since": "2020-01-01"},
            {"person_id": "tom", "office_id": "o2", "former": True, "fact": "f7"},
        ),
        events=more(
            graph.events,
            takeover | closed | {"id": "n1", "currency": "USD", "support": 2, "place_id": "oslo"},
            charge | {"id": "n2", "support": 1},
        ),
        reports=more(graph.reports, *reports),
        quotes=more(graph.quotes, quote | {"speaker_id": "ada", "about": ["halden", "oslo"]}),
        stories=more(
            graph.stories,
            {"id": "s1", "title": "Norvik buys Halden", "first_seen": day(1), "last_seen": day(21)},
        ),
    )
