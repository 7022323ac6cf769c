"""Create the catalogue."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    properties = op.create_table(
        "properties",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.bulk_insert(
        properties,
        [
            {"name": "workspace_id", "value": uuid.uuid4().hex},
            {"name": "articles_version", "value": ""},
        ],
    )
    texts = "title", "abstract", "body", "url", "category", "source", "language", "annotations"
    op.create_table(
        "articles",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("published_at", sa.BigInteger),
        sa.Column("ingested_at", sa.BigInteger, nullable=False),
        sa.Column("file", sa.Text),
        *(sa.Column(name, sa.Text) for name in texts),
    )
    op.create_table(
        "entities",
        sa.Column("serial", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("redirect", sa.Text),
    )
    op.create_table(
        "entity_keys",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("entity_id", sa.Text, nullable=False),
    )
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("made_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
