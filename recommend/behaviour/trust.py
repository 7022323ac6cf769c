"""How much each live click counts, so that new and bursty identities cannot decide what others see.

A click is weighed once, when it arrives, and the weight is stored with it. Only what arrived before
it is used, and never the time that the sender gave. Ids cost nothing, so the limits are on what new
readers count for together: a click gets whatever room is left under all of them. Clicks that find
no room use none, so a flood cannot take away what an article has earned.

The counts are held in memory, under hashes. After a restart, `restore` makes them again from the
stored clicks, except those of each source, since sources are never stored.
"""

from collections import OrderedDict
from ipaddress import ip_network
from typing import NamedTuple

import numpy as np

from recommend.behaviour.stream import HOUR, MINUTE

# A reader is new until this long after their first click that counted, and then a regular.
NEW_FOR = HOUR
# Each limit holds for counts with both of these half-lives: against a burst, and against a trickle.
HALF_LIVES = np.array([5 * MINUTE, 3 * HOUR])
# After this long, less than a two-hundredth of any count is left.
REMEMBERED_FOR = 24 * HOUR
# What one reader counts for, at each half-life.
ONE_READER = np.array([15, 60])
# What new readers count for on one article: from one source, from all, and from all on a new site.
ONE_SOURCE, ALL_SOURCES, NEW_SITE = 1, 2, 10
# Each regular's click on the article makes room for this many more. That lets real news rise.
FOR_A_REGULAR = 2
# What new readers count for on all articles together, and how many more for each regular's click.
IN_ALL, IN_ALL_FOR_A_REGULAR = 20, 10
# A site has no regulars to go by until it has about this many clicks of theirs. Until then, an
# article has room for this share of the new readers' clicks on other articles.
FEW_REGULARS, SHARE_OF_OTHERS = 10, 0.25
# Addresses are scarce, so a new reader who is within the limits of an address counts this much.
OWN_ADDRESS = 0.5
# What the regulars at one address count for on one article, and how many more for each of their
# clicks on others. A whole office or a proxy may be behind an address.
REGULARS_AT_AN_ADDRESS, FOR_ANOTHER_ARTICLE = 3, 0.5
# Less room than this is none.
LEAST_WEIGHT = 0.1
# The most counts, and the most new readers, to hold. The longest unchanged are dropped first.
MOST_HELD = 100_000
SITE = None


class Arrival(NamedTuple):
    """A reader's first click on an article."""

    user_id: str
    article_id: str
    source: str | None
    since: float | None
    """The time of the reader's earliest click that counted, imported or live, if there is one."""


class Trust:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._counts: OrderedDict[int, tuple[np.ndarray, float]] = OrderedDict()
        self._first_counted: OrderedDict[int, float] = OrderedDict()
        self._now = 0.0

    def weigh(self, click: Arrival, now: float, *, has_log: bool) -> float:
        """From 0 to 1. A site that has an imported log is not a new one."""
        self._now = max(now, self._now)
        weight = _weight(ONE_READER - self._count(click.user_id))
        if regular := self._is_regular(click, now):
            weight = self._of_regular(click, weight)
        else:
            weight = self._of_new_reader(click, weight, has_log)
        self._add_to_reader(click, regular, now, weight)
        return weight

    def restore(self, click: Arrival, now: float, weight: float) -> None:
        """Count a click that arrived at `now`, and that was given this weight then."""
        self._now, regular = max(now, self._now), self._is_regular(click, now)
        self._add_click(SITE, "regular" if regular else "new", click.article_id, weight)
        self._add_to_reader(click, regular, now, weight)

    def _is_regular(self, click: Arrival, now: float) -> bool:
        # A sender can date a click in the past, so its arrival must be long enough ago too.
        arrived = self._first_counted.get(hash(click.user_id), -np.inf)
        return click.since is not None and now - max(click.since, arrived) >= NEW_FOR

    def _add_to_reader(self, click: Arrival, regular: bool, now: float, weight: float) -> None:
        if weight and not regular:
            reader = hash(click.user_id)
            _hold(self._first_counted, reader, self._first_counted.get(reader, now))
        self._add(click.user_id, weight)

    def _of_regular(self, click: Arrival, weight: float) -> float:
        if _is_address(click.source):
            own, others = self._split(click.source, "regular", click.article_id)
            room = REGULARS_AT_AN_ADDRESS + FOR_ANOTHER_ARTICLE * others - own
            weight = min(weight, _weight(room))
        for source in {SITE, click.source}:
            self._add_click(source, "regular", click.article_id, weight)
        return weight

    def _of_new_reader(self, click: Arrival, weight: float, has_log: bool) -> float:
        article, regulars = click.article_id, self._count((SITE, "regular"))[-1]
        # 1 on a site with no regulars, and soon near 0.
        newness = (FEW_REGULARS / (FEW_REGULARS + regulars)) ** 2
        if click.source is not None:
            weight = min(weight, self._room(click.source, article, ONE_SOURCE, newness))
            self._add_click(click.source, "new", article, weight)
        free = ALL_SOURCES if has_log else ALL_SOURCES + (NEW_SITE - ALL_SOURCES) * newness
        least = OWN_ADDRESS if _is_address(click.source) else 0
        weight = min(weight, max(self._room(SITE, article, free, newness), least))
        self._add_click(SITE, "new", article, weight)
        return weight

    def _room(self, source: str | None, article: str, free: float, newness: float) -> float:
        """What is left for the new readers of one source, or of the whole site."""
        new, new_elsewhere = self._split(source, "new", article)
        regular, regular_elsewhere = self._split(source, "regular", article)
        on_article = free + FOR_A_REGULAR * regular + SHARE_OF_OTHERS * newness * new_elsewhere
        in_all = IN_ALL + IN_ALL_FOR_A_REGULAR * (regular + regular_elsewhere)
        return _weight(np.minimum(on_article - new, in_all - (1 - newness) * (new + new_elsewhere)))

    def _split(self, source: str | None, kind: str, article: str) -> tuple[np.ndarray, np.ndarray]:
        """The clicks of one kind of reader on the article, and on all others."""
        own = self._count((source, kind, article))
        return own, self._count((source, kind)) - own

    def _add_click(self, source: str | None, kind: str, article: str, weight: float) -> None:
        self._add((source, kind, article), weight)
        self._add((source, kind), weight)

    def _count(self, key: object) -> np.ndarray:
        counts, time = self._counts.get(hash(key), (0, self._now))
        return counts * np.exp2((time - self._now) / HALF_LIVES)

    def _add(self, key: object, weight: float) -> None:
        if weight:
            _hold(self._counts, hash(key), (self._count(key) + weight, self._now))


def _weight(rooms: np.ndarray) -> float:
    room = round(min(float(rooms.min()), 1.0), 2)
    return room if room >= LEAST_WEIGHT else 0.0


def _hold(held: OrderedDict, key: int, value: object) -> None:
    held[key] = value
    held.move_to_end(key)
    if len(held) > MOST_HELD:
        held.popitem(last=False)


def _is_address(source: str | None) -> bool:
    """Any other source, such as one request to the API, costs a sender nothing."""
    try:
        return bool(source and ip_network(source))
    except ValueError:
        return False
