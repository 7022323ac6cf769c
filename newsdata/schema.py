"""The catalogue's SQL tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import JSON, BigInteger, Column, DateTime, Integer, MetaData, Table, Text

# The newest migration. Knowing it here spares every command the import of Alembic.
REVISION = "0001"

metadata = MetaData()

properties = Table(
    "properties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Times are microseconds since 1970, in UTC: they move to and from polars with no conversion.
articles = Table(
    "articles",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text),
    Column("abstract", Text),
    Column("body", Text),
    Column("url", Text),
    Column("category", Text),
    Column("published_at", BigInteger),
    Column("source", Text),
    Column("language", Text),
    Column("annotations", Text),
    Column("ingested_at", BigInteger, nullable=False),
    # The text file that it came from, to tell a correction from another file of the same name.
    Column("file", Text),
)

entities = Table(
    "entities",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("redirect", Text),
)

entity_keys = Table(
    "entity_keys",
    metadata,
    Column("key", Text, primary_key=True),
    Column("entity_id", Text, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("made_at", DateTime, nullable=False),
    sqlite_autoincrement=True,
)
