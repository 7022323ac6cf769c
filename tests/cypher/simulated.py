"""A simulated graph with many ties in every order. Its tables agree with each other."""

import random
from collections import Counter
from itertools import combinations

from kg_build.tables import GraphTables
from newsdata import graph_schema as schema
from tests.cypher.sample import day, frame

ENTITIES = [f"e{number}" for number in range(9)]


def simulated_graph(numbers: range) -> GraphTables:
    """The graph of these articles. What an article says depends only on its number."""
    articles, mentions, facts, quotes, reports, pairs = [], [], [], [], [], Counter()
    for number in numbers:
        pick, id = random.Random(number), f"a{number}"
        published = pick.choice([None, day(1), day(2), day(3)])
        articles.append(
            {"id": id, "title": f"Title {number}", "published_at": published}
            | {"dated_at": published or day(2), "category": f"section {number // 12}"}
            | {"story": f"s{number % 3}"}
        )
        named = sorted({*pick.choices(ENTITIES, range(9, 0, -1), k=4), f"only{number}"})
        said = {"article_id": id, "field": "body", "sentence": "Said " + "so " * pick.randrange(3)}
        for entity in named:
            weight = {"count": pick.randint(1, 3), "salience": pick.choice([0.25, 0.5])}
            mentions.append({"article_id": id, "entity_id": entity, "names": [entity], **weight})
        pairs.update(pair for pair in combinations(named, 2) if pick.random() < 0.7)
        for place in range(3):
            own = said | {"id": f"{id}.{place}", "confidence": pick.choice([0.6, 0.9])}
            relation = pick.choice(["LEADS", "OWNS", "RELATED_TO"])
            ends = {"subject_id": pick.choice(named), "object_id": pick.choice(named)}
            facts.append(own | ends | {"relation": relation, "former": pick.random() < 0.3})
            speech = {"text": "So.", "start": pick.randrange(2), "about": pick.sample(named, 2)}
            quotes.append(own | speech | {"speaker_id": pick.choice(named), "direct": True})
            status = pick.choice(["planned", "happened"])
            reports.append(own | {"event_id": f"n{pick.randrange(30)}", "status": status})

    events, stories = [], [numbers.start % 3, (numbers.start + 1) % 3]
    for id in sorted({report["event_id"] for report in reports}):
        pick, own = random.Random(id), [one for one in reports if one["event_id"] == id]
        parties = {f"{role}_id": pick.choice(ENTITIES[:3]) for role in ("actor", "target", "place")}
        date = pick.choice([None, "2024", "2024-03", "2024-03-02"])
        latest = {"status": own[-1]["status"], "support": len(own)}
        events.append({"id": id, "kind": "lawsuit", "date": date, **parties, **latest})
    key = "subject_id", "relation", "object_id"
    relations = [
        dict(zip(key, ends, strict=True), support=support, confidence=0.9, former=support == 2)
        for ends, support in Counter(tuple(fact[name] for name in key) for fact in facts).items()
    ]
    ids = sorted({*ENTITIES, *(mention["entity_id"] for mention in mentions)})
    return GraphTables(
        frame(schema.ARTICLES, articles),
        frame(schema.ENTITIES, [{"id": id, "name": id.upper(), "type": "Person"} for id in ids]),
        frame(schema.MENTION_EDGES, mentions),
        frame(schema.FACTS, facts),
        frame(schema.RELATIONS, relations),
        frame(
            schema.CO_OCCURRENCES,
            [{"source_id": a, "target_id": b, "count": count} for (a, b), count in pairs.items()],
        ),
        events=frame(schema.EVENTS, events),
        reports=frame(schema.REPORTS, reports),
        quotes=frame(schema.QUOTES, quotes),
        stories=frame(schema.STORIES, [{"id": f"s{n}", "title": "A story"} for n in stories]),
    )
