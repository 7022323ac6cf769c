"""Event coreference: which reports are about one happening.

Reports of one kind with the same parties are taken in the order of publication. Each joins the
latest cluster that it agrees with, or starts a new one. Then a cluster that lacks a party may join
one that has it. A report is compared with a bounded number of clusters, so the cost is linear.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from kg_build.events.kinds import KINDS, ROLES
from newsdata.text import words

MOST_CLUSTERS_COMPARED = 20
# Two sentences tell of the same event if they share this many words, and this share of the words of
# the shorter one.
SHARED_WORDS, SHARED_SHARE = 4, 0.6
# Two sums that differ by less than this share are one sum, rounded differently.
ROUNDING = 0.1

# These have a course: they are announced on one day and completed on another.
WITH_COURSE = words("acquisition deal appointment departure lawsuit charge penalty release")
# Another score, category or post means another event. An offence has too many wordings for that.
TOLD_BY_DETAIL = words("victory award appointment departure")
# Another sum means another event, unless it is only planned. A bid may be raised, though.
TOLD_BY_AMOUNT = words("deal penalty")
# With rival bidders or clubs, "it was sold" does not say that the one known bid succeeded.
WITH_RIVALS = words("acquisition appointment")
# Words of a post or a category that do not tell it from another.
FILLERS = words("the of for and in a best new chief officer executive")

_BY_MAIN = {role: [name for name, kind in KINDS.items() if kind.main == role] for role in ROLES}
# Reports in different blocks are never about one event. A takeover's parties may be swapped.
BLOCK = pl.concat_str(
    "kind",
    pl.when(kind="acquisition")
    .then(None)
    .when(pl.col("kind").is_in(_BY_MAIN["actor"]))
    .then(pl.coalesce("actor_id", "target_id"))
    .when(pl.col("kind").is_in(_BY_MAIN["target"]))
    .then(pl.coalesce("target_id", "actor_id"))
    .otherwise(pl.min_horizontal("actor_id", "target_id")),
    ignore_nulls=True,
)


class Row(NamedTuple):
    """What coreference uses of a report."""

    kind: str
    actor_id: str | None
    target_id: str | None
    target_type: str | None
    place_id: str | None
    article_id: str
    published: date | None
    status: str
    date: str | None
    amount: float | None
    currency: str | None
    detail: str | None
    another: bool
    sentence: str

    @property
    def parties(self) -> tuple[str | None, str | None]:
        """In a fixed order where reports may give either, as those of a deal or a merger do."""
        either_order = KINDS[self.kind].symmetric or self.kind == "acquisition"
        if either_order and self.actor_id and self.target_id and self.actor_id > self.target_id:
            return self.target_id, self.actor_id
        return self.actor_id, self.target_id

    @property
    def is_identified(self) -> bool:
        """Whether its parties say which event is meant, among those of the same days."""
        if self.kind == "attack":
            # A town can be attacked twice in a day, even by one attacker.
            return self.target_type == "Person"
        main = KINDS[self.kind].main
        return all(self.parties) or bool(main and getattr(self, f"{main}_id"))

    @property
    def recurs(self) -> bool:
        return KINDS[self.kind].recurs and not (self.kind == "attack" and self.is_identified)


@dataclass(slots=True)
class Cluster:
    first: Row
    summary: Row
    """The latest report, with the values of earlier ones where it has none."""
    members: list[int] = field(default_factory=list)
    happened: bool = False

    def add(self, number: int, row: Row) -> None:
        known = self.summary
        self.members.append(number)
        self.happened |= row.status == "happened"
        priced = row if row.amount else known
        self.summary = row._replace(
            date=max(_firm_date(row), known.date, key=lambda text: len(text or "")),
            place_id=row.place_id or known.place_id,
            amount=priced.amount,
            currency=priced.currency,
            detail=row.detail or known.detail,
        )


def cluster_reports(reports: pl.DataFrame) -> pl.Series:
    """For each of the `prepared` reports, the number of its cluster."""
    by_parties: dict[tuple[str | None, ...], list[Cluster]] = defaultdict(list)
    rows = reports.with_columns(published=pl.col("published_at").dt.date()).select(Row._fields)
    numbers = pl.zeros(reports.height, pl.UInt32, eager=True).to_numpy(writable=True)
    # One kind at a time, so that only its clusters are in memory.
    for _, of_kind in rows.with_row_index().group_by("kind"):
        by_parties.clear()
        for number, *values in of_kind.iter_rows():
            row = Row(*values)
            _place_in(by_parties[row.parties], number, row)
        clusters = [cluster for group in by_parties.values() for cluster in group]
        for cluster, joined in zip(clusters, _with_fuller(clusters), strict=True):
            numbers[cluster.members] = joined.members[0]
    return pl.Series("cluster", numbers)


def _place_in(clusters: list[Cluster], number: int, row: Row) -> None:
    """Add a report to one of the clusters that have its parties, and move that one to the end."""
    recent = range(len(clusters))[: -MOST_CLUSTERS_COMPARED - 1 : -1]
    index = next((index for index in recent if _continues(clusters[index], row)), None)
    start = row._replace(date=_firm_date(row))
    cluster = Cluster(row, start) if index is None else clusters.pop(index)
    cluster.add(number, row)
    clusters.append(cluster)


def _continues(cluster: Cluster, row: Row) -> bool:
    known = cluster.summary
    if _conflict(known, row):
        return False
    if known.article_id == row.article_id:
        return not row.another
    if not (row.is_identified or _is_same_account(known, row)):
        return False
    if known.published is None or row.published is None:
        return not row.recurs or _is_same_account(known, row)
    if known.date and known.date == row.date and (len(known.date) == 10 or not row.recurs):
        return True
    # A firm is bought once, so any later mention of the purchase looks back on it.
    if row.kind in ("acquisition", "release") and cluster.happened and row.status == "happened":
        return all(row.parties) or _is_near(known, row)
    # From the first report, or else daily reports of different matches would form one chain.
    return _is_near(cluster.first if row.recurs else known, row)


def _is_near(one: Row, other: Row) -> bool:
    """Whether two reports are close in time. One without a date could be from any time."""
    if one.published is None or other.published is None:
        return True
    # "Who beat Reed in 2001" is not about this week's match.
    for first, second in ((one, other), (other, one)):
        stated = _firm_date(first)
        if stated and not second.date and _days_after(stated, second) > KINDS[one.kind].days:
            return False
    return abs((one.published - other.published).days) <= KINDS[one.kind].days


def _days_after(stated: str, row: Row) -> int:
    """From the last day that a year, a month or a day could mean, to a report's publication."""
    if row.published is None or not row.recurs:
        return 0
    return (row.published - date.fromisoformat(stated + "0000-12-28"[len(stated) :])).days


