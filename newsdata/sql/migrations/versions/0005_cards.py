"""Give articles and their versions a picture, authors, tags, two flags and a time of expiry."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("articles", "versions"):
        for name in ("image_url", "authors", "tags"):
            op.add_column(table, sa.Column(name, sa.Text))
        for name in ("paywalled", "sensitive"):
            op.add_column(table, sa.Column(name, sa.Boolean))
        op.add_column(table, sa.Column("expires_at", sa.BigInteger))
