"""Rule-based inference of relations: symmetric, inverse and transitive rules."""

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
# Transitive relations in which each entity has only one direct parent.
HIERARCHIES = ("LOCATED_IN", "SUBSIDIARY_OF")

LONGEST_CHAIN = 5
MAX_FROM_ONE_ENTITY = 50
MIN_CONFIDENCE = 0.3


class _Edge(NamedTuple):
    subject_id: str
    relation: str
    object_id: str
    confidence: float
    support: int
    first_seen: datetime | None
    last_seen: datetime | None
    former: bool
    since: str | None
    until: str | None
    share: float | None


_Outgoing = dict[str, list[_Edge]]


def infer(relations: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """The RELATIONS that follow from the given ones and are not among them."""
    own = rules.relations.items()
    inverses = {*INVERSES, *((name, name) for name in SYMMETRIC)}
    inverses |= {(name, name) for name, rule in own if rule.symmetric}
    for name, rule in own:
        if rule.inverse:
            inverses |= {(name, rule.inverse), (rule.inverse, name)}
    transitive = {*HIERARCHIES, *(name for name, rule in own if rule.transitive)}

    involved = transitive.union(*inverses)
    premises = relations.filter(
        pl.col("relation").is_in(sorted(involved)), pl.col("origin") != "inferred"
    ).with_columns(pl.col("former").fill_null(False), pl.col("support").fill_null(0))
    stated = [_Edge(*row) for row in premises.select(_Edge._fields).iter_rows()]

    edges = _with_new(stated, _reversed(stated, inverses))
    chains = [
        chain
        for name in sorted(transitive)
        for chain in _chains([edge for edge in edges if edge.relation == name], name in HIERARCHIES)
    ]
    edges = _with_new(edges, [*chains, *_reversed(chains, inverses)])
    schema = {name: RELATIONS[name] for name in _Edge._fields}
    return (
        pl.DataFrame(edges[len(stated) :], schema=schema, orient="row")
        .with_columns(origin=pl.lit("inferred"))
        .match_to_schema(RELATIONS, missing_columns="insert")
        .sort("subject_id", "relation", "object_id")
    )


def _best_first(edge: _Edge) -> tuple[object, ...]:
    """A sort key that puts the best evidence first, and does not depend on the order of rows."""
    seen = str(edge.first_seen), str(edge.last_seen)
    return edge.former, -edge.confidence, -edge.support, edge[:3], seen


def _with_new(edges: list[_Edge], candidates: Iterable[_Edge]) -> list[_Edge]:
    """The edges, followed by the best candidate for each edge that is not among them."""
    known = {edge[:3] for edge in edges}
    grown = list(edges)
    for edge in sorted(candidates, key=_best_first):
        if edge[:3] not in known and edge.subject_id != edge.object_id:
            known.add(edge[:3])
            grown.append(edge)
    return grown


def _reversed(edges: list[_Edge], inverses: set[tuple[str, str]]) -> Iterator[_Edge]:
    names = defaultdict(list)
    for name, inverse in inverses:
        names[name].append(inverse)
    for edge in edges:
        for name in names[edge.relation]:
            yield edge._replace(subject_id=edge.object_id, relation=name, object_id=edge.subject_id)


def _chains(edges: list[_Edge], hierarchy: bool) -> Iterator[_Edge]:
    """The transitive closure, within limits.

    Relations that have ended are left out, because they may never have held at the same time.
    """
    links: _Outgoing = defaultdict(list)
    for edge in sorted(edges, key=_best_first):
        if not edge.former:
            links[edge.subject_id].append(edge)
    links = outgoing = dict(links)
    if hierarchy:
        above = {
            start: {edge.object_id for edge in _reach(first, links)}
            for start, first in links.items()
        }
        # Links that form a cycle contradict each other, and nothing says which one is wrong.
        links = {
            start: [edge for edge in first if start not in above.get(edge.object_id, ())]
            for start, first in links.items()
        }
        outgoing = {start: _undisputed(first, above) for start, first in links.items()}
    for first in links.values():
        yield from (e for e in _reach(first, outgoing) if e.confidence >= MIN_CONFIDENCE)


def _undisputed(parents: list[_Edge], above: dict[str, set[str]]) -> list[_Edge]:
    """Keep the parents that agree with, or outweigh, all other parents.

    Two parents agree if one is above the other. Otherwise they show an error, or two entities with
    the same name.
    """

    def agree(a: _Edge, b: _Edge) -> bool:
        one, other = a.object_id, b.object_id
        return one == other or one in above.get(other, ()) or other in above.get(one, ())

    def weight(edge: _Edge) -> tuple[bool, int]:
        # An imported statement has a confidence of 1, and no articles behind it.
        return edge.confidence == 1, edge.support

    if len(parents) > MAX_FROM_ONE_ENTITY:
        return []
    return [a for a in parents if all(agree(a, b) or weight(a) > weight(b) for b in parents)]


def _reach(first: list[_Edge], outgoing: _Outgoing) -> list[_Edge]:
    """The most confident shortest chain to each entity, by breadth-first search from `first`."""
    reached = {edge.object_id: edge for edge in first}
    limit = len(reached) + MAX_FROM_ONE_ENTITY
    level = first
    for _ in range(LONGEST_CHAIN - 1):
        if len(reached) == limit:
            break
        longer = [
            _joined(chain, link)
            for chain in level
            for link in outgoing.get(chain.object_id, [])[:MAX_FROM_ONE_ENTITY]
            if link.object_id not in reached
        ]
        level = []
        for chain in sorted(longer, key=_best_first):
            if chain.object_id not in reached and len(reached) < limit:
                reached[chain.object_id] = chain
                level.append(chain)
    return list(reached.values())


def _joined(chain: _Edge, link: _Edge) -> _Edge:
    """Extend a chain by one link. It has the later dates and the lower support of the two."""
    return chain._replace(
        object_id=link.object_id,
        confidence=round(chain.confidence * link.confidence, 4),
        support=min(chain.support, link.support),
        first_seen=max(filter(None, (chain.first_seen, link.first_seen)), default=None),
        last_seen=max(filter(None, (chain.last_seen, link.last_seen)), default=None),
        since=None,
        until=None,
        share=None,
    )
