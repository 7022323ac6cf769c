from datetime import UTC, datetime

import pytest

from tests.newsdata.writers import parquet

DAYS = [datetime(2023, 5, day, 7) for day in range(15, 20)]
ARTICLES = {
    "article_id": [1, 2, 3],
    "title": ["Sne i Århus", "Havnen åbner", ""],
    "subtitle": ["Meget sne", "", ""],
    "published_time": DAYS[:3],
    "category": [118, 142, 118],
    "category_str": ["nyheder", "sport", "nyheder"],
    "subcategory": [[130], [], []],
    "total_pageviews": [9, 9, 9],
}
HISTORY = {"user_id": [5], "article_id_fixed": [[2, 1]], "impression_time_fixed": [DAYS[1::-1]]}
BEHAVIORS = {
    "impression_id": [11, 10, 12],
    "user_id": [5, 5, 6],
    "impression_time": [DAYS[4], DAYS[3], DAYS[3]],
    "article_ids_inview": [[1, 2], [2, 1, 9], [1]],
    "article_ids_clicked": [[2, 2], [9], []],
    "next_read_time": [1.0, 2.0, 3.0],
}


@pytest.fixture
def split(tmp_path):
    def write(behaviors=BEHAVIORS):
        (tmp_path / "train").mkdir(exist_ok=True)
        files = {"articles": ARTICLES, "train/history": HISTORY, "train/behaviors": behaviors}
        for name, columns in files.items():
            (tmp_path / f"{name}.parquet").write_bytes(parquet(columns))
        return tmp_path / "train"

    return write


def test_a_split_brings_its_danish_articles_and_nothing_from_the_future(split, reading):
    result = reading(split())
    assert (result.column("id"), result.problems) == (["1", "2"], [])
    assert result.articles[0] == {
        "id": "1",
        "title": "Sne i Århus",
        "abstract": "Meget sne",
        "category": "nyheder",
        "published_at": datetime(2023, 5, 15, 7, tzinfo=UTC),
        "language": "da",
    }
    assert reading(split().parent).articles == result.articles


def test_labels_match_the_candidates_and_a_history_is_stored_once_oldest_first(split, reading):
    assert reading(split()).logs["train"].impressions.drop("time").rows() == [
        ("11", "5", None, ["1", "2"], [False, True]),
        ("10", "5", ["1", "2"], ["2", "1", "9"], [False, False, True]),
        ("12", "6", [], ["1"], [False]),
    ]


def test_the_test_split_has_no_labels_and_repeats_the_id_0(split, reading):
    test = {name: cells for name, cells in BEHAVIORS.items() if name != "article_ids_clicked"}
    impressions = reading(split(test | {"impression_id": [7, 0, 0]})).logs["train"].impressions
    assert impressions["impression_id"].to_list() == ["7", "0", "0#2"]
    assert impressions["clicked"].to_list() == [None] * 3


def test_a_split_without_its_history_says_so(split, reading):
    (folder := split()).joinpath("history.parquet").unlink()
    assert "needs its split's history.parquet" in reading(folder).cause
