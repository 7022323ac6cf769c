from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsdata.readers.dates import _microseconds

MORNING = datetime(2024, 3, 28, 9, 10, tzinfo=UTC)


@pytest.fixture
def dated(saved):
    def read(*spellings, **options):
        rows = "".join(f'{n},A,"{spelling}"\n' for n, spelling in enumerate(spellings))
        return saved("a.csv", "id,title,Pub Date\n" + rows, **options)

    return read


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-28T09:10:00Z",
        "2024-03-28 10:10+01:00",
        "2024/03/28 09:10",
        "2024-03-28 09:10:00 UTC",
        "28.03.2024 09:10",
        "3/28/2024 9:10:00 AM",
        "March 28th, 2024 9:10am",
        "28-Mar-24 09:10",
        "Thu, 28 Mar 2024 05:10:00 EDT",
        "Thu Mar 28 2024 10:10:00 GMT+0100 (Central European Standard Time)",
        "Qui, 28 Mar 2024 06:10:00 -0300",
        "jeu., 28 mars 2024 10:10:00 +0100",
        "28. März 2024 09:10",
        "28 de marzo de 2024 09:10",
        "28/Mar/2024:10:10:00 +0100",
        "[28/Mar/2024:02:10:00 -0700]",
        "2024-03-28 09:10:00 +0000 UTC",
        "2024-03-28 14:40:00.000000000 +0530 IST m=+0.000012345",
        "2024-03-28 06:10:00 -0300 -03",
        "2024-03-28T10:10+01:00[Europe/Oslo]",
        "2024-03-28 10:10:00 Europe/Oslo",
        "Thu Mar 28 10:10:00 CET 2024",
        "Thu Mar 28 09:10:00 +0000 2024",
        "/Date(1711617000000+0100)/",
        "28-MAR-24 09.10.00.000000 AM",
        "28MAR2024:09:10:00",
        "2024:03:28 09:10:00",
        "2024年3月28日 09:10",
        "Thu, 28 Mar 2024 12:10:00 MSK",
        "Thu, 28 Mar 2024 22:10:00 NZDT",
        "27 March 2024 23:10 (HST)",
        "28 March 2024 10:10 GMT+1 (CET)",
        "28 March 2024 4:10 AM EST-5",
        "March 28, 2024 at 5:10 a.m. ET",
        "20240328091000",
        "1711617000",
        "1711617000.0",
        "1711617000000",
        "1711617000000000000",
    ],
)
def test_spellings_of_one_moment_agree(dated, spelling):
    assert dated(spelling).column("published_at") == [MORNING]


@pytest.mark.parametrize(
    "spelling",
    ["March 2024", "2024", "09:10", "45379", "2024-02-30", "28 Mar 2024 09:10 IST", "1.7E+12"],
)
def test_a_partial_or_doubtful_date_is_never_guessed(dated, spelling):
    result = dated(spelling)
    assert result.articles == []
    assert f"'{spelling}' is not a whole date" in result.cause


def test_day_or_month_unsettled_names_the_column_and_the_option(dated):
    result = dated("03/04/2024", "2024-03-28")
    assert result.articles == []
    assert "column Pub Date" in result.cause
    assert "--date-order" in result.cause


def test_the_column_or_the_option_settles_day_and_month(dated):
    april, march = datetime(2024, 4, 3, tzinfo=UTC), datetime(2024, 3, 4, tzinfo=UTC)
    assert dated("03/04/2024", "28/03/2024").column("published_at")[0] == april
    assert dated("03/04/2024", date_order="mdy").column("published_at") == [march]
    assert dated("2024/03/04", date_order="dmy").column("published_at") == [march]


def test_a_date_against_the_order_is_not_swapped(dated):
    assert "day first in '28/03/2024'" in dated("28/03/2024", "03/28/2024").cause
    assert "not a whole date" in dated("03/28/2024", date_order="dmy").cause


def test_the_time_zone_option_applies_only_where_none_is_stated(dated):
    result = dated("2024-03-28 10:10", "2024-03-28T09:10Z", "1711617000", timezone="Europe/Oslo")
    assert result.column("published_at") == [MORNING] * 3


def test_the_time_zone_option_settles_whose_abbreviation_it_is(dated):
    india = dated("28 Mar 2024 14:40 IST", timezone="Asia/Kolkata")
    china = dated("28 Mar 2024 17:10 CST", timezone="Asia/Shanghai")
    assert india.column("published_at") == china.column("published_at") == [MORNING]


def test_a_month_that_two_languages_disagree_on_is_not_guessed(dated):
    # October in Croatian, November in Polish.
    assert "not a whole date" in dated("5 listopada 2024").cause


def test_a_missing_date_leaves_the_article_undated(dated):
    assert dated("", "NULL", "n/a").column("published_at") == [None] * 3


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.datetimes(datetime(1980, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d %B %Y %I:%M:%S %p", "%Y.%m.%d %H:%M:%S"]),
)
def test_any_time_comes_back_from_its_spelling(time, storage):
    seconds = int(time.replace(microsecond=0).timestamp())
    assert _microseconds(time.strftime(storage), True, UTC) == seconds * 10**6
    assert _microseconds(str(seconds), True, UTC) == seconds * 10**6
