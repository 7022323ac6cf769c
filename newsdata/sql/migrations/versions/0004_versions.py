"""Keep articles' earlier versions, index their URLs by key, and put a key on the tombstones.

It also lists undated articles last, and indexes abbreviations.
"""

import secrets

import sqlalchemy as sa
from alembic import op

from newsdata.sql import tombstones, urls
from newsdata.sql.listing import UNDATED_OFFSET
from newsdata.sql.search import reindex

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("articles", sa.Column("revised_at", sa.BigInteger))
    texts = "title", "abstract", "body", "url", "category", "source", "language", "annotations"
    op.create_table(
        "versions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("replaced_at", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.BigInteger) for name in ("published_at", "revised_at")),
        *(sa.Column(name, sa.Text) for name in texts),
    )
    _index_urls(op.get_bind())
    _key_tombstones(op.get_bind())
    op.execute(
        f"UPDATE listing SET time = time - {UNDATED_OFFSET} "
        "WHERE time > 0 AND id IN (SELECT id FROM articles WHERE published_at IS NULL)"
    )
    reindex(op.get_bind())


def _index_urls(connection: sa.Connection) -> None:
    op.drop_index("articles_by_url", "articles")
    op.create_table(
        "urls",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Index("urls_by_path", "path", postgresql_using="hash"),
    )
    articles = sa.text("SELECT id, url FROM articles").execution_options(stream_results=True)
    for rows in connection.execute(articles).mappings().partitions(2_000):
        urls.enter(connection, rows)


def _key_tombstones(connection: sa.Connection) -> None:
    """A keyed hash is taken of the plain digest, so the stored digests are enough to make it."""
    key = secrets.token_hex(32)
    added = sa.text("INSERT INTO properties (name, value) VALUES ('tombstone_key', :key)")
    connection.execute(added, {"key": key})
    plain = connection.scalars(sa.text("SELECT digest FROM tombstones")).all()
    op.drop_table("tombstones")
    table = op.create_table(
        "tombstones",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Index("tombstones_by_kind", "kind"),
    )
    digests = (tombstones.keyed(key, digest) for digest in plain)
    op.bulk_insert(table, [{"digest": d, "kind": "article", "owner": d} for d in digests])
