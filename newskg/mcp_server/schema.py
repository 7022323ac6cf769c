"""The graph's schema, as an assistant needs it to write Cypher."""

from typing import Any

from newsdata.graph_schema import ENTITIES, NODE_TYPES, RELATIONS, STRUCTURAL_EDGES
from newsdata.ontology import (
    ENTITY_TYPES,
    EVENT_KINDS,
    EVENT_STATUSES,
    OPEN_RELATION,
    RELATION_TYPES,
)

NOTES = (
    "An entity has the label Entity, and its type as a second label.",
    "A Fact is one sentence's evidence. A relation's `fact` is the id of its best Fact.",
    "Facts and relations are standing ties. What happened is a NewsEvent. The label Event is for "
    "named things, such as a festival.",
    "A NewsEvent has the status of its latest report. Always return `status` with it.",
    "`former` is true for a tie that has ended.",
    "`date`, `since` and `until` are ISO text, such as 2004 or 2004-12-15. `published_at`, "
    "`dated_at`, `first_seen` and `last_seen` are datetimes. A property without a value is absent.",
    "CO_OCCURS only says that a sentence names both entities. Match it without a direction.",
    f"{OPEN_RELATION} has a verb as its `predicate`. The workspace's rules may add relation types.",
)
EXAMPLE = (
    "MATCH (a:Article)-[r:REPORTS]->(e:NewsEvent {kind: 'lawsuit'})-[:TARGET]->(t:Entity) "
    "RETURN t.name, e.status, r.sentence, a.id, a.title LIMIT 10"
)


def describe_schema() -> dict[str, Any]:
    nodes = {label: kind.properties for label, kind in NODE_TYPES.items()}
    ends = "subject_id", "relation", "object_id"
    return {
        "nodes": {"Entity": [*ENTITIES, "articles"], "Category": ["name"], **nodes},
        "entity_types": ENTITY_TYPES,
        "edges": [
            f"(:{edge.source[0]})-[:{edge.name}{_braced(edge.properties)}]->(:{edge.target[0]})"
            for edge in STRUCTURAL_EDGES
        ],
        "relations_between_entities": {
            name: f"subject {kind.phrase} object" for name, kind in RELATION_TYPES.items()
        }
        | {OPEN_RELATION: "subject `predicate` object"},
        "relation_properties": [*(name for name in RELATIONS if name not in ends), "fact"],
        "event_kinds": EVENT_KINDS,
        "event_statuses": EVENT_STATUSES,
        "notes": NOTES,
        "example": EXAMPLE,
    }


def _braced(properties: tuple[str, ...]) -> str:
    return f" {{{', '.join(properties)}}}" if properties else ""
