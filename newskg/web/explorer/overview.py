"""The explorer's first page: what is rising, what was just said, and who is covered most."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from newskg.graph import Graph
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Row, Viewer

LISTED = 8
TRENDS_TRIED = 100
TIES_TRIED = 120
TIES_OF_ONE_ENTITY = 2
FACTS = 8
FACTS_OF_ONE_ARTICLE = 2
HEADINGS = {"Person": "People", "Organization": "Organizations", "Place": "Places"}
# One more article than expected is not a trend.
LEAST_RECENT = 2


@dataclass(frozen=True)
class Overview:
    rising: list[Row]
    covered: dict[str, list[Row]]
    latest: list[Claim]
    drawing: str | None


class Scans(NamedTuple):
    rising: list[Row]
    covered: dict[str, list[Row]]
    latest: list[Row]
    among: list[Row]


def overview(viewer: Viewer) -> Overview:
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    scans = _scans(viewer.graph, viewer.graph.built_at(), hour)
    shown = viewer.entities(row["id"] for row in chain(scans.rising, *scans.covered.values()))
    ties = _few_ties(viewer.ties(scans.among))
    return Overview(
        rising=[row for row in scans.rising if row["id"] in shown],
        covered={
            HEADINGS[kind]: [row for row in rows if row["id"] in shown]
            for kind, rows in scans.covered.items()
            if rows
        },
        latest=_varied(viewer.relations(scans.latest, recheck=False)),
        drawing=drawings.of_claims(ties) if ties else None,
    )


@lru_cache(maxsize=1)
def _scans(graph: Graph, *_changes: datetime | None) -> Scans:
    """These read the whole graph. They change with a build, or as scheduled articles come out."""
    covered = {k: graph.named("top_entities", {"type": k, "limit": LISTED}) for k in HEADINGS}
    trending = graph.named("trending", {"limit": TRENDS_TRIED})
    # With no earlier articles to compare with, everything would seem to rise.
    compared = any(row["earlier"] for row in trending)
    rising: list[Row] = [row for row in trending if compared and row["recent"] >= LEAST_RECENT]
    del rising[LISTED:]
    ids = ",".join({row["id"] for row in chain(rising, *covered.values())})
    among = graph.named("among", {"ids": ids, "limit": TIES_TRIED})
    return Scans(rising, covered, graph.named("latest_facts"), among)


def _few_ties(claims: Iterable[Claim]) -> list[Claim]:
    """Each entity's best two. The main names are nearly all tied to one another in some way."""
    pairs: dict[frozenset[str], Claim] = {}
    drawn: Counter[str] = Counter()
    for claim in claims:
        ends = frozenset((claim.subject["id"], claim.object["id"]))
        if ends not in pairs and min(drawn[end] for end in ends) < TIES_OF_ONE_ENTITY:
            pairs[ends] = claim
            drawn.update(ends)
    return list(pairs.values())


def _varied(claims: list[Claim]) -> list[Claim]:
    chosen: dict[str | None, Claim] = {}
    articles: Counter[str] = Counter()
    for claim in claims:
        assert claim.article is not None
        if claim.sentence not in chosen and articles[claim.article.id] < FACTS_OF_ONE_ARTICLE:
            chosen[claim.sentence] = claim
            articles[claim.article.id] += 1
    return list(chosen.values())[:FACTS]
