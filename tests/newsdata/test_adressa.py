"""On events written from the format's description."""

from datetime import UTC, datetime

from newskg import Workspace
from tests.newsdata.writers import event, lines

NEW_YEAR = 1483228800
PROFILE = [
    {"item": "tromsø", "groups": [{"group": "location", "count": 2, "weight": 0.9}]},
    {"item": "stein", "groups": [{"group": "person", "count": 1, "weight": 0.5}]},
    {"item": "ras", "groups": [{"group": "concept", "count": 1, "weight": 0.5}]},
]
ARTICLE = {
    "id": "9f3a",
    "title": "Ras av stein i Tromsø",
    "canonicalUrl": "http://example.org/ras.ece",
    "publishtime": "2016-12-31T17:13:57.000Z",
    "category1": "nyheter|nord",
    "profile": PROFILE,
}


def test_views_are_clicks_and_describe_their_article(saved):
    events = [
        event("cx:1", NEW_YEAR),
        event("cx:1", NEW_YEAR + 5, **ARTICLE),
        event("cx:2", NEW_YEAR + 9, id="9f3a", title=ARTICLE["title"], activeTime=3),
        event("cx:2", NEW_YEAR + 20, id="untitled"),
    ]
    result = saved("one_week/20170101", lines(events) + b'{"userId": ')
    assert result.logs["one_week"].clicks.rows() == [
        (user, article, datetime(2017, 1, 1, 0, 0, second, tzinfo=UTC))
        for user, article, second in [
            ("cx:1", "9f3a", 5),
            ("cx:2", "9f3a", 9),
            ("cx:2", "untitled", 20),
        ]
    ]
    # `stein` is a stone here, and only a name with a capital.
    place = {"field": "title", "start": 15, "end": 21, "qid": None, "label": None, "type": "Place"}
    assert result.articles == [
        {
            "id": "9f3a",
            "title": "Ras av stein i Tromsø",
            "url": "http://example.org/ras.ece",
            "category": "nyheter",
            "published_at": datetime(2016, 12, 31, 17, 13, 57, tzinfo=UTC),
            "language": "nb",
            "annotations": [place],
        }
    ]
    assert [problem.line for problem in result.problems] == [5]


def test_a_newsrooms_own_log_with_the_same_keys_is_a_table_of_clicks(saved):
    result = saved("own.jsonl", lines([event("u", NEW_YEAR, id="event-1", articleId="a")]))
    assert result.logs["own"].clicks["article_id"].to_list() == ["a"]


def test_a_folders_days_are_one_log_and_a_second_ingest_adds_nothing(tmp_path):
    (week := tmp_path / "one_week").mkdir()
    for day in (1, 2):
        view = event("cx:1", NEW_YEAR + 86_400 * day, **ARTICLE)
        (week / f"2017010{day}").write_bytes(lines([view]))
    workspace = Workspace(tmp_path / "workspace")
    added = [{t.what: t.added for t in workspace.articles.ingest(week).tallies} for _ in range(2)]
    assert added == [{"articles": 1, "log one_week": 2}, {"articles": 0, "log one_week": 0}]
