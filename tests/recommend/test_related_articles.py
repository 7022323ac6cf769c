"""Related articles: their ranking, their reasons, and where their embeddings come from."""

import json
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from newsdata.settings import write_setting
from newskg import Workspace, encoding
from newskg.live import encoding as live_encoding
from recommend.feed import Request
from recommend.feed.related import SHORTLIST, related
from recommend.graph import GROUPS
from recommend.text.sentence_embeddings import cache_folder, text_keys, write_cache_file
from tests.recommend.feeds import ids, snapshot_of
from tests.recommend.simulated import articles_of, at, dataset_of, graph_of

SOURCE = "Harbour pilots strike over winter pay"


def lists(folder, titles, vectors=None, graph=None, fillers=20, **fields):
    """The list of the article `source`. `vectors` are put in the cache, by id."""
    titles = {"source": SOURCE} | titles | {f"f{n}": f"F{n}" for n in range(fillers)}
    rows = ({"id": id, "title": title} | fields.get(id, {}) for id, title in titles.items())
    dataset = replace(dataset_of(folder, articles_of(*rows), graph=graph), sentence_encoder="mine")
    if vectors:
        keys = text_keys(pl.Series([titles[id] for id in vectors]))
        cached = pl.DataFrame({"key": keys, "vector": np.array([*vectors.values()], np.float32)})
        write_cache_file(cached, "mine", dataset.cache)
    context = snapshot_of(dataset).at(at(2000).timestamp())
    context.articles.embeddings.read_cache()
    return related(context, context.articles.position["source"], None, Request(5))


def test_embeddings_find_other_words_and_see_through_the_same_ones(tmp_path):
    titles = {"alike": "Port crews walk out", "pun": "Winter pay channel orders sitcom shows"}
    assert ids(lists(tmp_path / "words", titles)) == ["pun"]
    vectors = {"source": [1, 0], "alike": [0.8, 0.6], "pun": [0, 1]}
    assert ids(lists(tmp_path, titles, vectors)) == ["alike"]


def test_an_article_that_is_not_encoded_yet_is_found_by_its_words(tmp_path):
    titles = {"alike": "Port crews walk out", "new": "Harbour pilots end their walkout"}
    found = lists(tmp_path, titles, {"source": [1, 0], "alike": [0.8, 0.6]})
    assert set(ids(found)) == {"alike", "new"}


def test_an_archive_larger_than_the_shortlist_is_searched_by_words_and_by_names(tmp_path):
    titles = {"words": "Harbour pilots end their walkout", "name": "Port crews walk out"}
    graph = graph_of({"source": ["Norvik"], "name": ["Norvik"]})
    vectors = {"source": [1, 0], "name": [0.8, 0.6]}
    found = lists(tmp_path, titles, vectors, graph, fillers=SHORTLIST + 1)
    assert {item.article_id: item.why for item in found} == {
        "words": "On a similar subject.",
        "name": "Also about Norvik.",
    }


def test_a_name_in_common_does_not_fill_a_place(tmp_path):
    graph = graph_of({"source": ["Oslo", "Norvik"], "other": ["Oslo", "Rovers"]})
    assert lists(tmp_path, {"other": "Rovers lift cup"}, graph=graph) == []


def test_a_passing_mention_is_not_given_as_the_reason(tmp_path):
    graph = graph_of({"source": ["Oslo"], "next": ["Oslo"]})
    graph = replace(graph, mentions=graph.mentions.with_columns(salience=0.1))
    [item] = lists(tmp_path, {"next": "Harbour pilots end their walkout"}, graph=graph)
    assert item.why == "On a similar subject."


def test_each_part_of_a_story_is_listed_once_and_placed_in_time(tmp_path):
    titles = {
        "before": "Harbour pilots threaten strike action soon",
        "after": "Winter pay offer ends harbour dispute",
        "copy": "Winter pay offer ends harbour dispute",
    }
    groups = pl.DataFrame([(id, "s", None) for id in ("source", *titles)], GROUPS, orient="row")
    dates = {id: {"published_at": at(-48 if id == "before" else 48)} for id in titles}
    found = lists(tmp_path, titles, graph=replace(graph_of({}), groups=groups), **dates)
    assert sorted((item.title, item.why) for item in found) == [
        (titles["before"], "Earlier in this story."),
        (titles["after"], "Later in this story."),
    ]


@pytest.fixture
def paper(tmp_path, encoder):
    """The encoder reads every word that it does not know alike, so `b` means what `a` does."""
    titles = {"a": "Alpha beta", "b": "Gamma delta", "c": "rocket orbit"}
    rows = [
        {"id": id, "title": title, "published_at": at(hours).isoformat()}
        for hours, (id, title) in enumerate(titles.items())
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    workspace = Workspace(tmp_path / "paper")
    workspace.articles.ingest(tmp_path / "a.jsonl")
    write_setting(workspace.path, "models.sentence_encoder", encoder)
    return workspace


def cached(workspace):
    """The keys of each cache file, the oldest file first."""
    paths = workspace.storage.cache.glob("sentences/*/*.parquet")
    paths = sorted(paths, key=lambda path: path.stat().st_mtime_ns)
    return [pl.read_parquet(path)["key"].to_list() for path in paths]


def keys(*texts):
    return text_keys(pl.Series(texts)).to_list()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_articles_are_encoded_once_the_newest_first(paper, monkeypatch):
    monkeypatch.setattr(encoding, "FIRST_FILE", 1)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    paper.articles.put({"id": "embargoed", "title": "Secret", "published_at": tomorrow})
    assert (paper.models.encode(), paper.models.encode()) == (3, 0)
    assert sorted(cached(paper), key=len) == [
        keys("rocket orbit"),
        keys("Gamma delta", "Alpha beta"),
    ]


def test_with_no_encoder_nothing_is_encoded(paper):
    write_setting(paper.path, "models.sentence_encoder", "none")
    assert (paper.models.encode(), cached(paper)) == (0, [])


def test_an_article_removed_while_it_is_encoded_or_later_leaves_no_vector(paper, monkeypatch):
    encode_texts = encoding.encode_texts

    def remove_meanwhile(*arguments):
        paper.articles.remove("b")
        return encode_texts(*arguments)

    monkeypatch.setattr(encoding, "encode_texts", remove_meanwhile)
    paper.models.encode()
    assert cached(paper) == [keys("rocket orbit", "Alpha beta")]
    paper.articles.remove("a")
    assert cached(paper) == [keys("rocket orbit")]


def test_a_live_feed_encodes_in_the_background_and_keeps_it_through_a_change(paper, monkeypatch):
    monkeypatch.setattr(live_encoding, "REST_AT_START", 0)
    with paper.feed.live(build=False) as live:
        assert live.related("a") == []
        until(lambda: ids(live.related("a")) == ["b"])
        for path in paper.storage.cache.glob("sentences/*/*.parquet"):
            path.unlink()
        paper.articles.put({"id": "0", "title": "goal cup"})
        live.settle()
        assert (live.state.articles, ids(live.related("a"))) == (4, ["b"])


def test_a_feed_without_its_embeddings_is_not_degraded(paper, encoder, caplog):
    folder = cache_folder(paper.storage.cache, encoder)
    folder.mkdir(parents=True)
    (folder / "damaged.parquet").write_text("Not Parquet", encoding="utf-8")
    paper.articles.put({"id": "d", "title": "Alpha beta epsilon zeta", "published_at": at(99)})
    with paper.feed.live(build=False) as live:
        until(lambda: "could not be encoded" in caplog.text)
        assert (ids(live.related("a")), live.state.problem) == (["d"], None)
