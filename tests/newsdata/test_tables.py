import gzip
import json
from datetime import UTC, date, datetime

import polars as pl
import pytest

ARTICLES = [
    {
        "id": "007",
        "title": "Zoë wins",
        "body": 'She said "yes", twice.\nThen she left.',
        "published_at": datetime(2024, 3, 28, tzinfo=UTC),
    },
    {"id": "7", "title": "NA", "body": None, "published_at": datetime(2024, 3, 4, tzinfo=UTC)},
]
CLEAN = (
    "id,title,body,published_at\n"
    '007,Zoë wins,"She said ""yes"", twice.\nThen she left.",2024-03-28\n'
    "7,NA,,2024-03-04\n"
)


def separated_by(separator):
    return CLEAN.replace(", twice", "\0").replace(",", separator).replace("\0", ", twice")


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "pipes": separated_by("|"),
    "a space after each comma": separated_by(", "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header case and spaces": CLEAN.replace(
        "id,title,body,published_at", "ID, Title ,BODY,Published At"
    ),
    "usual names": CLEAN.replace("id,title,body,published_at", "article_id,headline,text,date"),
    "empty rows": "\n" + CLEAN.replace("\n7,", "\n\n,,,\n7,") + ",,,\n\n",
    "a title above the header": "Title\nExported on Monday, by the desk\n\n" + CLEAN,
    "Excel's separator hint": "sep=;\n" + separated_by(";"),
    "trailing separators": CLEAN.replace("_at\n", "_at,,\n").replace("-28\n", "-28,,\n"),
    "a repeated header": CLEAN.replace("\n7,", "\nid,title,body,published_at\n7,"),
    "day first": CLEAN.replace("2024-03-28", "28/03/2024").replace("2024-03-04", "04/03/2024"),
    "month first": CLEAN.replace("2024-03-28", "3/28/24").replace("2024-03-04", "3/4/24"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(saved, way):
    result = saved("articles.CSV", SAVED_AS[way])
    assert result.problems == []
    assert result.articles == ARTICLES


def test_json_lines_gzip_and_parquet_read_as_csv_does(saved, reading, tmp_path):
    lines = "\n\n".join(json.dumps(article, default=str) for article in ARTICLES)
    pl.DataFrame(ARTICLES).write_parquet(tmp_path / "a[1].parquet")
    assert saved("a.jsonl", lines).articles == ARTICLES
    assert saved("a.csv.gz", gzip.compress(CLEAN.encode())).articles == ARTICLES
    assert reading(tmp_path / "a[1].parquet").articles == ARTICLES


def test_ids_and_titles_are_kept_as_typed(saved):
    lines = '{"id": 1234567890123456789, "title": "null"}\n{"id": "007", "title": 1984}'
    assert saved("a.jsonl", lines).articles == [
        {"id": "1234567890123456789", "title": "null"},
        {"id": "007", "title": "1984"},
    ]


def test_parquet_types_become_text_and_times(reading, tmp_path):
    table = {"id": [7.0], "title": ["A"], "date": [date(2024, 3, 4)], "tags": [["x"]]}
    pl.DataFrame(table).write_parquet(tmp_path / "a.parquet")
    expected = {"id": "7", "title": "A", "published_at": datetime(2024, 3, 4, tzinfo=UTC)}
    assert reading(tmp_path / "a.parquet").articles == [expected]


def test_the_body_is_stored_as_given_so_that_offsets_hold(saved):
    assert saved("a.jsonl", json.dumps({"body": " A\r\nB\n"})).column("body") == [" A\r\nB\n"]


def test_an_article_without_an_id_is_known_by_its_url_or_its_text(saved):
    first = saved("a.csv", "title,url\nOld,https://example.org/1\nPlain,\nOther,\n").column("id")
    second = saved("b.csv", "title,url\nNew,https://example.org/1\nPlain,\n").column("id")
    assert len(set(first)) == 3
    assert second == first[:2]


def test_each_bad_row_is_reported_with_its_line_and_the_rest_is_taken(saved):
    result = saved(
        "a.csv",
        'id,title,body,date\n1,Good,"Two\nlines",\n2,,,2024-01-01\n3,One,two,three,four\n'
        '4,"Never closed,,\n5,Good,"Text",\n6,Late,,soon\n7,Short\n8,Old,,\n8,New,,\n',
    )
    assert result.column("id") == ["1", "5", "8"]
    assert result.column("title")[-1] == "New"
    causes = {problem.line: problem.cause for problem in result.problems}
    expected = {
        4: "neither a title nor a body",
        5: "has 5 cells",
        6: "quote is not closed",
        8: "'soon' is not a whole date",
        9: "has 2 cells",
        10: "line 11 has the same id",
    }
    assert causes.keys() == expected.keys()
    assert all(expected[line] in causes[line] for line in expected)
    assert "a.csv, line 4: " in str(result.problems[0])


def test_bad_json_lines_are_reported(saved):
    lines = ['{"title": "Good"}', '{"title": ', "[1]", '{"title": "\\ud83d"}', "[" * 100_000]
    result = saved("a.jsonl", "\n".join([*lines, '{"title": "A", "source": {"name": "B"}}']))
    assert result.column("title") == ["Good"]
    assert [problem.line for problem in result.problems] == [2, 3, 4, 5, 6]
    assert "--column source=" in result.problems[-1].cause


def test_an_article_past_the_limit_is_refused(saved):
    result = saved("a.jsonl", json.dumps({"body": "a" * 1_000_001}))
    assert result.articles == []
    assert "limit of 1,000,000 characters" in result.cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,title\n", "has no rows"),
        ("a.csv", "key,rubrik\n1,A\n", "Its columns are: 'key', 'rubrik'"),
        ("a.csv", "title,Title\nA,B\n", "two columns named"),
        ("a.csv", "text,content\nA,B\n", "both 'text' and 'content' could be the body"),
        ("a.csv", "title\nZoë\n".encode("cp1252"), "--encoding"),
        ("a.csv", "user_id,article_id\n1,2\n", "--column time="),
        ("a.csv", "user_id,article_id,date,time\n1,2,2024-03-04,09:30\n", "time of day in another"),
        ("a.json", '[\n{"title": "A"}]', "not JSON Lines"),
        ("a.parquet", "not Parquet", "is not a Parquet file"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        ("a.pdf", "%PDF", "newskg reads .jsonl"),
    ],
)
def test_an_unreadable_file_gets_one_message_with_the_cause(saved, name, content, cause):
    result = saved(name, content)
    assert result.articles == []
    assert cause in result.cause


