"""Earlier versions, URLs and tombstones, in both kinds of database."""

import hashlib
from datetime import UTC, datetime

import polars as pl
import pytest
import sqlalchemy as sa
from alembic import command

from newsdata.catalogue import Catalogue
from newsdata.sql import schema
from newsdata.sql.database import Database, server_url

WRONG, RIGHT = "The bridge will cost nine million.", "The bridge will cost five million."


def bridge(body, day=None):
    revised = {"revised_at": datetime(2024, 5, day, tzinfo=UTC)} if day else {}
    return pl.DataFrame([{"id": "a", "title": "Bridge approved", "body": body} | revised])


def body(catalogue):
    return catalogue.articles()["body"].item()


def test_the_sources_time_of_change_orders_versions(catalogue):
    catalogue.store(bridge(RIGHT, 2))
    assert catalogue.store(bridge(WRONG, 1)).outdated == 1
    assert catalogue.store(bridge(RIGHT, 4)).unchanged == 1
    assert catalogue.store(bridge(WRONG, 3)).outdated == 1
    assert catalogue.store(bridge(WRONG, 5)).updated == 1
    assert catalogue.store(bridge(RIGHT, 6)).updated == 1
    # A correction from elsewhere outlasts a source that only dates its old text again.
    catalogue.store(bridge("The bridge will cost six million."))
    assert catalogue.store(bridge(RIGHT, 7)).outdated == 1
    assert [version.body for version in catalogue.versions("a")] == [RIGHT, WRONG, RIGHT]


def test_rows_of_one_table_are_judged_as_those_of_two(catalogue):
    other = pl.DataFrame([{"id": "a", "title": "Otters return", "body": "Two were seen upstream."}])
    rows = pl.concat([bridge(WRONG), bridge(RIGHT), other]).with_row_index("line", 2)
    changes = catalogue.store(rows)
    assert (changes.added, changes.updated, changes.refused[0].line) == (1, 1, 4)
    again = catalogue.store(rows)
    assert (again.updated, again.outdated, again.unchanged, body(catalogue)) == (0, 1, 1, RIGHT)


def test_a_withdrawn_article_returns_only_when_it_is_published_again(catalogue):
    catalogue.store(bridge(WRONG, 2))
    assert catalogue.withdraw(bridge(WRONG, 1)) == 0
    assert catalogue.withdraw(pl.DataFrame([{"id": "a", "title": "Otters return"}])) == 0
    assert catalogue.withdraw(bridge(WRONG, 3)) == 1
    assert (catalogue.store(bridge(WRONG, 2)).outdated, catalogue.count()) == (1, 0)
    assert catalogue.store(bridge(RIGHT, 4)).added == 1
    catalogue.restore("a", None)
    assert body(catalogue) == WRONG
    catalogue.removals.remove_article("a")
    assert catalogue.versions("a") == []


def test_a_url_finds_its_article_however_it_is_spelled(catalogue):
    urls = {
        "port": "https://www.herald.example/news/port/",
        "p12": "https://herald.example/?p=12",
        "p13": "https://herald.example/?p=13&utm_medium=rss",
        "cafe": "https://herald.example/caf%C3%A9",
        "script": "https://herald.example/show.php",
        "home": "https://herald.example/",
        "ours": "https://herald.example/weather",
        "theirs": "https://courier.example/weather",
    }
    catalogue.store(pl.DataFrame({"id": list(urls), "title": list(urls), "url": urls.values()}))
    expected = {
        "http://HERALD.example/news/port?utm_source=a&fbclid=b#comments": "port",
        "https://m.herald.example:443/news/port/?unheard_of=1": "port",
        "herald.example/news/port": "port",
        "/news/port/?ref=home": "port",
        "https://herald.example?gclid=x&p=12": "p12",
        "/?p=13": "p13",
        "/café": "cafe",
        "https://courier.example/weather/": "theirs",
    }
    others = ["/weather", "/", "/?p=14", "/show.php?id=3", "https://courier.example/news/port"]
    assert catalogue.find_urls([*expected, *others, urls["home"], "port", "//["]) == expected


@pytest.mark.usefixtures("database")
def test_an_older_catalogue_keeps_its_tombstones_and_gains_its_urls(tmp_path, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda settings, _: upgrade(settings, "0003"))
        file = sa.URL.create("sqlite", database=str(tmp_path / "catalogue.sqlite"))
        older = Database(server_url() or file)
    gone = ["gone", "https://herald.example/gone"]
    plain = [hashlib.sha256(name.encode()).hexdigest() for name in gone]
    with older.writing() as connection:
        for digest in plain:
            connection.execute(schema.tombstones.insert().values(digest=digest))
        row = {"id": "a", "title": "Port", "url": "https://herald.example/port", "ingested_at": 1}
        connection.execute(schema.articles.insert().values(row))
    with monkeypatch.context() as patch:
        patch.setattr(
            "newsdata.catalogue.open_databases", lambda _: [Database(server_url() or file)]
        )
        catalogue = Catalogue(tmp_path)
    assert catalogue.find_urls(["/port/"]) == {"/port/": "a"}
    assert catalogue.removals.removed([*gone, "a"]) == set(gone)
    assert catalogue.removals.removed(["gone"], "reader") == set()
    assert {row.digest for row in catalogue.database.rows(schema.tombstones.select())}.isdisjoint(
        plain
    )