def _firm_date(row: Row) -> str | None:
    """The date of an announcement is not that of the event."""
    return row.date if row.status == "happened" or row.kind not in WITH_COURSE else None


def _conflict(one: Row, other: Row) -> bool:
    """Whether their values show two reports to be about different events."""
    kind, dates = one.kind, (_firm_date(one), _firm_date(other))
    if kind == "death":
        return False
    if dates[0] and dates[1]:
        # A suit is filed and settled on different days, so only years that are far apart count.
        if kind in WITH_COURSE and abs(int(dates[0][:4]) - int(dates[1][:4])) > 1:
            return True
        if kind not in WITH_COURSE and not max(dates[0], dates[1]).startswith(
            min(dates[0], dates[1])
        ):
            return True
    # "A merges with B" and "B merges with A" are one event. A counter-bid is another.
    if kind == "acquisition" and one.target_id != other.target_id:
        return "merg" not in (one.sentence + other.sentence).lower()
    if kind == "attack" and one.place_id and other.place_id and one.place_id != other.place_id:
        return True
    planned = one.status == "planned", other.status == "planned"
    # A forecast is about another period than the results that come with it.
    if kind == "results" and planned[0] != planned[1]:
        return True
    if kind in TOLD_BY_DETAIL and one.detail and other.detail:
        first, second = _detail_words(one.detail), _detail_words(other.detail)
        if first and second and not (first <= second or second <= first):
            return True
    priced = one.amount and other.amount and one.currency == other.currency
    return bool(
        kind in TOLD_BY_AMOUNT and priced and not any(planned) and not _same_sum(one, other)
    )


