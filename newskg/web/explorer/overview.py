"""The explorer's first page: what is rising, what was just said, and who is covered most."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from cypher import Rows
from newskg.graph import Graph
from newskg.web.explorer.claims import Claim, Row, Viewer

LISTED = 8
FACTS = 8
FACTS_OF_ONE_ARTICLE = 2
HEADINGS = {"Person": "People", "Organization": "Organisations", "Place": "Places"}
# One more article than expected is not a trend.
LEAST_RECENT = 2


@dataclass(frozen=True)
class Overview:
    rising: list[Row]
    latest: list[Claim]
    covered: dict[str, list[Row]]


def overview(viewer: Viewer) -> Overview:
    now = datetime.now(UTC)
    quarter_hour = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    trending, latest, top = _scanned(viewer.graph, viewer.graph.built_at(), quarter_hour)
    shown = viewer.entities(row["id"] for rows in (trending, *top.values()) for row in rows)

    def listed(rows: list) -> list[Row]:
        return [row for row in rows if row["id"] in shown][:LISTED]

    # With no earlier articles to compare with, everything would seem to rise.
    compared = any(row["earlier"] for row in trending)
    return Overview(
        rising=listed([row for row in trending if compared and row["recent"] >= LEAST_RECENT]),
        latest=_varied(viewer.relations(latest, recheck=False)),
        covered={HEADINGS[kind]: listed(rows) for kind, rows in top.items() if rows},
    )


@lru_cache(maxsize=1)
def _scanned(graph: Graph, *_changes: datetime | None) -> tuple[Rows, Rows, dict[str, Rows]]:
    """These read the whole graph. They change with a build, or as scheduled articles come out."""
    top = {kind: graph.named("top_entities", {"type": kind}) for kind in HEADINGS}
    return graph.named("trending", {"limit": 40}), graph.named("latest_facts"), top


def _varied(claims: list[Claim]) -> list[Claim]:
    chosen: dict[str | None, Claim] = {}
    articles: Counter[str] = Counter()
    for claim in claims:
        assert claim.article is not None
        if claim.sentence not in chosen and articles[claim.article.id] < FACTS_OF_ONE_ARTICLE:
            chosen[claim.sentence] = claim
            articles[claim.article.id] += 1
    return list(chosen.values())[:FACTS]
