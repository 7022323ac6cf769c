"""Stored experiments and their readers' outcomes, in SQLite and in PostgreSQL."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from newsdata.errors import Conflict
from newsdata.sql.impressions import Impression
from newsdata.sql.recorder import Click

START = datetime(2025, 3, 1, tzinfo=UTC)
PLAN = {"arms": [], "metric": "clicks", "days": 1, "salt": "s"}


def test_each_reader_is_followed_for_the_same_time_from_their_first_feed(catalogue):
    filed = {"id": [*"abcd"], "title": [*"ABCD"], "category": ["sport", "sport", "arts", None]}
    catalogue.store(pl.DataFrame(filed))
    table = catalogue.experiments
    table.add("x", **PLAN)
    with pytest.raises(Conflict, match="'x' is running"):
        table.add("y", **PLAN)

    def at(hours):
        return START + timedelta(hours=hours)

    with catalogue.events.recording() as recorder:
        for user, hours, shown, arm in [
            ("ann", 1, "ab", "x/A"),
            ("ann", 5, "abcd", "x/A"),
            ("ann", 30, "ab", "x/A"),
            ("bob", 2, "", "x/B"),
            ("cat", 40, "ac", "x/B/fallback"),
            ("cat", 40.1, "ab", "x/B"),
            ("dan", 3, "ab", None),
            ("eve", 49, "ab", "x/A"),
        ]:
            recorder.log(user, Impression([*shown], arm=arm), time=at(hours))
        # Before her first feed; twice in its visit; two at once in a later visit; after her day.
        clicks = [("d", 0.9), ("a", 1.2), ("a", 1.6), ("b", 9), ("c", 9), ("d", 25.1)]
        recorder.clicked([Click("ann", article, time=at(hours)) for article, hours in clicks])
        # Leaving a page hours after opening it is neither a click nor a return.
        recorder.clicked([Click("ann", "b", time=at(12), seconds=10_800)])
        recorder.clicked([Click("dan", "a", time=at(3)), Click("cat", "a", time=at(50))])

    # Ann's four articles, and one each for Dan and Cat.
    assert catalogue.events.count_clicks(START, at(50)) == 6

    def outcomes():
        arms = ["x/A", "x/B", "x/B/fallback"]
        return pl.concat(table.outcomes("x", arms, timedelta(days=1), at(48))).sort("arm").rows()

    others = [("x/B", True, 0, 0, None), ("x/B/fallback", False, 0, 0, 0)]
    # Two of the three pairs among a, b and c differ in category.
    assert outcomes() == [("x/A", True, 3, 2, pytest.approx(2 / 3)), *others]
    catalogue.removals.remove_reader("ann")
    assert outcomes() == others
    table.stop("x")
    assert table.running() is None
    with pytest.raises(Conflict, match="There has been an experiment 'x'"):
        table.add("x", **PLAN)
