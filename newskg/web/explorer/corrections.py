"""What staff have decided about the graph, and what they may want to decide next."""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from newsdata.decisions import Decision
from newskg.graph import Graph
from newskg.web.explorer.claims import Claim, Viewer

DUPLICATES = 20
MOST_SENTENCES = 1_000


class Made(NamedTuple):
    decision: Decision
    waiting: bool
    """Whether it is newer than the graph."""


def made(graph: Graph) -> list[Made]:
    """The latest first."""
    built = graph.built_at()
    decisions = reversed(graph.curation.decisions())
    return [Made(each, built is None or each.made_at > built) for each in decisions]


def duplicates(graph: Graph) -> list[dict]:
    """Likely pairs, without those that were split, or are merged and waiting for a build."""
    decisions = graph.curation.decisions()
    merged = [{e["id"] for e in d.details["entities"]} for d in decisions if d.kind == "merge"]
    parted = {alias for d in decisions if d.kind == "split" for alias in d.details["aliases"]}
    return [
        pair
        for pair in _likely_pairs(graph, graph.built_at())
        if {pair["id"], pair["other_id"]} not in merged
        and parted.isdisjoint((pair["name"], pair["other_name"]))
    ][:DUPLICATES]


@lru_cache(maxsize=1)
def _likely_pairs(graph: Graph, _built: datetime | None) -> list[dict]:
    pairs = graph.named("duplicates", {"limit": 10 * DUPLICATES})
    # Namesakes of two types, such as a town and its club, are usually rightly apart.
    return sorted(pairs, key=lambda pair: pair["type"] != pair["other_type"])


def sentences(viewer: Viewer, fact_id: str) -> list[Claim]:
    """Every sentence that states what this fact does. The relation lasts while one is left."""
    [fact] = viewer.graph.named("evidence", {"fact": fact_id})
    found = viewer.evidence(fact["subject_id"], fact["object_id"], fact["relation"], MOST_SENTENCES)
    same = fact["subject_id"], fact["predicate"]
    return [claim for claim in found if (claim.subject["id"], claim.predicate) == same]
