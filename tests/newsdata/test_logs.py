from datetime import UTC, datetime

import polars as pl
import pytest

from newsdata.errors import NewskgError
from newsdata.history import reads
from newsdata.logs import ImportedLogs, add_vectors, deduplicate_histories, read_vectors
from newsdata.sql.article_writer import Changes
from newsdata.tables import CLICKS, IMPRESSIONS, VECTORS, Log


def at(hour):
    return datetime(2024, 3, 4, hour, tzinfo=UTC)


def clicks(*rows, name="site"):
    return Log(name, clicks=pl.DataFrame(rows, schema=CLICKS, orient="row"))


def impressions(*rows):
    full = [(key, user, at(9), [], ["a", "b"], clicked) for key, user, clicked in rows]
    return Log("site", impressions=pl.DataFrame(full, schema=IMPRESSIONS, orient="row"))


def test_a_later_file_of_the_same_name_adds_to_a_log(tmp_path):
    logs = ImportedLogs(tmp_path)
    monday, tuesday = ("u", "a", at(1)), ("u", "b", at(2))
    assert logs.add(clicks(monday)) == Changes(added=1)
    assert logs.add(clicks(tuesday)) == Changes(added=1)
    assert logs.add(clicks(monday, tuesday)) == Changes(unchanged=2)
    assert logs.read("site").clicks.rows() == [monday, tuesday]


def test_a_corrected_impression_keeps_its_place(tmp_path):
    logs = ImportedLogs(tmp_path)
    logs.add(impressions(("2", "u", [True, False]), ("1", "v", None)))
    assert logs.add(impressions(("2", "u", [False, True]))) == Changes(updated=1)
    stored = logs.read("site").impressions.select("impression_id", "clicked")
    assert stored.rows() == [("2", [False, True]), ("1", None)]


@pytest.mark.parametrize("other", [impressions(("1", "v", None)), clicks(("u", "a", at(1)))])
def test_another_log_of_the_same_name_overwrites_nothing(tmp_path, other):
    logs = ImportedLogs(tmp_path)
    logs.add(impressions(("1", "u", None)))
    with pytest.raises(NewskgError, match="--log NAME"):
        logs.add(other)
    assert logs.read("site").impressions["user_id"].to_list() == ["u"]


def test_log_names_are_checked(tmp_path):
    logs = ImportedLogs(tmp_path)
    logs.add(clicks(("u", "a", at(1)), name="train"))
    with pytest.raises(NewskgError, match="Did you mean 'train'"):
        logs.read("trian")
    with pytest.raises(NewskgError, match="cannot name a log"):
        logs.add(clicks(("u", "a", at(1)), name="../out"))


def test_vectors_of_two_widths_do_not_mix(tmp_path):
    path = tmp_path / "vectors.parquet"
    add_vectors(path, pl.DataFrame([("Q1", [1.0, 2.0])], schema=VECTORS, orient="row"))
    with pytest.raises(NewskgError, match="of 1 and of 2 numbers"):
        add_vectors(path, pl.DataFrame([("Q2", [1.0])], schema=VECTORS, orient="row"))
    assert read_vectors(path).rows() == [("Q1", [1.0, 2.0])]


def test_an_article_is_first_logged_when_first_shown_or_clicked(tmp_path):
    logs = ImportedLogs(tmp_path)
    logs.add(impressions(("1", "u", None)))
    logs.add(clicks(("u", "a", at(1)), ("u", "b", at(12)), name="app"))
    assert logs.first_logged().sort("article_id").rows() == [("a", at(1)), ("b", at(9))]


def test_a_file_holds_ids_as_text_and_none_that_was_erased(tmp_path):
    logs = ImportedLogs(tmp_path)
    logs.add(impressions(("1", "u", None)))
    logs.erase(set(), {"b"})
    stored = pl.read_parquet(tmp_path / "site.parquet")["shown"]
    assert (stored.dtype, stored.to_list()) == (pl.List(pl.String), [["a"]])


def test_a_history_that_is_told_again_is_dropped_and_no_read_with_it():
    told = [("u", 3, "ab"), ("u", 1, "ab"), ("v", 2, "ab"), ("u", 4, "abc"), ("u", 5, None)]
    rows = [("1", user, at(hour), read and [*read], ["z"], None) for user, hour, read in told]
    log = Log("site", pl.DataFrame(rows, IMPRESSIONS, orient="row"))
    assert deduplicate_histories(log).impressions["history"].list.len().to_list() == [0, 2, 2, 3, 0]
    assert reads([deduplicate_histories(log)]).equals(reads([log]))
