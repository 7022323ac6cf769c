"""Amounts, shares and dates from their words. Weekdays were checked against a calendar."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from kg_build.values import date_column, parse_amount, parse_date, parse_share

WEDNESDAY = date(2004, 12, 15)

AMOUNTS = {
    "$10.3bn": (10_300_000_000, "USD"),
    "£5,000": (5_000, "GBP"),
    "2.1 billion euros": (2_100_000_000, "EUR"),
    "A$40m": (40_000_000, "AUD"),
    "a $40m": (40_000_000, "USD"),
    "US\\$ 3 mln": (3_000_000, "USD"),
    "#36;50 million": (50_000_000, "USD"),
    "half a million pounds": (500_000, "GBP"),
    "three quarters of a million dollars": (750_000, "USD"),
    "two and a half billion yen": (2_500_000_000, "JPY"),
    "a million and a half": (1_500_000, None),
    "twenty-five thousand Australian dollars": (25_000, "AUD"),
    "six-million-euro": (6_000_000, "EUR"),
    "EUR2,5 million": (2_500_000, "EUR"),
    "Rs 1,200 crore": (12_000_000_000, "INR"),
    "$1,250,000.50": (1_250_000.5, "USD"),
    "$3-4 million": (3_000_000, "USD"),
    "£5m ($9.4m)": (5_000_000, "GBP"),
    "12 million Swiss francs": (12_000_000, "CHF"),
    "12 million pesos": (12_000_000, None),
    "several million dollars": None,
    "millions of pounds": None,
    "six-figure sum": None,
    "250p": None,
    "30%": None,
    "$" + "9" * 400: None,
    "": None,
}


def test_amounts() -> None:
    assert {text: parse_amount(text) for text in AMOUNTS} == AMOUNTS


def test_shares() -> None:
    shares = {"30%": 30, "51.5 per cent": 51.5, "9 pct": 9, "a third": 33.33, "two-thirds": 66.67}
    shares |= {"half": 50, "ten percent": 10, "0.5%": 0.5}
    unknown = dict.fromkeys(["majority", "140%", "2 million shares"])
    assert {text: parse_share(text) for text in shares | unknown} == shares | unknown


@pytest.mark.parametrize(
    ("text", "past", "coming"),
    [
        ("Tuesday", "2004-12-14", "2004-12-21"),
        ("late on Wednesday", "2004-12-15", "2004-12-15"),
        ("May", "2004-05", "2005-05"),
        ("December", "2004-12", "2004-12"),
        ("Dec. 20", "2003-12-20", "2004-12-20"),
        ("3rd September", "2004-09-03", "2005-09-03"),
        ("Boxing Day", "2003-12-26", "2004-12-26"),
    ],
)
def test_a_date_is_past_or_coming(text: str, past: str, coming: str) -> None:
    assert parse_date(text, WEDNESDAY) == past
    assert parse_date(text, WEDNESDAY, coming=True) == coming
    assert parse_date(text, None) is None


def test_dates_are_as_exact_as_their_words() -> None:
    dates = {
        "yesterday": "2004-12-14",
        "last Wednesday": "2004-12-08",
        "next Monday": "2004-12-20",
        "Friday last week": "2004-12-10",
        "last week": "2004-12",
        "two weeks ago": "2004",
        "next month": "2005-01",
        "last December": "2003-12",
        "May last year": "2003-05",
        "two years ago": "2002",
        "a year ago": "2003",
        "last summer": "2004",
        "next spring": "2005",
        "later this year": "2004",
    }
    vague = "two years later", "a few years ago", "the year to March", "31 June", "the 1990s"
    expected = dates | dict.fromkeys([*vague, "2003-04", "9999999999 days ago"])
    assert {text: parse_date(text, WEDNESDAY) for text in expected} == expected


def test_a_date_with_its_year_needs_no_article_date() -> None:
    texts = "1997", "early 1997", "May 1997", "May 2, 1997", "2 May 1997", "1997-05-02"
    expected = ["1997", "1997", "1997-05", *["1997-05-02"] * 3]
    assert [parse_date(text, None) for text in texts] == expected


def test_a_weekday_that_may_be_the_publishers_today_gives_only_its_month() -> None:
    assert parse_date("Thursday", WEDNESDAY) == "2004-12-09"
    assert parse_date("Thursday", WEDNESDAY, late=True) == "2004-12"


def test_a_column_of_dates() -> None:
    noon = datetime(2004, 12, 15, 12, tzinfo=UTC)
    rows = pl.DataFrame(
        {"text": ["Tuesday", None, "Tuesday", "1997"], "at": [noon, noon, None, None]}
    )
    dates = date_column(pl.col("text"), pl.col("at"))
    assert rows.select(dates).to_series().to_list() == ["2004-12-14", None, None, "1997"]
    assert rows.clear().select(dates).dtypes == [pl.String]
