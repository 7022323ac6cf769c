"""Relations that follow from others, by symmetric, inverse and transitive rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import polars as pl

from kg_build.rules import Rules
from newsdata.graph_schema import RELATIONS

SYMMETRIC = ("SPOUSE_OF",)
# One way only: to own something does not make it a subsidiary.
INVERSES = (("SUBSIDIARY_OF", "OWNS"),)
# Transitive relations in which each thing has one direct parent.
HIERARCHIES = ("LOCATED_IN", "SUBSIDIARY_OF")

LONGEST_CHAIN = 5
MOST_FROM_ONE_ENTITY = 50
LEAST_CONFIDENCE = 0.3


class Edge(NamedTuple):
    subject_id: str
    relation: str
    object_id: str
    confidence: float
    support: int
    first_seen: datetime | None
    last_seen: datetime | None
    former: bool


Onward = dict[str, list[Edge]]


def infer(relations: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """The RELATIONS that follow from the given ones and are not among them."""
    own = rules.relations.items()
    backwards = {*INVERSES, *((name, name) for name in SYMMETRIC)}
    backwards |= {(name, name) for name, rule in own if rule.symmetric}
    for name, rule in own:
        if rule.inverse:
            backwards |= {(name, rule.inverse), (rule.inverse, name)}
    transitive = {*HIERARCHIES, *(name for name, rule in own if rule.transitive)}

    involved = transitive.union(*backwards)
    premises = relations.filter(
        pl.col("relation").is_in(sorted(involved)), pl.col("origin") != "inferred"
    ).with_columns(pl.col("former").fill_null(False), pl.col("support").fill_null(0))
    stated = [Edge(*row) for row in premises.select(Edge._fields).iter_rows()]

    edges = _with_new(stated, _turned(stated, backwards))
    chains = [
        chain
        for name in sorted(transitive)
        for chain in _chains([edge for edge in edges if edge.relation == name], name in HIERARCHIES)
    ]
    edges = _with_new(edges, [*chains, *_turned(chains, backwards)])
    schema = {name: RELATIONS[name] for name in Edge._fields}
    return (
        pl.DataFrame(edges[len(stated) :], schema=schema, orient="row")
        .with_columns(predicate=pl.lit(None, pl.String), origin=pl.lit("inferred"))
        .match_to_schema(RELATIONS, missing_columns="insert")
        .sort("subject_id", "relation", "object_id")
    )


def _strength(edge: Edge) -> tuple[object, ...]:
    """Sorts the best evidence first, whatever the order of rows."""
    seen = str(edge.first_seen), str(edge.last_seen)
    return edge.former, -edge.confidence, -edge.support, edge[:3], seen


def _with_new(edges: list[Edge], candidates: Iterable[Edge]) -> list[Edge]:
    known = {edge[:3] for edge in edges}
    grown = list(edges)
    for edge in sorted(candidates, key=_strength):
        if edge[:3] not in known and edge.subject_id != edge.object_id:
            known.add(edge[:3])
            grown.append(edge)
    return grown


def _turned(edges: list[Edge], backwards: set[tuple[str, str]]) -> Iterator[Edge]:
    names = defaultdict(list)
    for name, inverse in backwards:
        names[name].append(inverse)
    for edge in edges:
        for name in names[edge.relation]:
            yield edge._replace(subject_id=edge.object_id, relation=name, object_id=edge.subject_id)


def _chains(edges: list[Edge], hierarchy: bool) -> Iterator[Edge]:
    """One edge for each chain. Two links that have ended may never have held at the same time."""
    links: Onward = defaultdict(list)
    for edge in sorted(edges, key=_strength):
        if not edge.former:
            links[edge.subject_id].append(edge)
    links = onward = dict(links)
    if hierarchy:
        above = {
            start: {edge.object_id for edge in _reach(first, links)}
            for start, first in links.items()
        }
        # Links that form a circle contradict each other, and nothing says which one is wrong.
        links = {
            start: [edge for edge in first if start not in above.get(edge.object_id, ())]
            for start, first in links.items()
        }
        onward = {start: _undisputed(first, above) for start, first in links.items()}
    for first in links.values():
        yield from (e for e in _reach(first, onward) if e.confidence >= LEAST_CONFIDENCE)


def _undisputed(parents: list[Edge], above: dict[str, set[str]]) -> list[Edge]:
    """The links to one line of parents. Rival lines mean an error, or two things of one name."""

    def agree(a: Edge, b: Edge) -> bool:
        one, other = a.object_id, b.object_id
        return one == other or one in above.get(other, ()) or other in above.get(one, ())

    def weight(edge: Edge) -> tuple[bool, int]:
        # An imported statement has a confidence of 1, and no articles behind it.
        return edge.confidence == 1, edge.support

    if len(parents) > MOST_FROM_ONE_ENTITY:
        return []
    return [a for a in parents if all(agree(a, b) or weight(a) > weight(b) for b in parents)]


def _reach(first: list[Edge], onward: Onward) -> list[Edge]:
    """What some links lead to, nearest first, each by its most confident shortest chain."""
    reached = {edge.object_id: edge for edge in first}
    limit = len(reached) + MOST_FROM_ONE_ENTITY
    level = first
    for _ in range(LONGEST_CHAIN - 1):
        if len(reached) == limit:
            break
        longer = [
            _joined(chain, link)
            for chain in level
            for link in onward.get(chain.object_id, [])[:MOST_FROM_ONE_ENTITY]
            if link.object_id not in reached
        ]
        level = []
        for chain in sorted(longer, key=_strength):
            if chain.object_id not in reached and len(reached) < limit:
                reached[chain.object_id] = chain
                level.append(chain)
    return list(reached.values())


def _joined(chain: Edge, link: Edge) -> Edge:
    """A chain is known from when its last link was, and is as well supported as its weakest."""
    return chain._replace(
        object_id=link.object_id,
        confidence=round(chain.confidence * link.confidence, 4),
        support=min(chain.support, link.support),
        first_seen=max(filter(None, (chain.first_seen, link.first_seen)), default=None),
        last_seen=max(filter(None, (chain.last_seen, link.last_seen)), default=None),
    )
