import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError
from newsdata.sql import schema
from newsdata.sql.article_writer import Changes
from newsdata.tables import ARTICLES, or_opening

NOON = datetime(2024, 3, 4, 12, tzinfo=UTC)


def table(*rows):
    return pl.DataFrame(rows, schema={name: ARTICLES.get(name, pl.String) for name in rows[0]})


def test_storing_twice_changes_nothing(catalogue):
    articles = table({"id": "a", "title": "A", "published_at": NOON})
    assert catalogue.store(articles) == Changes(added=1)
    stored, version = catalogue.articles(), catalogue.articles_version
    assert catalogue.store(articles) == Changes(unchanged=1)
    assert catalogue.articles().equals(stored)
    assert catalogue.articles_version == version
    assert stored.schema == ARTICLES
    assert stored.select("title", "published_at", "language").row(0) == ("A", NOON, "da")


def test_a_correction_can_clear_empty_cells_and_keeps_absent_columns(catalogue):
    catalogue.store(table({"id": "a", "title": "Old", "abstract": "Wrong", "body": "Text"}))
    before, version = catalogue.articles(), catalogue.articles_version
    correction = table({"id": "a", "title": "New", "abstract": None})
    assert catalogue.store(correction, clear_empty=True).updated == 1
    after = catalogue.articles()
    assert after.select("title", "abstract", "body").row(0) == ("New", None, "Text")
    assert after["ingested_at"].equals(before["ingested_at"])
    assert catalogue.articles_version != version


def test_annotations_last_as_long_as_their_text(catalogue):
    marked = {"start": 0, "end": 4, "qid": "Q585", "label": "Oslo", "type": "Place"}
    annotations = [marked | {"field": "title"}, marked | {"field": "abstract"}]
    catalogue.store(
        table({"id": "a", "title": "Oslo", "abstract": "Oslo", "annotations": annotations})
    )
    bare = table({"id": "a", "title": "Oslo", "abstract": None, "annotations": []})
    assert catalogue.store(bare) == Changes(unchanged=1)
    catalogue.store(table({"id": "a", "title": "Bergen"}))
    assert catalogue.articles()["annotations"].to_list() == [annotations[1:]]


def test_text_files_of_one_name_in_two_folders_are_both_kept(catalogue):
    def store(file, title, body):
        return catalogue.store(table({"id": "001", "title": title, "body": body, "file": file}))

    assert store("/news/jan/001.txt", "Snow", "It fell.") == Changes(added=1)
    assert store("/news/feb/001.txt", "Thaw", "It went.") == Changes(added=1)
    assert store("/news/feb/001.txt", "Thaw", "It went.") == Changes(unchanged=1)
    assert store("/moved/jan/001.txt", "Snow", "It fell.") == Changes(unchanged=1)
    assert store("/news/jan/001.txt", "Sleet", "It fell wet.").updated == 1
    assert catalogue.articles().select("id", "title").rows() == [
        ("001", "Sleet"),
        ("feb/001", "Thaw"),
    ]


def test_the_migrations_give_the_declared_schema(catalogue):
    with catalogue.engine.connect() as connection:
        # Alembic cannot compare the index of words, which each database keeps in its own way.
        plain = {"include_object": lambda _, name, *__: not (name or "").startswith("search")}
        context = MigrationContext.configure(connection, opts=plain)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_newer_or_damaged_catalogue_is_refused(tmp_path):
    catalogue = Catalogue(tmp_path)
    with closing(sqlite3.connect(catalogue.path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(NewskgError, match="Upgrade newskg"):
        Catalogue(catalogue.path.parent)
    catalogue.path.write_text("no database" * 100)
    with pytest.raises(NewskgError, match=r"Cannot use the catalogue .* not a database"):
        Catalogue(catalogue.path.parent)


def test_a_missing_title_is_the_opening_of_the_body():
    articles = pl.DataFrame(
        {"title": ["Given", None, None], "body": ["x", "\nFirst\nSecond", "word " * 50]}
    )
    titles = articles.select(or_opening("title"))["title"].to_list()
    assert titles == ["Given", "First", " ".join(["word"] * 24) + "…"]


def test_a_removed_article_is_kept_out_by_its_id_and_its_own_url(catalogue):
    def items(*links):
        return table(*({"id": i, "title": "T", "url": url} for i, url in links))

    catalogue.store(items(("a", "/a"), ("b", "/home"), ("c", "/home")))
    catalogue.removals.remove_article("a")
    catalogue.removals.remove_article("b")
    again = items(("b", "/moved"), ("new id", "/a"), ("d", "/home"))
    assert catalogue.store(again) == Changes(added=1, erased=2)
    assert sorted(catalogue.ids()) == ["c", "d"]
    assert catalogue.removals.unblock("a", "article")
    assert catalogue.store(items(("a", "/a"))) == Changes(added=1)
    assert catalogue.removals.removed(["a", "/a", "b"]) == {"b"}
    with pytest.raises(NewskgError, match="not valid text"):
        catalogue.present(["\udcff"])
