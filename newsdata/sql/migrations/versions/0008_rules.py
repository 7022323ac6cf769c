"""Store editors' rules and readers' feedback."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "rules",
        *_shared_columns(),
        sa.Column("position", sa.Integer),
        sa.Column("starts_at", sa.BigInteger, nullable=False),
        sa.Column("ends_at", sa.BigInteger),
        sa.Column("deleted_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "feedback",
        *_shared_columns(),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Index("feedback_by_reader", "user_id"),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO properties (name, value) VALUES ('rules', '0')")


def _shared_columns() -> list[sa.Column]:
    return [
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("article_id", "entity_id", "category")),
    ]
