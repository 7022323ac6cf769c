"""`recommend --users`: many readers' feeds at once."""

import pytest

from newsdata.errors import NewskgError
from tests.newskg.stories import write_clicks, write_csv


def test_each_reader_gets_their_own_feed_and_unknown_ones_are_told_once(workspace, run, tmp_path):
    workspace.articles.ingest(write_clicks(tmp_path))
    users = ["u3", "=new", "u0", "u3", "other"]
    file = write_csv(tmp_path / "list.csv", ("Name", "User ID"), [("A, B", id) for id in users])
    done = run("recommend", "--users", file, "-k", 2, "--at", "2025-04-01", "--format", "json")
    places = [(row["user_id"], row["rank"]) for row in done.rows]
    assert places == [(id, rank) for id in ("u3", "=new", "u0", "other") for rank in (1, 2)]
    # u3 has read a4 to a6, and u0 a1 to a3.
    assert {row["article_id"] for row in done.rows[:2]} < {"a1", "a2", "a3"}
    assert {row["article_id"] for row in done.rows[4:6]} < {"a4", "a5", "a6"}
    assert done.err.count("new reader's feed") == done.err.count("No model is trained") == 1
    assert "2 of 4 (=new, other)" in done.err
    assert workspace.storage.logs.names() == ["clicks"]

    alone = workspace.feed.recommend("u0", k=3, at="2025-04-01")
    rows = workspace.feed.recommend_many(["u0"], k=3, at="2025-04-01")
    assert rows.to_polars().drop("user_id", "rank").equals(alone.to_polars())


def test_too_many_rows_and_mixed_options_are_refused(workspace, run):
    with pytest.raises(NewskgError, match="limit of 1,000,000 rows"):
        workspace.feed.recommend_many(map(str, range(1_001)), k=1_000)
    with pytest.raises(NewskgError, match="must be text"):
        workspace.feed.recommend_many([7])
    assert "only one of" in run("recommend", "--user", "u1", "--users", "list.csv").err
    assert "There is no file list.csv" in run("recommend", "--users", "list.csv").err
