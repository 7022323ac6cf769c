"""An entity's surroundings, a few neighbours at a time."""

from dataclasses import dataclass

from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Row, Viewer

AT_ONCE = 12
CROSS_LINES = 10


@dataclass(frozen=True)
class Surroundings:
    centre: Row
    ties: list[tuple[Row, Claim]]
    """Each neighbour, with the most telling thing that this viewer may know of the two."""
    drawing: str
    skip: int
    more: int | None
    """What to skip for the next neighbours, if there are any."""


def surroundings(viewer: Viewer, centre: Row, skip: int = 0) -> Surroundings:
    rows = viewer.graph.named(
        "neighbours", {"entity": centre["id"], "limit": AT_ONCE + 1, "skip": skip}
    )
    ids = list(dict.fromkeys(row["id"] for row in rows))
    rows_shown = [row for row in rows if row["id"] in ids[:AT_ONCE]]
    known: dict[str, list[Claim]] = {}
    for row, claim in zip(rows_shown, viewer.claims(rows_shown), strict=True):
        if claim:
            known.setdefault(row["id"], []).append(claim)
    best = {key: min(claims, key=_vagueness) for key, claims in known.items()}
    ties = [(c.subject if c.subject["id"] == key else c.object, c) for key, c in best.items()]
    among = viewer.graph.named("among", {"ids": ",".join(best), "limit": CROSS_LINES})
    # An inferred relation often only mirrors a stated one, as "is married to" does.
    others = [claim for claims in known.values() for claim in claims if claim.origin != "inferred"]
    lines = [*best.values(), *sorted(others, key=_vagueness), *viewer.ties(among)]
    drawing = drawings.of_claims(lines, centre)
    return Surroundings(centre, ties, drawing, skip, skip + AT_ONCE if ids[AT_ONCE:] else None)


def _vagueness(claim: Claim) -> tuple[bool, bool, bool, int]:
    return bool(claim.predicate), claim.together, not claim.sentence, -(claim.support or 0)
