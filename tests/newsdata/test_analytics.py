"""Analytics exports are clicks with no option, and only their views count."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.newsdata.writers import lines, parquet

URL, SECONDS, ISO = "https://post.example/a?utm_source=x", 1711617000, "2024-03-28T09:10:00Z"
MORNING = datetime(2024, 3, 28, 9, 10, tzinfo=UTC)


def google(event):
    location = {"key": "page_location", "value": {"int_value": None, "string_value": URL}}
    session = {"key": "ga_session_id", "value": {"int_value": 7, "string_value": None}}
    return {
        "event_date": "20240328",
        "event_timestamp": SECONDS * 10**6,
        "event_name": event,
        "event_params": [session, location],
        "user_id": None,
        "user_pseudo_id": "r",
    }


def matomo(*kinds):
    # The site is two hours ahead of UTC.
    actions = [{"type": kind, "url": URL, "timestamp": SECONDS + 7200} for kind in kinds]
    visit = {"userId": False, "visitorId": "r", "firstActionTimestamp": SECONDS}
    return json.dumps([visit | {"actionDetails": []}, visit | {"actionDetails": actions}])


def events(header, row, *names):
    return header + "\n" + "".join(row.format(name) + "\n" for name in names)


EXPORTS = {
    "ga4.csv": events(
        "event_date,event_timestamp,event_name,user_id,user_pseudo_id,page_location,page_title",
        f"20240328,{SECONDS}000000,{{}},(not set),r,{URL},A", "page_view", "click",
    ),
    "ga4.jsonl": lines([google("page_view"), google("scroll")]),
    "ga4.parquet": parquet(pl.DataFrame([google("page_view"), google("scroll")])),
    "matomo.json": matomo("action", "outlink"),
    "snowplow.csv": events(
        "event,derived_tstamp,user_id,domain_userid,page_url", f"{{}},{ISO},,r,{URL}",
        "page_view", "page_ping",
    ),
    "plausible.csv": events(
        "timestamp,name,user_id,url", f"{ISO},{{}},r,{URL}", "pageview", "Signup"
    ),
    "segment.jsonl": lines(
        {**kind, "anonymousId": "r", "timestamp": ISO,
         "context": {"page": {"url": URL, "title": "A"}}}
        for kind in ({"type": "page", "name": "Story"}, {"type": "track", "event": "Signed Up"})
    ),
    "amplitude.jsonl": lines(
        {"event_type": f"[Amplitude] {name}", "device_id": "r", "event_time": ISO,
         "event_properties": {"[Amplitude] Page Location": URL}}
        for name in ("Page Viewed", "Element Clicked")
    ),
    "mixpanel.jsonl": lines(
        {"event": name, "properties": {"time": SECONDS, "distinct_id": "r", "$current_url": URL}}
        for name in ("$mp_web_page_view", "$mp_scroll")
    ),
    "personalize.csv": events(
        "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE", f"r,{URL},{SECONDS},{{}}", "Click", "impression"
    ),
    "gorse.csv": events(
        "feedback_type,user_id,item_id,time_stamp", f"{{}},r,{URL},{ISO}", "like", "dislike"
    ),
    "liked.csv": events("action,user_id,item_id,time", f"{{}},r,{URL},{ISO}", "read", "star"),
    "labels.csv": events("user_id,item_id,time,label", f"r,{URL},{ISO},{{}}", "1.0", "0.0"),
}  # fmt: skip


def clicks(result):
    (log,) = result.logs.values()
    return log.clicks.rows()


@pytest.mark.parametrize("name", EXPORTS)
def test_the_view_is_a_click_and_the_other_event_is_counted(saved, name):
    result = saved(name, EXPORTS[name])
    assert (result.problems, clicks(result)) == ([], [("r", URL, MORNING)])
    assert list(result.skipped.values()) == [1]


def test_events_of_unknown_kinds_are_refused_with_the_option_that_takes_them(saved):
    content = events("user,item,time,event_type", f"r,a,{ISO},{{}}", "1", "2")
    assert "--column event=" in saved("a.csv", content).cause
    assert len(clicks(saved("a.csv", content, columns={"event": ""}))) == 2


def test_a_type_that_is_no_event_drops_nothing(saved):
    content = events("user,item,time,type", f"r,a,{ISO},{{}}", "article", "page", "page")
    assert len(clicks(saved("a.csv", content))) == 3


def test_a_log_whose_readers_column_is_unknown_overwrites_no_article(saved):
    content = events("who,article_id,title,time", "r,a,A | The Post,2024-03-{}", "28", "29")
    refused = saved("a.csv", content)
    assert (refused.articles, "--column user_id=NAME" in refused.cause) == ([], True)
    assert len(clicks(saved("a.csv", content, columns={"user_id": "who"}))) == 2


def test_a_label_is_a_number_however_it_is_written(saved):
    labels = ["1.00", "0.00", "0.00E+00", '"0,0"', "-1"]
    result = saved("a.csv", events("user,item,time,label", f"r,a,{ISO},{{}}", *labels))
    assert (len(clicks(result)), result.skipped) == (1, {"marked as not clicked": 4})


def test_an_iso_time_is_in_its_own_zone_or_else_the_one_given(saved):
    times = ["2024-03-28T09:10:00.000Z", "2024-03-28 10:10:00", "2024-02-30T09:10:00Z"]
    result = saved("a.csv", events("user,item,time", "r,a,{}", *times), timezone="Europe/Oslo")
    assert [time for *_, time in clicks(result)] == [MORNING] * 2
    assert "2024-02-30" in result.cause


def test_a_placeholder_is_no_reader(saved):
    readers = ["0", "NULL", '"null"', "(not set)", "undefined", "\\N", "None", "anonymous", ""]
    result = saved("a.csv", events("user_id,article_id,time", f"{{}},a,{ISO}", *readers))
    assert (clicks(result), result.skipped) == ([("0", "a", MORNING)], {"with no reader": 8})


def test_whole_numbers_written_as_floats_are_those_numbers(saved):
    result = saved("a.csv", f"user_id,article_id,time\n1.0,7.0,{ISO}\n1.5,80.0,{ISO}\n")
    assert [row[:2] for row in clicks(result)] == [("1.0", "7"), ("1.5", "80")]
    assert saved("b.csv", "id,title\n7.0,A\n80.0,B\n").column("id") == ["7", "80"]


@pytest.mark.parametrize(
    "header",
    [
        "client_id,article_id,date,title,extra",
        "user_id,article_id,timestamp,title,body",
        "visitor_id,url,date,title,body",
        "user_id,url,date,title,section",
    ],
)
def test_a_table_with_a_reader_and_a_time_is_clicks_whatever_else_it_has(saved, header):
    result = saved("a.csv", f"{header}\nr,a,{ISO},A | The Post,Text\n")
    assert (result.articles, clicks(result)) == ([], [("r", "a", MORNING)])


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("visitor_id,time,title", "article_id"),
        ("subscriber_id,id,title", "article_id"),
        ("article_id,time,title,email", "user_id"),
        ("article_id,viewed_at,title", "user_id"),
    ],
)
def test_clicks_that_lack_a_column_are_refused_and_not_read_as_articles(saved, header, field):
    result = saved("a.csv", f"{header}\nr,{ISO}{',A' * (header.count(',') - 1)}\n")
    assert (result.articles, f"--column {field}=NAME" in result.cause) == ([], True)


@pytest.mark.parametrize(
    "header", ["id,user_id,date,title,url", "article_id,user_id,date,title,body"]
)
def test_a_user_is_the_author_where_each_article_has_one_row(saved, header):
    result = saved("a.csv", f"{header}\n1,ed,{ISO},A,x\n2,ed,{ISO},B,y\n")
    assert (result.column("id"), result.logs) == (["1", "2"], {})
    assert "--column user_id=user_id" in result.notes
    assert len(clicks(saved("b.csv", f"{header}\n1,r,{ISO},A,x\n1,s,{ISO},A,x\n"))) == 2
