"""Succession: where one holder is possible, deciding among several that are stated as current.

A *position* is an office, or the ownership of one entity. A later holder ends an earlier one. Where
nothing tells who is later, the holder with far more articles stays. Holders that the evidence
cannot part all stay current.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import polars as pl
from rapidfuzz.fuzz import token_set_ratio

from kg_build.standing.periods import ARTICLES_PER_CHANGE, END, WELL_SUPPORTED
from newsdata.text import fold

TENURE = ["position", "holder"]
# With this many times a rival's articles, a well supported holder stays without any date.
OUTWEIGHS = 3
# Names with this similarity differ by a misspelling, or one is a part of the other.
SAME_NAME = 90


@dataclass(frozen=True)
class Tenure:
    """One holder's time in one position. See `periods` for most fields."""

    position: str
    holder: str
    holder_name: str
    holder_type: str
    former: bool
    since: str | None
    articles: int
    seen: list[str]
    opened: bool
    named_with: list[str]
    """The holders that one sentence names as current together with this one."""
    owners: list[str]
    """Who owns the holder."""

    @property
    def began(self) -> str | None:
        """A time at which it had begun."""
        return self.since or next(iter(self.seen), None)

    def seen_after(self, time: str) -> int:
        return len(self.seen) - bisect_right(self.seen, time)


def successions(tenures: pl.DataFrame) -> pl.DataFrame:
    """The current tenures that others displace, each with its `until` if that is known.

    `misread` marks one that a single article states against many. To call it former could be false.
    """
    contested = tenures.filter(pl.len().over("position") > 1).sort(TENURE)
    rows = (Tenure(*row) for row in contested.select(*Tenure.__annotations__).iter_rows())
    groups = groupby(rows, lambda tenure: tenure.position)
    found = [row for _, rivals in groups for row in _displaced(list(rivals))]
    schema = {"position": str, "holder": str, "until": str, "misread": bool}
    return pl.DataFrame(found, schema=schema, orient="row")


def _displaced(tenures: list[Tenure]) -> Iterator[tuple[str, str, str | None, bool]]:
    current = []
    for old in tenures:
        if old.former:
            continue
        successors = [new for new in tenures if _succeeds(new, old) and _are_rivals(old, new)]
        if successors:
            yield old.position, old.holder, _handover(old, successors), False
        else:
            current.append(old)
    for weak in current:
        if any(_outweighs(other, weak) and _are_rivals(weak, other) for other in current):
            yield (
                weak.position,
                weak.holder,
                None,
                weak.articles == 1 and not (weak.since or weak.opened),
            )


def _are_rivals(old: Tenure, new: Tenure) -> bool:
    if old is new or new.holder in old.owners or old.holder in new.owners:
        return False
    # Entity resolution may have left two names of one holder apart.
    if token_set_ratio(old.holder_name, new.holder_name, processor=fold) >= SAME_NAME:
        return False
    if new.opened and not old.opened:
        return True
    # A person or a state often owns a company through another company.
    return old.holder_type == new.holder_type and new.holder not in old.named_with


def _succeeds(new: Tenure, old: Tenure) -> bool:
    if (not new.articles and not new.since) or _began_before(new, old):
        return False
    if old.seen and new.began:
        return _succeeds_by_date(new, old, new.seen[0] if new.seen else new.began)
    if new.since and old.since:
        is_later = _began_before(old, new)
    else:
        # News gives the year of an old appointment, and seldom that of the one that it reports.
        is_later = new.opened and not new.since and not new.former and not old.opened
    repeated = new.articles > 1 and new.articles * ARTICLES_PER_CHANGE >= old.articles
    return is_later and (repeated or old.articles < WELL_SUPPORTED)


def _succeeds_by_date(new: Tenure, old: Tenure, first_seen: str) -> bool:
    """`first_seen` is the first time at which `new` is known to hold the position."""
    appointed = new.opened and not old.opened
    is_later = old.seen[0] < first_seen or (appointed and old.seen[0] <= first_seen + END)
    # A few later articles look back, and still use the old title.
    stragglers = old.seen_after(first_seen + END)
    is_last = stragglers * ARTICLES_PER_CHANGE <= new.articles
    is_last |= new.opened and stragglers < new.articles
    announced = new.opened or bool(new.since and not old.seen_after(new.since + END))
    return is_later and is_last and (announced or new.articles > 1 or old.articles < WELL_SUPPORTED)


def _began_before(one: Tenure, other: Tenure) -> bool:
    return bool(one.since and other.since and one.since + END < other.since)


def _handover(old: Tenure, successors: list[Tenure]) -> str | None:
    """When the first successor began, if that is known and the old holder was not seen later."""
    since = min(successors, key=lambda new: (new.began or END, new.holder)).since
    return (
        since if since and not old.seen_after(since + END) and since >= (old.since or "") else None
    )


def _outweighs(strong: Tenure, weak: Tenure) -> bool:
    if strong.articles < max(WELL_SUPPORTED, OUTWEIGHS * weak.articles):
        return False
    if weak.seen and strong.seen:
        # The newest article may be the first to name a successor.
        return strong.seen_after(weak.seen[-1]) > 0
    may_be_newer = weak.opened and not weak.since and not strong.opened
    return not may_be_newer and not _began_before(strong, weak)
