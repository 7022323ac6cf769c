"""The catalogue behind PgBouncer, which shares its connections among clients."""

import polars as pl
import psycopg

from newsdata.catalogue import Catalogue
from tests.newsdata import servers


def test_the_catalogue_works_and_leaves_nothing_on_a_shared_connection(
    postgresql, tmp_path, monkeypatch
):
    with servers.pgbouncer(servers.new_database(postgresql), connections=1) as url:
        monkeypatch.setenv("NEWSKG_DATABASE_URL", url)
        catalogue = Catalogue(tmp_path)
        catalogue.store(pl.DataFrame({"id": ["a"], "title": ["Port reopens"]}))
        # By default psycopg prepares a statement on its sixth run.
        assert [catalogue.count() for _ in range(10)] == [1] * 10

        with psycopg.connect(url, autocommit=True) as other:
            assert other.execute("SHOW search_path").fetchone() == ('"$user", public',)
            assert other.execute("SELECT name FROM pg_prepared_statements").fetchall() == []
            other.execute("SET search_path = public")
        assert catalogue.articles()["title"].to_list() == ["Port reopens"]
        catalogue.engine.dispose()
