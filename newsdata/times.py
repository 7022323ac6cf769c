"""Times as the catalogue stores them: microseconds since 1970, in UTC."""

from datetime import UTC, datetime, timedelta

from newsdata.errors import NewskgError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def aware(time: datetime) -> datetime:
    """The time with a time zone. A time that has none is taken to be in UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC)


def parse_time(given: datetime | str | None) -> datetime | None:
    """A time that a caller of the Python API gave, perhaps as ISO 8601 text."""
    if not isinstance(given, str):
        return given
    try:
        return datetime.fromisoformat(given.strip())
    except ValueError:
        raise NewskgError(f"'{given}' is not a time such as 2024-03-28T09:30+01:00.") from None


def microseconds(time: datetime | None = None) -> int:
    """Microseconds since 1970 at `time`, or now."""
    return (aware(time or datetime.now(UTC)) - EPOCH) // MICROSECOND


def from_microseconds(count: int) -> datetime:
    return EPOCH + count * MICROSECOND