def test_options_name_the_encoding_and_the_columns(saved):
    content = "key,rubrik,title\n1,Zoë,Editor\n".encode("cp1252")
    result = saved("a.csv", content, encoding="cp1252", columns={"id": "key", "title": "Rubrik"})
    assert result.articles == [{"id": "1", "title": "Zoë"}]
    assert "no column 'rubric'" in saved("a.csv", "title\nA", columns={"body": "rubric"}).cause


def test_languages_become_codes(saved):
    result = saved("a.csv", "title,lang\nA,en-GB\nB,Danish\nC,NO\nD,\nE,Klingon\n")
    assert result.column("language") == ["en", "da", "nb", None]
    assert "'Klingon'" in result.cause


def test_clicks_become_a_log_named_after_their_file(saved):
    content = "User ID;Article;Timestamp;Title\n007;a;1711617000;A\n;a;1711617000;A\n"
    result = saved("monday.csv", content)
    time = datetime(2024, 3, 28, 9, 10, tzinfo=UTC)
    assert result.logs["monday"].clicks.rows() == [("007", "a", time)]
    assert (result.problems[0].line, result.cause) == (3, "has no user_id.")


def test_a_row_marked_as_not_clicked_is_no_click(saved):
    content = "user_id,article_id,time,clicked\nu,a,2024-03-04,1\nu,b,2024-03-04,0\n"
    result = saved("c.csv", content)
    assert result.logs["c"].clicks["article_id"].to_list() == ["a"]
    assert "not clicked" in result.cause
