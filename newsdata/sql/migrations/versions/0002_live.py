"""Add live events, the listing, removals and the state of followed feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("INSERT INTO properties (name, value) VALUES ('revision', '0'), ('removals', '0')")
    op.create_table(
        "listing",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("category", sa.Text),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("title_words", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Index("listing_by_time", "time", "id"),
        sa.Index("listing_by_category", "category", "time", "id"),
        sa.Index("listing_by_revision", "revision"),
    )
    op.create_table(
        "events",
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("impression_id", "article_id", "shown")),
        sa.Index("events_by_reader", "user_id", "time"),
        sa.Index("events_by_time", "time"),
        sa.Index("events_by_impression", "impression_id"),
        sqlite_autoincrement=True,
    )
    op.create_table("tombstones", sa.Column("digest", sa.Text, primary_key=True))
    op.create_table(
        "owed",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("reader_id", sa.Text),
        sa.Column("article_id", sa.Text),
    )
    op.create_table(
        "followed",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("state", sa.JSON, nullable=False),
    )
