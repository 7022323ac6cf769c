"""The catalogue's SQL tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    Index,
    Integer,
    MetaData,
    Table,
    TypeDecorator,
    types,
)

# The newest migration. It is repeated here so that most commands need not import Alembic.
REVISION = "0008"

metadata = MetaData()


class _TextWithoutNul(TypeDecorator[str]):
    """PostgreSQL refuses the NUL character. Replacing it by one character keeps offsets valid."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


Text = types.Text().with_variant(_TextWithoutNul(), "postgresql")
# In SQLite, a primary key is the row id only if its type is exactly INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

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
    # When its source last changed it, if the source says.
    Column("revised_at", BigInteger),
    Column("image_url", Text),
    Column("authors", Text),
    Column("tags", Text),
    Column("paywalled", Boolean),
    Column("sensitive", Boolean),
    Column("expires_at", BigInteger),
    Index("articles_by_language", "language"),
)

# The columns of `articles` that hold a JSON array, or null if it would be empty.
JSON_COLUMNS = ("annotations", "authors", "tags")

# Each article as it was before each correction.
versions = Table(
    "versions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("replaced_at", BigInteger, nullable=False),
    *(
        Column(column.name, column.type)
        for column in articles.c
        if column.name not in ("id", "ingested_at", "file")
    ),
)

# Each article's `article_urls.UrlKey`.
urls = Table(
    "urls",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("path", Text, nullable=False),
    # A B-tree in PostgreSQL refuses a long value.
    Index("urls_by_path", "path", postgresql_using="hash"),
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

# A narrow copy of `articles`, so that paging never scans the bodies.
listing = Table(
    "listing",
    metadata,
    Column("serial", Serial, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("time", BigInteger, nullable=False),
    Column("category", Text),
    Column("revision", BigInteger, nullable=False),
    Index("listing_by_time", "time", "id"),
    Index("listing_by_category", "category", "time", "id"),
    Index("listing_by_revision", "revision"),
)

# An article's words, under its `listing.serial`. SQLite and PostgreSQL index them differently.
search = Table(
    "search",
    metadata,
    Column("rowid", Serial, primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),
)

# A served impression has `shown`, a JSON array of ids. A click has `article_id`.
events = Table(
    "events",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("impression_id", Text),
    Column("article_id", Text),
    Column("shown", Text),
    # `newsdata.sql.events.EVENTS` describes these.
    Column("surface", Text),
    Column("propensities", Text),
    Column("arm", Text),
    Column("weight", Float),
    Column("seconds", Float),
    Index("events_by_reader", "user_id", "time"),
    Index("events_by_impression", "impression_id"),
    sqlite_autoincrement=True,
)

# The one with no `stopped_at` is running. `cursor` is the last event before its start.
experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("arms", JSON, nullable=False),
    Column("metric", Text, nullable=False),
    Column("days", Float, nullable=False),
    Column("salt", Text, nullable=False),
    Column("cursor", BigInteger, nullable=False),
    Column("started_at", BigInteger, nullable=False),
    Column("stopped_at", BigInteger),
)


def _instruction_columns() -> list[Column]:
    """`newsdata.sql.rules.Instruction` describes these."""
    return [
        Column("id", Serial, primary_key=True),
        Column("action", Text, nullable=False),
        *(Column(name, Text) for name in ("article_id", "entity_id", "category")),
    ]


# Editors' rules. Those that have ended stay, for feeds as of an earlier time.
rules = Table(
    "rules",
    metadata,
    *_instruction_columns(),
    Column("position", Integer),
    Column("starts_at", BigInteger, nullable=False),
    Column("ends_at", BigInteger),
    Column("deleted_at", BigInteger),
    sqlite_autoincrement=True,
)

# What readers have muted, or asked for less of.
feedback = Table(
    "feedback",
    metadata,
    *_instruction_columns(),
    Column("user_id", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Index("feedback_by_reader", "user_id"),
    sqlite_autoincrement=True,
)

# Keyed hashes of the ids and URLs of erased articles and readers. `owner` is the hash of the id.
tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Index("tombstones_by_kind", "kind"),
)

# Pending erasures: removals that have not yet reached every part of the workspace.
owed = Table(
    "owed",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("reader_id", Text),
    Column("article_id", Text),
)

followed = Table(
    "followed",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("state", JSON, nullable=False),
)
