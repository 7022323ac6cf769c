"""The most-read baseline, on clicks that can be counted by hand."""

import numpy as np
import pytest

from recommend.behaviour.histories import Reader
from recommend.feed import Request
from recommend.feed.filters import Filter
from recommend.feed.most_read import most_read_lately
from tests.recommend.feeds import snapshot_of
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of

PUBLISHED = {"a": 0, "b": 0, "c": 0, "yesterday": 0, "older": 1, "newer": 2, "later": 31}
# At hour 30, with a half-life of half an hour: a has 3/4, b has 1, and c has 2/4.
CLICKS = {"a": [29] * 3, "b": [30], "c": [29, 29, 30.1, 30.1], "yesterday": [9] * 9, "lost": [30]}


@pytest.mark.parametrize(
    ("k", "read", "expected"),
    [(2, "", "b a"), (2, "b", "a c"), (9, "", "b a c yesterday newer older")],
)
def test_recent_clicks_come_first_then_older_ones_then_the_newest(tmp_path, k, read, expected):
    rows = [{"id": id, "title": id, "published_at": at(hour)} for id, hour in PUBLISHED.items()]
    clicks = [(f"u{n}", id, hour) for id, hours in CLICKS.items() for n, hour in enumerate(hours)]
    snapshot = snapshot_of(dataset_of(tmp_path, articles_of(*rows), [clicks_of("log", *clicks)]))
    context, index = snapshot.at(at(30).timestamp()), snapshot.articles
    allowed = Filter(context, Request(), Reader.untimed(index.places(read.split())))
    found = most_read_lately(context, allowed, k)
    assert np.array(index.ids)[found].tolist() == expected.split()
