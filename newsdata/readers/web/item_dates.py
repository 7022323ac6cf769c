"""The dates of a feed's items. A date may be an embargo, so doubt never publishes one early."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from newsdata.readers.dates import LONGEST_DATE, NO_DATE, date_order, read_time
from newsdata.readers.results import ReadOptions, UnreadableError
from newsdata.readers.zones import LAST_ZONE

# What programs write for an item that has no date.
PLACEHOLDERS = (*NO_DATE, "", "0", "invalid date", "undefined", "unknown")
YEAR_ZERO = re.compile(r"^000[01]-|\w -?000[01] \d")
# Words after the time of day, or an abbreviation after a date with no time.
ZONE_NAME = re.compile(
    r"(\d:\d\d(?: ?[AaPp]\.?[Mm]\b\.?)?+|\d(?= [A-Z]{2,5}$))[ ,(]*+[^\W\d]\D*?(?=(?: \d{4})?$)"
)
YEAR = re.compile(r"(?<![\d+])(?:19|2[01])\d\d(?!\d)")

log = logging.getLogger(__name__)


class ItemDates:
    """Reads the dates of one file, and keeps what there is to say about them."""

    def __init__(self, file: str, spellings: list[str], options: ReadOptions) -> None:
        self._file, self._zone = file, ZoneInfo(options.timezone)
        self._advice = ""
        try:
            self._orders = [date_order([pl.Series(spellings, dtype=pl.String)], "date", options)]
        except UnreadableError:
            self._orders = ["dmy", "mdy"]
            self._advice = " Say whether the day or the month is first with --date-order."
        self.unknown_zones: list[str] = []
        self._undated: list[str] = []

    def exact(self, spelling: str) -> datetime | None:
        return self._read(spelling, self._zone)

    def published(self, spelling: str, language: str | None) -> datetime | None:
        """Raises UnreadableError if the date cannot be read and may lie in the future."""
        if spelling.lower() in PLACEHOLDERS or YEAR_ZERO.search(spelling):
            return None
        if exact := self.exact(spelling):
            return exact
        spelling = spelling[:LONGEST_DATE]
        if last := self._read(ZONE_NAME.sub(r"\1", spelling), ZoneInfo(LAST_ZONE)):
            self.unknown_zones.append(spelling)
            return _on_its_day(last)
        if not _has_passed(spelling, language):
            raise UnreadableError(
                f"date '{spelling}' cannot be read, and may be an embargo, so the article is left "
                f"out.{self._advice or ' Write it like 2024-03-28T09:30+01:00.'}"
            )
        self._undated.append(spelling)
        return None

    def warn(self) -> None:
        if self.unknown_zones:
            log.warning(
                "%s: %d dated in an unknown time zone, such as '%s', and served only once that "
                "time has passed everywhere. Name the zone with --timezone, such as Asia/Kolkata.",
                *(self._file, len(self.unknown_zones), self.unknown_zones[0]),
            )
        if self._undated:
            log.warning(
                "%s: %d left undated: date '%s' cannot be read.%s",
                *(self._file, len(self._undated), self._undated[0], self._advice),
            )

    def _read(self, spelling: str, zone: ZoneInfo) -> datetime | None:
        """None too if day and month could be swapped."""
        readings = {read_time(spelling, order == "dmy", zone) for order in self._orders} - {None}
        return readings.pop() if len(readings) == 1 else None


def _on_its_day(last: datetime) -> datetime:
    """The last zone's afternoon is the next day in UTC. That matters only until it has come."""
    if last > datetime.now(UTC):
        return last
    return min(last, datetime.combine(last.date(), time.min, UTC) + timedelta(days=1, seconds=-1))


def _has_passed(spelling: str, language: str | None) -> bool:
    """Whether even the latest reading of a vague date, such as `March 2024`, is in the past."""
    import dateparser

    if years := YEAR.findall(spelling):
        latest, this_year = int(max(years)), datetime.now(ZoneInfo(LAST_ZONE)).year
        if latest != this_year:
            return latest < this_year
    settings = {"TIMEZONE": LAST_ZONE, "RETURN_AS_TIMEZONE_AWARE": True}
    settings |= {"PREFER_DATES_FROM": "future", "PREFER_DAY_OF_MONTH": "last"}
    settings |= {"PREFER_MONTH_OF_YEAR": "last"}
    readings = []
    for code in {"en", language or "en"}:
        for order in ("DMY", "MDY"):
            # It refuses a language that it does not know.
            with suppress(ValueError, ArithmeticError):
                ordered = settings | {"DATE_ORDER": order}
                readings.append(dateparser.parse(spelling, languages=[code], settings=ordered))
    return any(readings) and max(filter(None, readings)) <= datetime.now(UTC)
