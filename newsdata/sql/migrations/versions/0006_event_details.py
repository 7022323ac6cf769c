"""Record where an impression was shown and by what chance, and how much a click counts."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("surface", "propensities", "arm"):
        op.add_column("events", sa.Column(name, sa.Text))
    for name in ("weight", "seconds"):
        op.add_column("events", sa.Column(name, sa.Float))
