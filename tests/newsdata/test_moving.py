"""The catalogue in PostgreSQL."""

import socket

import polars as pl
import pytest
import sqlalchemy as sa
from alembic import command

from newsdata import decisions, entity_ids
from newsdata.errors import NewskgError
from newsdata.sql import schema
from newsdata.sql.database import URL_VARIABLE, Database, server_url
from newsdata.sql.listing import Listing
from newsdata.sql.recorder import Click
from newskg import Workspace
from tests.newsdata.servers import new_database
from tests.newskg.traces import traces


def use(workspace, name):
    """Write to every table."""
    catalogue = workspace.storage.catalogue
    workspace.articles.put({"id": f"article-{name}", "title": f"About {name}"})
    with catalogue.events.recording() as recorder:
        reader, shown = f"reader-{name}", catalogue.ids()
        recorder.clicked([Click(reader, f"article-{name}", recorder.served(reader, shown))])
    decisions.record(catalogue, "reject", name, facts=[])
    keys = pl.DataFrame({"key": [name], "entity_id": [name]})
    entity_ids.write_ids(catalogue, {name: None}, [keys])
    catalogue.set_followed("feed", {"last": name})


@pytest.fixture
def moved(postgresql, tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "workspace")
    workspace.storage.create()
    use(workspace, "old")
    monkeypatch.setenv(URL_VARIABLE, new_database(postgresql))
    use(workspace, "new")
    return workspace


def test_a_catalogue_moves_whole_and_goes_on_counting(moved):
    catalogue = moved.storage.catalogue
    assert catalogue.engine.name == "postgresql"
    assert catalogue.articles()["title"].to_list() == ["About new", "About old"]
    assert catalogue.events.since()["serial"].to_list() == [1, 2, 3, 4]
    assert [(d.id, d.summary) for d in decisions.list_decisions(catalogue)] == [
        (1, "old"),
        (2, "new"),
    ]
    assert list(entity_ids.read_ids(catalogue)) == ["old", "new"]
    assert catalogue.followed("feed") == {"last": "new"}


def test_a_removal_reaches_the_server_and_the_file_left_behind(moved):
    gone = "article-old", "About old", "reader-old"
    assert len(traces(moved.path, *gone)) == 3
    moved.articles.remove_all(["article-old"], ["reader-old"])
    assert traces(moved.path, *gone) == set()
    assert moved.storage.catalogue.ids() == ["article-new"]
    assert moved.storage.logs.read("served").impressions["shown"].to_list() == [["article-new"]]


def test_a_workspace_never_answers_from_the_wrong_catalogue(
    moved, postgresql, tmp_path, monkeypatch
):
    with pytest.raises(NewskgError, match="already holds another catalogue"):
        Workspace(tmp_path / "other").articles.put({"title": "Other"})
    monkeypatch.setenv(URL_VARIABLE, new_database(postgresql))
    with pytest.raises(NewskgError, match="in another database"):
        len(moved.articles)
    monkeypatch.delenv(URL_VARIABLE)
    with pytest.raises(NewskgError, match=f"Set {URL_VARIABLE}"):
        len(moved.articles)
    (moved.path / "catalogue.moved").unlink()
    assert moved.storage.catalogue.ids() == ["article-old"]


def test_dropped_connections_are_replaced(moved):
    engine = moved.storage.catalogue.engine
    others = "pid <> pg_backend_pid() AND datname = current_database()"
    with sa.create_engine(engine.url, poolclass=sa.NullPool).connect() as connection:
        ending = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
        assert connection.exec_driver_sql(ending).all()
    assert len(moved.articles) == 2


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://newskg:hunter2@127.0.0.1:{server}/postgres", "authentication failed"),
        ("postgresql://newskg@127.0.0.1:{server}/postgres?password=hunter2", "authentication"),
        ("postgresql://newskg:hunter2@127.0.0.1:{closed}/postgres", "refused"),
        ("postgresql://newskg:a@hunter2@127.0.0.1:{closed}/postgres", "%40"),
        ("mysql://newskg:hunter2@127.0.0.1:{closed}/news", "must be like"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(
    postgresql, tmp_path, monkeypatch, url, cause
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = {"server": sa.make_url(postgresql).port, "closed": closed.getsockname()[1]}
        monkeypatch.setenv(URL_VARIABLE, url.format(**ports))
        with pytest.raises(NewskgError, match=cause) as error:
            Workspace(tmp_path).articles.put({"title": "A"})
    assert "hunter2" not in str(error.value)
    assert traces(tmp_path, "hunter2") == set()


def test_an_older_catalogue_on_a_server_has_its_words_indexed(postgresql, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, new_database(postgresql))
    upgrade = command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda settings, _: upgrade(settings, "0002"))
        older = Database(server_url())
    with older.writing() as connection:
        connection.execute(schema.articles.insert().values(id="a", title="Zoë", ingested_at=0))
    assert Listing(Database(server_url()), "en").page(None, "zoe", 0, 1, False).total == 1
