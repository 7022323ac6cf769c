"""The explorer's first page: what is rising, what was just said, and who is covered most."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from newsdata.errors import NewskgError, Unavailable
from newskg.graph import Graph
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Row, Viewer
from newskg.web.site.topics import HEADINGS

LISTED = 8
TRENDS_TRIED = 100
TIES_TRIED = 120
TIES_OF_ONE_ENTITY = 2
FACTS = 8
FACTS_OF_ONE_ARTICLE = 2
COVERED = ("Person", "Organization", "Place")
# One more article than expected is not a trend.
LEAST_RECENT = 2
SECONDS_WAITED = 15

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overview:
    rising: list[Row]
    covered: dict[str, list[Row]]
    latest: list[Claim]
    drawing: str | None


class Scans(NamedTuple):
    rising: list[Row]
    covered: Mapping[str, Sequence[Row]]
    latest: Sequence[Row]
    among: Sequence[Row]


class Scanner:
    """Scans change with a build. They read the whole graph, so one request renews them while the
    others are given the last."""

    def __init__(self) -> None:
        self._last: tuple[Graph, object, Scans] | None = None
        self._renewing = threading.Lock()

    def __call__(self, graph: Graph) -> Scans:
        as_of = graph.built_at()
        last = self._last if self._last and self._last[0] is graph else None
        if last and (last[1] == as_of or self._renewing.locked()):
            return last[2]
        if not self._renewing.acquire(timeout=SECONDS_WAITED):
            raise Unavailable("The graph's overview is being made. Try again in a moment.")
        try:
            if not self._last or self._last[:2] != (graph, as_of):
                self._last = graph, as_of, _scans(graph)
            return self._last[2]
        finally:
            self._renewing.release()


_scanner = Scanner()


def overview(viewer: Viewer) -> Overview:
    scans = _scanner(viewer.graph)
    shown = viewer.entities(row["id"] for row in chain(scans.rising, *scans.covered.values()))
    ties = _few_ties(viewer.ties(scans.among))
    return Overview(
        rising=[row for row in scans.rising if row["id"] in shown],
        covered={
            HEADINGS[kind]: [row for row in rows if row["id"] in shown]
            for kind, rows in scans.covered.items()
            if rows
        },
        latest=_varied(viewer.relations(scans.latest)),
        drawing=drawings.of_claims(ties) if ties else None,
    )


def _scans(graph: Graph) -> Scans:
    covered = {k: graph.named("top_entities", {"type": k, "limit": LISTED}) for k in COVERED}
    trending = _within_limits(graph, "trending", {"limit": TRENDS_TRIED})
    # With no earlier articles to compare with, everything would seem to rise.
    compared = any(row["earlier"] for row in trending)
    rising: list[Row] = [row for row in trending if compared and row["recent"] >= LEAST_RECENT]
    del rising[LISTED:]
    ids = ",".join({row["id"] for row in chain(rising, *covered.values())})
    among = _within_limits(graph, "among", {"ids": ids, "limit": TIES_TRIED})
    return Scans(rising, covered, _within_limits(graph, "latest_facts", {}), among)


def _within_limits(graph: Graph, query: str, parameters: dict[str, object]) -> list[Row]:
    """A part that a large graph cannot give in its time or memory is left off the page."""
    try:
        return list(graph.named(query, parameters))
    except Unavailable:
        raise
    except NewskgError as error:
        log.warning("The explorer's first page goes without '%s'. %s", query, error)
        return []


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
