"""The event-time features of feeds, and the network that is trained on them."""

from dataclasses import fields, replace

import numpy as np
import polars as pl
import pytest

from recommend import registry
from recommend.behaviour.stream import TIMED_CLICKS, ClickStream
from recommend.feed import Request, pipeline
from recommend.feed.filters import Filter
from recommend.feed.replay import readers_of
from recommend.models.next_click_training import _sampled
from recommend.neural.next_click_stages import HEAD, SAMPLED
from recommend.training import train
from tests.recommend.feeds import feed, ids, snapshot_of
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, small

MINUTE = 1 / 60


def features_of(dataset, reader, hours):
    """{feature: {article id: value}} of a reader's candidates."""
    snapshot, now = snapshot_of(dataset), at(hours).timestamp()
    context, reader = snapshot.at(now), readers_of(snapshot, [reader])(reader).until(now)
    lists = pipeline.candidate_lists(context, reader, Request(), Filter(context, Request(), reader))
    found = next(lists)
    names = [snapshot.articles.ids[article] for article in found.articles]
    columns = found.matrix(list(found.features)).T.tolist()
    return {
        feature: dict(zip(names, column, strict=True))
        for feature, column in zip(found.features, columns, strict=True)
    }


def paper(folder, *clicks):
    articles = articles_of(*({"id": id, "title": id} for id in "abcd"))
    return dataset_of(folder, articles, [clicks_of("log", *clicks)])


def test_a_click_counts_from_its_second_and_halves_in_its_half_life(tmp_path):
    dataset = paper(tmp_path, ("u", "a", 1), ("v", "b", 1 + 5 * MINUTE))
    assert features_of(dataset, "w", 1 + 5 * MINUTE - 1 / 3600)["trend_window"]["b"] == 0
    shares = features_of(dataset, "w", 1 + 5 * MINUTE)["trend_5m"]
    # Of 1.5 clicks, with 0.03 added to each article and 1 to the total.
    assert np.exp([shares[id] for id in "abc"]) == pytest.approx([0.212, 0.412, 0.012], rel=1e-4)


def test_later_clicks_change_no_feature(untrained):
    draws = np.random.default_rng(0)
    rows = [(f"u{draws.integers(9)}", f"a{draws.integers(60)}", n / 50) for n in range(300)]
    whole, early = (
        features_of(replace(untrained, logs=[clicks_of("log", *part)]), "u1", 3.01)
        for part in (rows, rows[:151])
    )
    assert whole == early
    assert np.ptp(list(whole["readers_by_history"].values())) > 0


def test_a_transition_counts_only_within_a_visit(tmp_path):
    clicks = ("v", "a", 0), ("v", "c", 1), ("w", "a", 0.9), ("w", "b", 1), ("u", "a", 1)
    after = features_of(paper(tmp_path, *clicks), "u", 1)["readers_after_last"]
    assert np.expm1([after[id] for id in "bcd"]) == pytest.approx([3, 0, 0])


def test_what_others_read_while_the_reader_chose_another_counts_as_passed_over(tmp_path):
    others = [(f"v{n}", id, hours) for n in range(3) for id, hours in (("b", 0.9), ("c", 1.5))]
    dataset = paper(tmp_path, *others, ("u", "a", 1))
    found = features_of(dataset, "u", 2)
    assert np.expm1([found["passed_most"][id] for id in "bc"]) == pytest.approx([3, 0])
    assert np.expm1(found["context_since_visit"]["b"]) == pytest.approx(3600)
    assert ids(feed(dataset, user_id="u", at=at(2)))[0] == "c"


def test_clicks_added_late_and_out_of_order_give_the_stream_of_all_at_once():
    draws = np.random.default_rng(0)
    columns = draws.integers(12, size=200), draws.random(200), draws.integers(20, size=200)
    seconds = draws.choice([3, 30, None], size=200).tolist()
    clicks = pl.DataFrame([*columns, np.ones(200), seconds], list(TIMED_CLICKS), orient="col")
    clicks = clicks.cast(TIMED_CLICKS)
    whole, grown = ClickStream.of(clicks), ClickStream.of(clicks[:0])
    for part in clicks.iter_slices(7):
        grown = grown.plus(part)
    for name in {field.name for field in fields(whole)} - {"readers"}:
        np.testing.assert_array_equal(getattr(grown, name), getattr(whole, name), name)
    assert len({*zip(grown.readers, whole.readers, strict=True)}) == len({*grown.readers}) == 12


@pytest.mark.parametrize("click", [3, 200])
def test_the_sampled_candidates_stand_for_all_of_them(click):
    kept, offsets = _sampled(np.arange(250), click, np.random.default_rng(0))
    assert (kept[0], len(set(kept))) == (click, HEAD + SAMPLED)
    assert np.exp(offsets).sum() == pytest.approx(250)


def test_the_network_learns_what_the_fixed_weights_get_wrong(untrained):
    """Each simulated reader moves on to another section. Fixed weights offer the same one."""
    draws, rows = np.random.default_rng(0), []
    for reader in range(200):
        first = 4 * draws.integers(30) + reader % 4
        second = draws.choice([n for n in range(120) if n % 4 != reader % 4])
        rows += [
            (f"u{reader}", f"a{n}", reader + step / 60) for step, n in enumerate([first, second])
        ]
    dataset = replace(untrained, logs=[clicks_of("log", *rows)])
    assert train(dataset, "fusion", log="log", config=small("fusion") | {"click_epochs": 12}).epochs
    model = registry.load(dataset.models, "fusion", "cpu")
    dataset = replace(dataset, logs=[clicks_of("log", *rows, ("x", "a0", 200))])

    def same_section(model):
        items = feed(dataset, model, user_id="x", at=at(200 + MINUTE), k=20)
        return sum(int(item.article_id[1:]) % 4 == 0 for item in items)

    assert same_section(model) <= 3 < 10 <= same_section(None)
