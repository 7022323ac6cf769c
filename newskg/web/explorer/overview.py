"""The explorer's first page: trending entities, the latest facts, and the most covered entities."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from newsdata.errors import NewskgError, Unavailable
from newskg.graph import Graph
from newskg.visibility import Row
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Viewer
from newskg.web.site.topics import HEADINGS

LISTED = 8
TRENDS_TRIED = 100
LINKS_TRIED = 120
LINKS_OF_ONE_ENTITY = 2
FACTS = 8
FACTS_OF_ONE_ARTICLE = 2
COVERED = ("Person", "Organization", "Place")
# An entity needs this many recent articles to be trending. One article is not a trend.
MIN_RECENT = 2
SECONDS_WAITED = 15

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overview:
    rising: list[Row]
    covered: dict[str, list[Row]]
    latest: list[Claim]
    drawing: str | None


class Scans(NamedTuple):
    """The results of the queries that read the whole graph."""

    rising: list[Row]
    covered: Mapping[str, Sequence[Row]]
    latest: Sequence[Row]
    among: Sequence[Row]


class ScanCache:
    """Keeps the scans until the next build.

    One request refreshes them, and meanwhile other requests get the previous ones
    (stale-while-revalidate).
    """

    def __init__(self) -> None:
        self._last: tuple[Graph, object, Scans] | None = None
        self._refreshing = threading.Lock()

    def __call__(self, graph: Graph) -> Scans:
        as_of = graph.built_at()
        last = self._last if self._last and self._last[0] is graph else None
        if last and (last[1] == as_of or self._refreshing.locked()):
            return last[2]
        if not self._refreshing.acquire(timeout=SECONDS_WAITED):
            raise Unavailable("The graph's overview is being made. Try again in a moment.")
        try:
            if not self._last or self._last[:2] != (graph, as_of):
                self._last = graph, as_of, _run_scans(graph)
            return self._last[2]
        finally:
            self._refreshing.release()


_scan_cache = ScanCache()


def load_overview(viewer: Viewer) -> Overview:
    scans = _scan_cache(viewer.graph)
    shown = viewer.graph.many(row["id"] for row in chain(scans.rising, *scans.covered.values()))
    links = _thin_out(viewer.co_occurrences(scans.among))
    return Overview(
        rising=[row for row in scans.rising if row["id"] in shown],
        covered={
            HEADINGS[kind]: [row for row in rows if row["id"] in shown]
            for kind, rows in scans.covered.items()
            if rows
        },
        latest=_diverse_facts(viewer.relations(scans.latest)),
        drawing=drawings.of_claims(viewer, links) if links else None,
    )


def _run_scans(graph: Graph) -> Scans:
    covered = {k: graph.named("top_entities", {"type": k, "limit": LISTED}) for k in COVERED}
    trending = _query_or_skip(graph, "trending", {"limit": TRENDS_TRIED})
    # With no earlier articles to compare with, everything would seem to rise.
    compared = any(row["earlier"] for row in trending)
    rising: list[Row] = [row for row in trending if compared and row["recent"] >= MIN_RECENT]
    del rising[LISTED:]
    ids = ",".join({row["id"] for row in chain(rising, *covered.values())})
    among = _query_or_skip(graph, "among", {"ids": ids, "limit": LINKS_TRIED})
    return Scans(rising, covered, _query_or_skip(graph, "latest_facts", {}), among)


def _query_or_skip(graph: Graph, query: str, parameters: dict[str, object]) -> list[Row]:
    """Run a named query. If it passes the time or memory limit, the page goes without that part."""
    try:
        return list(graph.named(query, parameters))
    except Unavailable:
        raise
    except NewskgError as error:
        log.warning("The explorer's first page goes without '%s'. %s", query, error)
        return []


def _thin_out(claims: Iterable[Claim]) -> list[Claim]:
    """Keep each entity's best two links. The top entities are nearly all linked to one another."""
    pairs: dict[frozenset[str], Claim] = {}
    drawn: Counter[str] = Counter()
    for claim in claims:
        ends = frozenset((claim.subject["id"], claim.object["id"]))
        if ends not in pairs and min(drawn[end] for end in ends) < LINKS_OF_ONE_ENTITY:
            pairs[ends] = claim
            drawn.update(ends)
    return list(pairs.values())


def _diverse_facts(claims: list[Claim]) -> list[Claim]:
    """Keep one fact for each sentence, and only a few for each article."""
    chosen: dict[str | None, Claim] = {}
    articles: Counter[str] = Counter()
    for claim in claims:
        assert claim.article is not None
        if claim.sentence not in chosen and articles[claim.article.id] < FACTS_OF_ONE_ARTICLE:
            chosen[claim.sentence] = claim
            articles[claim.article.id] += 1
    return list(chosen.values())[:FACTS]
