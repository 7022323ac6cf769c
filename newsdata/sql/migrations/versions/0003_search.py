"""Index the articles' words, languages and URLs, so that no request reads every article."""

import sqlalchemy as sa
from alembic import op

from newsdata.progress import task
from newsdata.sql.listing import enter

revision = "0003"
down_revision = "0002"

IN_FILE = """CREATE VIRTUAL TABLE search USING fts5(
    words, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0
)"""
ON_SERVER = """CREATE TABLE search (rowid bigint PRIMARY KEY, words text NOT NULL);
CREATE INDEX search_by_word ON search USING gin (array_to_tsvector(string_to_array(words, ' ')))"""


def upgrade() -> None:
    connection = op.get_bind()
    op.create_index("articles_by_language", "articles", ["language"])
    op.create_index("articles_by_url", "articles", ["url"], postgresql_using="hash")
    op.drop_index("events_by_time", "events")
    op.drop_table("listing")
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "listing",
        sa.Column("serial", serial, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("category", sa.Text),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Index("listing_by_time", "time", "id"),
        sa.Index("listing_by_category", "category", "time", "id"),
        sa.Index("listing_by_revision", "revision"),
    )
    connection.exec_driver_sql(IN_FILE if connection.dialect.name == "sqlite" else ON_SERVER)
    if count := connection.exec_driver_sql("SELECT count(*) FROM articles").scalar_one():
        _list_again(connection, count)


def _list_again(connection: sa.Connection, count: int) -> None:
    latest = sa.text("SELECT value FROM properties WHERE name = 'revision'")
    stored_by = int(connection.scalar(latest))
    articles = sa.text("SELECT * FROM articles").execution_options(stream_results=True)
    with task("Indexing the articles' words, once", count) as advance:
        for rows in connection.execute(articles).mappings().partitions(2_000):
            enter(connection, rows, stored_by)
            advance(len(rows))