def _same_sum(one: Row, other: Row) -> bool:
    if not one.amount or not other.amount or one.currency != other.currency:
        return False
    return abs(one.amount - other.amount) <= ROUNDING * max(one.amount, other.amount)


def _detail_words(detail: str) -> frozenset[str]:
    """A score is the same from either side, and a coach is also called a manager or a boss."""
    text = re.sub(r"\b(?:head )?(?:coach|boss)\b", "manager", detail.lower())
    text = re.sub(r"\bceo\b", "chief executive", text).replace("chief executive", "ceo")
    return frozenset(re.findall(r"\w+", text)) - FILLERS


def _is_same_account(one: Row, other: Row) -> bool:
    """Whether more than their parties ties two reports: a sum, a score, a category or wording."""
    if _same_sum(one, other):
        return True
    # One actress may be "best actress" at several festivals, so the prize must be named too.
    if one.kind in TOLD_BY_DETAIL and one.detail and other.detail and one.is_identified:
        return True
    first, second = _content_words(one.sentence), _content_words(other.sentence)
    shared = len(first & second)
    alike = shared >= max(SHARED_WORDS, SHARED_SHARE * min(len(first), len(second)))
    return alike or one.sentence == other.sentence


@lru_cache(maxsize=4096)
def _content_words(sentence: str) -> frozenset[str]:
    """Numbers, and longer words that are no names. The names are known to be the same."""
    return frozenset(re.findall(r"\b(?:[a-z]{4,}|\d[\w.,]*)\b", sentence))


def _with_fuller(clusters: list[Cluster]) -> Iterable[Cluster]:
    """For each cluster of one kind, the only fuller cluster that it agrees with, or else itself."""
    main = KINDS[clusters[0].first.kind].main
    if main is None:
        return clusters
    fuller = defaultdict(list)
    for cluster in clusters:
        if all(cluster.first.parties):
            fuller[getattr(cluster.first, f"{main}_id")].append(cluster)

    def joined(cluster: Cluster) -> Cluster:
        others = fuller.get(getattr(cluster.first, f"{main}_id"), [])
        if all(cluster.first.parties) or len(others) > MOST_CLUSTERS_COMPARED:
            return cluster
        fitting = [other for other in others if _may_join(cluster, other)]
        return fitting[0] if len(fitting) == 1 else cluster

    return map(joined, clusters)


def _may_join(partial: Cluster, full: Cluster) -> bool:
    if partial.first.kind in WITH_RIVALS:
        undated = partial.first.published is None or full.first.published is None
        unrelated = undated and not _is_same_account(partial.summary, full.summary)
        if unrelated or (partial.happened and not full.happened):
            return False
    ends = [(a, b) for a in (partial.first, partial.summary) for b in (full.first, full.summary)]
    return not _conflict(partial.summary, full.summary) and any(_is_near(*pair) for pair in ends)


def poorer_copies(reports: pl.DataFrame) -> pl.DataFrame:
    """The `id` of each report that lacks a party, and the `fuller` report that repeats it.

    That one is in the same article, and has the same kind, the same other party and no other date.
    """
    both = pl.col("actor_id").is_not_null() & pl.col("target_id").is_not_null()
    rows = reports.select("id", "article_id", "kind", "actor_id", "target_id", "date", "another")
    full, partial = rows.filter(both), rows.filter(~both, ~pl.col("another"))
    pairs = pl.concat(
        partial.join(full, on=["article_id", "kind", party], maintain_order="left_right").select(
            "id", "date", "date_right", fuller="id_right"
        )
        for party in ("actor_id", "target_id")
    )
    ours, theirs = pl.col("date"), pl.col("date_right")
    agree = (ours.str.starts_with(theirs) | theirs.str.starts_with(ours)).fill_null(True)
    return pairs.filter(agree).select("id", "fuller")
