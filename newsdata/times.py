"""Times as the catalogue stores them: microseconds since 1970, in UTC."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def aware(time: datetime) -> datetime:
    """The time with a time zone. A time that has none is taken to be in UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC)


def microseconds(time: datetime | None = None) -> int:
    """Microseconds since 1970 at `time`, or now."""
    return (aware(time or datetime.now(UTC)) - EPOCH) // MICROSECOND


def from_microseconds(count: int) -> datetime:
    return EPOCH + count * MICROSECOND
