"""Files longer than a batch: what is settled for a whole file holds across its batches."""

import json
from datetime import UTC, datetime

import pytest

from newsdata import spool
from newsdata.readers import limits, parquet
from newskg import Workspace
from tests.newsdata import writers


@pytest.fixture(autouse=True)
def batches_of_two(monkeypatch):
    monkeypatch.setattr(spool, "BATCH_ROWS", 2)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)


def test_a_date_in_the_last_batch_settles_day_and_month_in_the_first(saved):
    result = saved("a.csv", "title,date\nA,03/04/2024\nB,\nC,\nD,\nE,28/03/2024\n")
    assert result.column("published_at")[0] == datetime(2024, 4, 3, tzinfo=UTC)


def test_an_id_that_comes_again_in_another_batch_is_a_correction(tmp_path):
    (tmp_path / "a.csv").write_text("id,title\n1,Port opens\n2,B\n3,C\n1,Port opens again\n")
    articles = Workspace(tmp_path / "workspace").articles
    assert articles.ingest(tmp_path / "a.csv").problems == []
    assert (len(articles), articles.get("1").title) == (3, "Port opens again")


def test_a_key_may_first_appear_in_a_later_batch(saved):
    rows = [{"title": "A"}, {"title": "B"}, {"headline": "C", "section": "Sport"}]
    result = saved("a.jsonl", writers.lines(rows))
    assert result.column("title") == ["A", "B", "C"]
    assert result.column("category") == [None, None, "Sport"]


def test_rows_of_parquet_are_numbered_through_the_file(saved):
    result = saved("a.parquet", writers.parquet({"title": ["A", "B", "C", "D", None]}))
    assert (result.column("title"), result.problems[0].line) == (["A", "B", "C", "D"], 5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"text,content\nA,\nB,\nC,D\n"),
        ("a.csv", b"title,date\nA,28/03/2024\nB,\nC,03/28/2024\n"),
        ("a.json", b'[{"title": "A"}, {"title": "B"}, {"title": "C"}, {"title": '),
    ],
    ids=["columns that clash", "both orders of dates", "cut off"],
)
def test_a_fault_at_the_end_that_spoils_the_file_stores_none_of_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    articles = Workspace(tmp_path / "workspace").articles
    (problem,) = articles.ingest(tmp_path / name).problems
    assert (problem.line, len(articles)) == (None, 0)


def test_every_batch_of_a_folder_and_of_a_table_is_stored(tmp_path):
    (tmp_path / "news").mkdir()
    for number in range(4):
        (tmp_path / "news" / f"{number}.txt").write_text(f"Title {number}\nBody")
    (tmp_path / "news" / "more.csv").write_text("title\nA\nB\nC\n")
    articles = Workspace(tmp_path / "workspace").articles
    assert articles.ingest(tmp_path / "news").tallies[0].added == len(articles) == 7


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_read_through_a_window_and_a_fault_keeps_its_place(
    saved, monkeypatch, indent
):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 30)
    titles = [f"Story {number}" for number in range(20)]
    text = json.dumps([{"title": title} for title in titles], indent=indent)
    assert saved("a.json", text).column("title") == titles
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(broken := text.replace('"Story 17"', "oops"))
    place = f"line {whole.value.lineno}, column {whole.value.colno}."
    assert saved("a.json", broken).cause.endswith(place)
