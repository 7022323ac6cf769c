import gzip
import json
from datetime import UTC, date, datetime, time

import polars as pl
import pytest

from tests.newsdata.writers import parquet, workbook

MORNING = datetime(2024, 3, 28, 9, 10, tzinfo=UTC)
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
    "a line break in a heading": CLEAN.replace("published_at", '"Published\nat"'),
    "headings that look like patterns": CLEAN.replace("id,title", "^id$,*title*"),
    "usual names": CLEAN.replace("id,title,body,published_at", "article_id,headline,text,date"),
    "empty rows": "\n" + CLEAN.replace("\n7,", "\n\n,,,\n7,") + ",,,\n\n",
    "a title above the header": "Title\nExported on Monday, by the desk\n\n" + CLEAN,
    "Excel's separator hint": "sep=;\n" + separated_by(";"),
    "trailing separators": CLEAN.replace("_at\n", "_at,,\n").replace("-28\n", "-28,,\n"),
    "a repeated header": CLEAN.replace("\n7,", "\nid,title,body,published_at\n7,"),
    "padding with NUL": CLEAN.replace("wins", "wins\0\0"),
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
    assert reading(tmp_path / "a.parquet").articles == [expected | {"tags": ["x"]}]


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
        '4,"Never closed,,\n5,Good,"Text",\n6,Late,,soon\n7,Short\n8,New,,\n',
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
    }
    assert causes.keys() == expected.keys()
    assert all(expected[line] in causes[line] for line in expected)
    assert "a.csv, line 4: " in str(result.problems[0])


def test_bad_json_lines_are_reported(saved):
    lines = ['{"title": "Good"}', '{"title": ', "[1]", '{"title": "\\ud83d"}', "[" * 100_000]
    result = saved("a.jsonl", "\n".join([*lines, '{"title": "A", "source": {"desk": "B"}}']))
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
        ("a.csv", "# Export\n\nkey,rubrik\n1,A\n", "Its columns are: 'key', 'rubrik'"),
        ("a.csv", "title,Title\nA,B\n", "two columns named"),
        ("a.csv", "text,content\nA,B\n", "both 'text' and 'content' could be the body"),
        ("a.csv", "title\nZoë\n".encode("cp1252"), "--encoding"),
        ("a.csv", "user_id,article_id\n1,2\n", "--column time="),
        ("a.csv", "id,title\n1.23457E+18,A\n", "a spreadsheet has rounded the id 1.23457E+18"),
        ("a.csv", "<!DOCTYPE html><title>Sign in</title>", "an XML or HTML page, not a table"),
        ("a.json", '[\n{"title": "A"},\n{"title": ', "is not JSON, or is cut off"),
        ("a.json", '{"a": [{"title": "A"}], "b": [{"title": "B"}]}', "in both 'a' and 'b'"),
        ("a.xlsx", "id,title\n", "is not an xlsx workbook"),
        ("a.parquet", parquet({"title": [b"\xff"]}), "column title holds Binary values"),
        ("caf\udce9.txt", "Title\nBody", "a name that is not UTF-8"),
        ("a.parquet", "not Parquet", "is not a Parquet file"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        ("a.pdf", "%PDF", "newskg reads .csv"),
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
    assert result.logs["monday"].clicks.rows() == [("007", "a", MORNING)]
    assert (result.problems, result.skipped) == ([], {"with no reader": 1})


def test_a_row_marked_as_not_clicked_is_no_click(saved):
    content = "user_id,article_id,time,clicked\nu,a,2024-03-04,1\nu,b,2024-03-04,0\n"
    result = saved("c.csv", content)
    assert result.logs["c"].clicks["article_id"].to_list() == ["a"]
    assert (result.problems, result.skipped) == ([], {"marked as not clicked": 1})


def test_a_date_and_a_time_of_day_in_two_columns_are_joined(saved):
    header = ["user", "article", "Date", "Time"]
    text = saved("c.csv", ",".join(header) + "\nu,a,28/03/2024,9:10 AM\n")
    sheet = saved("c.xlsx", workbook(c=[header, ["u", "a", date(2024, 3, 28), time(9, 10)]]))
    assert text.logs["c"].clicks.rows() == sheet.logs["c"].clicks.rows() == [("u", "a", MORNING)]


def test_stray_quotes_between_tabs_join_no_rows(saved):
    titles = ['"Never closed', "Plain", 'Snow reaches 12"', '"First words" and the rest']
    rows = "".join(f"{n}\t{title}\n" for n, title in enumerate(titles))
    assert saved("a.tsv", "id\ttitle\n" + rows).column("title") == titles


def test_a_spreadsheets_unicode_text_is_a_table_and_not_one_article(saved):
    content = separated_by("\t").encode("utf-16")
    assert saved("export.txt", content, encoding="utf-16").articles == ARTICLES


@pytest.mark.parametrize(
    "layout",
    [
        "[%s, %s]",
        '{"title": "Export", "articles": [%s,\n%s]}',
        '{"response": {"total": 2, "results": [%s, %s]}}',
        "%s\n%s",
    ],
)
def test_json_is_read_bare_wrapped_or_as_jq_prints_it(saved, layout):
    objects = tuple(json.dumps(article, default=str, indent=2) for article in ARTICLES)
    assert saved("a.json", layout % objects).articles == ARTICLES


def test_an_article_with_a_list_of_related_ones_is_still_one_article(saved):
    assert saved("a.json", '{"title": "A", "related": [{"title": "B"}]}').column("title") == ["A"]


def test_the_message_about_an_inner_object_names_the_option_that_reads_it(saved):
    content = '[{"title": "A", "source": {"id": 1, "label": "Daily"}}]'
    assert "item 1: source is" in str(saved("a.json", content).problems[0])
    assert "--column source=source.label" in saved("a.json", content).cause
    chosen = saved("a.json", content, columns={"source": "source.label"})
    assert chosen.column("source") == ["Daily"]


def test_each_visible_sheet_is_read_below_its_title(saved, caplog):
    content = workbook(
        notes=[["Made on Monday"]],
        stories=[[], [None, "All stories"], [None, "ID", "Headline"], [None, 7, 1984], [None, 8]],
        hidden=[["id", "title"], [9, "Draft"]],
        clicks=[["user", "article", "time"], [1, 7, 1711617000000]],
    )
    result = saved("week.xlsx", content)
    assert result.articles == [{"id": "7", "title": "1984"}]
    assert result.logs["week"].clicks.rows() == [("1", "7", MORNING)]
    assert str(*result.problems).endswith("sheet stories, row 5: has neither a title nor a body.")
    assert "sheet notes: skipped" in caplog.text


def test_an_id_that_a_workbook_has_rounded_is_refused(saved):
    rows = [["id", "title"], [1234567890123456789, "Number"], ["1234567890123456789", "Text"]]
    result = saved("a.xlsx", workbook(a=rows))
    assert result.articles == [{"id": "1234567890123456789", "title": "Text"}]
    assert "has rounded the id" in result.cause


def test_a_password_in_an_articles_url_is_not_stored(saved):
    result = saved("a.csv", "title,url\nA,https://desk:hunter2@example.org/a@b\n")
    assert result.column("url") == ["https://example.org/a@b"]
