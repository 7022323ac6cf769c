"""`evaluate --replay` and the check against most read, on clicks that can be followed by hand."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.history import clicks_log, impressions_log
from newsdata.sql.events import EVENTS, SERVED
from newsdata.tables import CLICKS
from recommend import registry
from recommend.evaluation import evaluate
from recommend.feed import pipeline
from recommend.feed.rank import default_model
from recommend.graph import GraphFrames
from recommend.models.base import FitResult
from recommend.models.popular import Popular
from recommend.models.usercf import UserCf
from recommend.training import train
from tests.recommend.feeds import Dictated, feed, ids
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, impressions_of

SECOND = timedelta(seconds=1)
TITLES = {"a": "red fox", "b": "blue owl", "c": "old hen", "d": "shy elk", "new": "wet cat"}
# Most read is a, b, c, d. Only a has had ten clicks.
PAST = clicks_of(
    "past",
    *(
        (f"r{n}", id, 9.9)
        for id, count in zip("abcd", (12, 6, 3, 1), strict=True)
        for n in range(count)
    ),
)
# r11 has read a, so b is first. It is second for u, and `new` is last for v, who is as new.
LATER = clicks_of("later", ("r11", "b", 10), ("u", "b", 10.01), ("v", "new", 10.02))


@pytest.fixture
def site(tmp_path):
    rows = [{"id": id, "title": title} for id, title in TITLES.items()]
    rows[-1]["published_at"] = at(9.5)
    return dataset_of(tmp_path, articles_of(*rows), [PAST, LATER])


def rows_of(dataset, *names, log="later", **options):
    return {result.model: result.row() for result in evaluate(dataset, names, log=log, **options)}


def assert_figures(row, expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.006)


def test_most_read_is_scored_by_the_place_of_each_click(site):
    row = rows_of(site, cutoffs=[1, 2, 5])["most-read"]
    assert_figures(row, {"hit@1": 100 / 3, "hit@2": 200 / 3, "mrr@2": 50, "mrr@5": 170 / 3})
    assert_figures(row, {"ndcg@2": (100 + 100 / np.log2(3)) / 3, "auc": (100 + 75 + 0) / 3})
    # The first places go to b, a and a.
    assert_figures(row, {"coverage@1": 40, "articles_shown@1": 2, "live_articles": 5})
    assert (row["protocol"], row["impressions"], row["candidate_recall"]) == ("replay", 3, None)


def test_slices_are_by_what_was_known_before_the_click(site):
    stories = pl.DataFrame({"id": ["a", "b"], "story": "s"})
    groups = pl.concat([GraphFrames().groups, stories], how="diagonal")
    row = rows_of(replace(site, read_graph=lambda: GraphFrames(groups=groups)))["most-read"]
    sizes = {"new_readers": 2, "regular_readers": 0, "new_articles": 1, "first_clicks": 3}
    assert_figures(row, {f"{scope}.clicks": size for scope, size in sizes.items()})
    assert_figures(row, {"same_story.clicks": 1, "same_story.mrr@5": 100})
    assert_figures(row, {"new_readers.mrr@5": 35, "new_articles.mrr@5": 20})


def test_a_models_feeds_are_those_that_recommend_gives_and_retrieval_is_shared(site, monkeypatch):
    places = [
        1 + ids(feed(site, Popular(), user_id=reader, at=time - SECOND)).index(id)
        for reader, id, time in LATER.clicks.rows()
    ]
    retrieved, retrieve = [], pipeline.retrieve
    monkeypatch.setattr(pipeline, "retrieve", lambda *a: retrieved.append(1) or retrieve(*a))
    rows = rows_of(site, "popular", "content")
    assert list(rows) == ["popular", "content", "untrained", "most-read"]
    mrr = 100 * np.mean(1 / np.array(places))
    expected = {"mrr@10": mrr, "vs_most-read.mrr@10": mrr - 170 / 3, "candidate_recall": 100}
    assert_figures(rows["popular"], expected)
    assert len(retrieved) == 3


def test_no_feed_knows_the_click_that_it_is_asked_about(site):
    burst = clicks_of("later", *((f"u{n}", "d", 10) for n in range(50)))
    rows = rows_of(replace(site, logs=[PAST, burst]), cutoffs=[1], clicks=20)
    assert [(row["hit@1"], row["impressions"]) for row in rows.values()] == [(0, 20)] * 2


def test_clicks_that_no_feed_could_lead_to_are_skipped(site):
    rows = ("r0", 10, "", "a c", "a"), ("u", 10, "", "a gone", "gone"), ("u", 10, "", "a b", "a")
    dataset = replace(site, logs=[PAST, impressions_of("later", *rows)])
    assert rows_of(dataset, "popular")["popular"]["protocol"] == "frozen"
    assert_figures(rows_of(dataset, replay=True)["most-read"], {"skipped": 2, "mrr@5": 100})
    with pytest.raises(NewskgError, match="no click to replay"):
        rows_of(replace(site, logs=[PAST, impressions_of("later", *rows[:2])]), replay=True)


def test_a_served_click_is_replayed_as_of_its_feed(site):
    served = {"impression_id": "i", "user_id": "u", "time": at(10), "shown": ["a", "b"]}
    click = {"impression_id": "i", "user_id": "u", "time": at(10.1), "article_id": "b"}
    events = pl.DataFrame([served | {"serial": 1}, click | {"serial": 2}], EVENTS)
    logs = [PAST, impressions_log(events, CLICKS.to_frame()), clicks_log(events)]
    rows = rows_of(replace(site, logs=logs, events=events), log=SERVED, replay=True)
    assert_figures(rows["most-read"], {"mrr@5": 50, "new_readers.clicks": 1})


def test_with_no_articles_an_id_can_be_offered_once_it_has_been_clicked(site):
    rows = rows_of(replace(site, articles=articles_of(), built=False), "popular")
    assert_figures(rows["most-read"], {"mrr@5": 50})
    assert_figures(rows["popular"], {"hit@5": 200 / 3, "candidate_recall": 200 / 3})


def test_a_users_model_does_not_take_the_row_of_a_baseline(site):
    train(site, "usercf", log="past", name="most-read")
    assert list(rows_of(site, "most-read")) == ["most-read@1", "untrained", "most-read"]


def test_scores_that_are_no_numbers_are_refused(site, monkeypatch):
    monkeypatch.setattr(Popular, "score", lambda self, q: q.impressions.shown.values * np.nan)
    with pytest.raises(NewskgError, match=r"'popular' cannot rank a feed.*not numbers"):
        rows_of(site, "popular")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replay": True, "protocol": "live"}, "do not go with"),
        ({"replay": False, "clicks": 5}, "do not go with"),
        ({"clicks": 0}, "Replay from 1 to"),
        ({"cutoffs": [1001]}, "at most 1,000"),
        ({"lists": 5}, "'untrained' is measured only in a replay"),
    ],
)
def test_impossible_options_are_refused(site, options, message):
    with pytest.raises(NewskgError, match=message):
        rows_of(site, "untrained", **options)


@pytest.fixture
def busy(site, monkeypatch):
    """All later clicks are on the most read. `usercf` puts it first, or last with the seed 1."""

    def score(model, candidates, explain):
        return Dictated(text={"a": -9.0 if model.k else 9.0}).score_next_click(candidates, explain)

    fitted = FitResult(validation_auc=90)
    monkeypatch.setattr(UserCf, "fit", lambda data, config: (UserCf(config, data.seed), fitted))
    monkeypatch.setattr(UserCf, "score_next_click", score)
    later = clicks_of("later", *((f"u{n}", "a", 10 + n / 1000) for n in range(100)))
    return replace(site, logs=[PAST, later])


def runs(dataset):
    return default_model(dataset.models, "usercf", "cpu") is not None


def test_a_version_that_loses_to_most_read_never_ranks_a_feed(busy, caplog):
    first = train(busy, "usercf", log="past", seed=1)
    assert (first.loses_to_most_read, first.replay_mrr, first.most_read_mrr) == (True, 20, 100)
    assert "loses to most read" in caplog.text
    assert "on 100 clicks after its training data" in caplog.text
    assert not runs(busy)

    second = train(busy, "usercf", log="past")
    assert (second.loses_to_most_read, second.live, runs(busy)) == (False, True, True)

    third = train(busy, "usercf", log="past", seed=1)
    assert (third.live, third.decision, runs(busy)) == (False, "It loses to most read.", True)
    registry.promote(busy.models, "usercf", 3)
    assert not runs(busy)
    assert default_model(busy.models, "usercf@3", "cpu") is None


def test_a_stored_version_with_no_result_keeps_running(busy):
    train(busy, "usercf", log="past", seed=1)
    path = current_version(busy.models / "usercf") / "card.json"
    card = json.loads(path.read_text())
    added = "loses_to_most_read", "replay_mrr", "most_read_mrr", "against_most_read"
    path.write_text(json.dumps({key: card[key] for key in card if key not in added}))
    assert runs(busy)


def test_with_too_few_clicks_nothing_is_refused(busy):
    few = replace(busy.logs[1], clicks=busy.logs[1].clicks.head(99))
    card = train(replace(busy, logs=[PAST, few]), "usercf", log="past", seed=1)
    assert (card.loses_to_most_read, runs(busy)) == (None, True)


def test_with_nothing_later_the_end_of_its_own_log_is_used_even_if_the_graph_is_down(busy, caplog):
    def unreachable():
        raise NewskgError("Neo4j does not answer.")

    rows = [(f"u{n}", "a", 10 + n / 1000) for n in range(700)]
    dataset = replace(busy, logs=[clicks_of("all", *rows)], read_graph=unreachable)
    card = train(dataset, "usercf", log="all", seed=1)
    assert card.loses_to_most_read
    assert "105 clicks from the end of its own training data" in card.against_most_read
    assert "checked without the graph. Neo4j does not answer." in caplog.text
