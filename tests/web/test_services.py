"""A server on real PostgreSQL and Redis, after it has run on SQLite."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psycopg
import pytest
import redis

from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.web.settings import settings_for
from tests.newsdata import servers
from tests.web.conftest import PASSWORD
from tests.web.fuzzing import fuzz
from tests.web.process import serve


@pytest.fixture(scope="module")
def moved(staffed, tmp_path_factory):
    path, key = staffed
    path = shutil.copytree(path, tmp_path_factory.mktemp("moved") / "workspace")
    with closing(sqlite3.connect(path / "web" / "accounts.sqlite")) as file, file:
        file.execute("INSERT INTO newskg_drafts VALUES ('desk-1', '{}', 'ada', '2024-03-01 12:00')")
    with servers.postgresql() as postgres, ExitStack() as redis_server:
        database = servers.new_database(postgres)
        cache = redis_server.enter_context(servers.redis())
        with psycopg.connect(database) as connection:
            connection.execute("CREATE TABLE django_migrations (of_another_project text)")
        urls = {"NEWSKG_DATABASE_URL": database, "NEWSKG_CACHE_URL": cache}
        with serve(path, key, "--no-build", "--workers", "2", **urls) as server:
            yield SimpleNamespace(
                server=server,
                path=path,
                postgres=postgres,
                database=database,
                cache=cache,
                stop_redis=redis_server.close,
            )
    assert psycopg.conninfo.conninfo_to_dict(database)["password"] not in server.log.read_text()


def column(url, query):
    with psycopg.connect(url) as connection:
        return [row[0] for row in connection.execute(query)]


def test_a_backup_says_that_postgresql_needs_a_dump(moved, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NEWSKG_DATABASE_URL", moved.database)
    Workspace(moved.path).backup(tmp_path / "backup.zip")
    assert "NOT in this backup. Dump them now: pg_dump" in caplog.text
    restored = Workspace(tmp_path / "restored")
    restored.restore_backup(tmp_path / "backup.zip")
    assert restored.articles.get("deal")
    monkeypatch.delenv("NEWSKG_DATABASE_URL")
    with pytest.raises(NewskgError, match="is in PostgreSQL"):
        restored.articles.get("deal")


def test_accounts_and_keys_move_with_the_catalogue_and_are_deleted_from_both(moved):
    assert moved.server.log_in("ada", PASSWORD).status_code == 302
    assert column(moved.database, "SELECT id FROM newskg.newskg_drafts") == ["desk-1"]
    (reader_id,) = column(moved.database, "SELECT reader_id FROM newskg.newskg_accounts")
    assert moved.server.api("DELETE", f"/readers/{reader_id}").status_code == 204
    assert column(moved.database, "SELECT id FROM newskg.newskg_accounts") == []
    with closing(sqlite3.connect(moved.path / "web" / "accounts.sqlite")) as file:
        assert file.execute("SELECT id FROM newskg_accounts").fetchall() == []
    actions = column(moved.database, "SELECT action FROM newskg.newskg_audit ORDER BY id")
    assert actions == ["create key", "create admin", "move accounts", "delete reader"]


def test_requests_are_told_to_retry_while_the_database_is_down_and_work_after(moved):
    server, name = moved.server, moved.database.rpartition("/")[2]
    click = [{"type": "click", "user_id": "patient", "article_id": "cod"}]
    with psycopg.connect(moved.postgres, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        end = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s"
        admin.execute(end, [name])
        answers = [server.health(), server.api("POST", "/events", json=click)]
        answers.append(server.log_in("someone", "guess"))
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert [answer.status_code for answer in answers] == [503] * 3
    assert server.api("POST", "/events", json=click).ok
    assert server.api("GET", "/readers/patient").json()["history"] == ["cod"]


def test_schemathesis_finds_no_fault(moved, tmp_path):
    assert fuzz(moved.server, tmp_path, 5, 0, "examples,fuzzing").returncode == 0


def test_guesses_are_counted_in_redis_and_still_counted_when_it_is_down(moved):
    def sixth_guess():
        return [moved.server.log_in("hunter2", "guess").status_code for _ in range(6)][-2:]

    assert sixth_guess() == [200, 429]
    assert "cache" not in moved.server.health().json()["failing"]
    with redis.from_url(moved.cache) as client:
        keys = client.keys("*guesses*")
        assert b"6" in client.mget(keys)
        assert all(client.ttl(key) > 0 and b"hunter2" not in key for key in keys)
    moved.stop_redis()
    assert sixth_guess() == [200, 429]
    assert "cache" in moved.server.health().json()["failing"]
    assert "Redis (NEWSKG_CACHE_URL) does not answer" in moved.server.log.read_text()


@pytest.mark.parametrize("url", ["redis://:hunter2/x@127.0.0.1:1", "hunter2@127.0.0.1:1"])
def test_a_malformed_address_is_refused_without_its_password(workspace, monkeypatch, url):
    monkeypatch.setenv("NEWSKG_CACHE_URL", url)
    with pytest.raises(NewskgError, match="must be like redis://") as refusal:
        settings_for(workspace, "127.0.0.1")
    assert "hunter2" not in str(refusal.value)
