"""Parsing dates in many formats and time zones into UTC: a whole column, or one date at a time."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, partial
from zoneinfo import ZoneInfo

import polars as pl
from dateutil import parser

from newsdata.readers.results import NumberedRows, ReadOptions, UnreadableError
from newsdata.tables import TIME
from newsdata.text import LANGUAGE_CODES
from newsdata.times import EPOCH, microseconds

YEARS = range(1600, 2200)
NO_DATE = ("na", "n/a", "nan", "nat", "null", "none", "-", "\\n")

# A date that begins like 2024-03 or 28-MAR. The order of its day and month is not in doubt.
UNAMBIGUOUS = re.compile(r"\d{4}[-/.]|\d\d?-[A-Za-z]{3}-")
DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(?:\d{4}|\d\d)\b")
NAMED_MONTH = re.compile(r"\b(\d{1,2})\.?(?: de)? ([^\W\d]{3,})\.?(?: de)? (\d{4})\b(.*)")
# Unix time: ten digits are seconds and thirteen are milliseconds. Logs have millions of times, so
# polars parses these, and not Python.
EPOCH_DIGITS = r"^[1-6][0-9]{9}([0-9]{3})?$"
# polars also parses ISO 8601 times in UTC.
ISO_TIME = r"^20[0-9]{2}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?"
# A spreadsheet's serial number for a day.
DAY_NUMBER = r"^[0-9]{5}([.,][0-9]{1,20})?$"
LONGEST_DATE = 100
ENGLISH = parser.parserinfo()
COMPACT = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

# Formats of particular programs, each rewritten to one that Python or dateutil can parse.
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Go, and others that name the zone after its offset: 09:30:00 +0100 CET m=+0.25
        (r"(:\d\d(?:\.\d+)?) ?([+-]\d\d:?\d\d) (?:[A-Za-z]+|[+-]\d+)(?: m=\S+)?$", r"\1\2"),
        # Java: 09:30+01:00[Europe/Oslo]
        (r"(Z|[+-]\d\d:\d\d)\[[\w/+-]+\]$", r"\1"),
        # nginx and Apache: [10/Mar/2025:09:30:00 +0100]. SAS and Stata: 10MAR2025:09:30:00
        (r"^\[?(\d\d?)/?([A-Za-z]{3})/?(\d{4})[: ](\d\d:[^\]]*)\]?$", r"\1 \2 \3 \4"),
        # Oracle: 10-MAR-25 09.30.00.000000 AM
        (r"(?<=[A-Z]-\d\d )(\d\d)\.(\d\d)\.(\d\d)(?=\.\d| [AP]M|$)", r"\1:\2:\3"),
        # Exif: 2025:03:10 09:30:00
        (r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3 "),
        # Chinese, Japanese and Korean: 2025年3月10日
        (r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일] ?", r"\1-\2-\3 "),
        # Brackets after a time with no offset hold its zone. Any other brackets hold a remark.
        (r"((?<![\d:+-])\d\d?:[\d:]+(?: ?[AaPp]\.?[Mm]\.?)?) \((.*)\)$", r"\1 \2"),
        (r" \(.*\)$", ""),
        # dateutil reads GMT+1 as POSIX does, as one hour west. People and JavaScript mean east.
        (r"(:[\d.]+(?: ?[AP]M)?+) ?[A-Z]{2,5} ?(?=[+-]\d)|(?:GMT|UTC)(?=[+-]\d)", r"\1 "),
    ]
]
# .NET's JSON: /Date(1711617000000+0100)/. The number is in UTC, whatever follows it.
DOT_NET = re.compile(r"\\?/Date\((\d+)(?:[+-]\d{4})?\)\\?/")
REGION = re.compile(r" \[?([A-Z][a-z]+(?:/[A-Z][\w+-]+){1,2})\]?$")


# Time zone abbreviations, by hours east of UTC. One that several countries use, such as IST or AST,
# is left out. The American ones are those of RFC 2822, and BST is British.
ABBREVIATIONS = {
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT COT PET",
    -4: "EDT CLT BOT VET",
    -3.5: "NST",
    -3: "ADT ART BRT CLST UYT",
    -2.5: "NDT",
    -2: "BRST",
    0: "UTC GMT UT Z WET",
    1: "BST CET MET MEZ WAT WEST",
    2: "CEST MEST MESZ EET CAT SAST",
    3: "EEST MSK EAT IDT TRT",
    3.5: "IRST",
    4.5: "AFT",
    5: "PKT UZT",
    5.75: "NPT",
    6.5: "MMT",
    7: "ICT WIB",
    8: "AWST HKT SGT MYT PHT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST CHST PGT",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST FJT",
    13: "NZDT",
}
ZONES: dict[str, tzinfo] = {
    name: timezone(timedelta(hours=hours))
    for hours, names in ABBREVIATIONS.items()
    for name in names.split()
}
# Abbreviations whose offset changes with daylight saving time.
REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# UTC-12, the last zone on Earth to reach any time of day.
LAST_ZONE = "Etc/GMT+12"


def parse_dates(rows: NumberedRows, column: str, options: ReadOptions) -> None:
    """Turn a column of text into UTC times, and refuse the rows whose date cannot be parsed."""
    if isinstance(kind := rows.table.schema[column], pl.Datetime):
        time = pl.col(column)
        if kind.time_zone is None:
            time = time.dt.replace_time_zone(
                options.timezone, ambiguous="earliest", non_existent="null"
            )
        rows.table = rows.table.with_columns(time.dt.convert_time_zone("UTC").cast(TIME))
        return
    text = pl.col(column).cast(pl.String).str.strip_chars()
    table = rows.table.with_columns(pl.when(~text.str.to_lowercase().is_in(NO_DATE)).then(text))
    unix_time = pl.col(column).str.contains(EPOCH_DIGITS)
    in_utc = pl.col(column).str.contains(ISO_TIME + ("Z?$" if options.timezone == "UTC" else "Z$"))
    distinct = (
        table.select(column).filter(~(unix_time | in_utc))[column].unique(maintain_order=True)
    )
    header = rows.headers.get(column, column)
    day_first = date_order([distinct], header, options) == "dmy"
    zone = ZoneInfo(options.timezone)
    times = pl.Series([_microseconds(s, day_first, zone) for s in distinct], dtype=pl.Int64)
    parsed = pl.col(column).replace_strict(distinct, times, default=None, return_dtype=pl.Int64)
    count = pl.col(column).str.pad_end(16, "0").cast(pl.Int64, strict=False)
    text = pl.when(in_utc).then(pl.col(column).str.strip_suffix("Z").str.replace(" ", "T"))
    iso = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False)
    time = pl.coalesce(pl.when(unix_time).then(count), iso.dt.epoch("us"), parsed)
    rows.table = table.with_columns(_time=time.cast(TIME))
    rows.refuse(
        pl.col(column).str.contains(DAY_NUMBER),
        pl.format(
            "{} '{}' is not a whole date. If it is a spreadsheet's number for a day, "
            "format that column as dates and save it again.",
            pl.lit(header),
            column,
        ),
    )
    rows.refuse(
        pl.col(column).is_not_null() & pl.col("_time").is_null(),
        pl.format(
            "{} '{}' is not a whole date in a known time zone. "
            "Write it like 2024-03-28 or 2024-03-28T09:30+01:00, or name the zone with --timezone.",
            pl.lit(header),
            pl.col(column).str.slice(0, 60),
        ),
    )
    rows.table = rows.table.with_columns(pl.col("_time").alias(column)).drop("_time")


def date_order(batches: Iterable[pl.Series], column: str, options: ReadOptions) -> str:
    """`dmy` or `mdy`: the user's choice, or else what an unambiguous date in the column shows."""
    if options.date_order:
        return options.date_order
    examples = {}
    # Most columns have no ambiguous date, and polars finds that out faster than Python.
    ambiguous = (
        dates.filter(~dates.str.contains(r"^\s*(\d{4}[-/.]|\d+$)")).unique(maintain_order=True)
        for dates in batches
    )
    for written in (text.strip() for dates in ambiguous for text in dates):
        if found := _day_and_month(written):
            first, second = found
            if first != second and min(first, second) <= 12 and max(first, second) <= 31:
                examples["dmy" if first > 12 else "mdy" if second > 12 else "either"] = written
    fix = "Say which with --date-order dmy or --date-order mdy."
    if {"dmy", "mdy"} <= examples.keys():
        raise UnreadableError(
            f"column {column} has the day first in '{examples['dmy']}' and the month first in "
            f"'{examples['mdy']}'. {fix}"
        )
    if examples.keys() == {"either"}:
        raise UnreadableError(
            f"nothing in column {column} shows whether '{examples['either']}' has the day or the "
            f"month first. {fix}"
        )
    return "dmy" if "dmy" in examples else "mdy"


def parse_date(written: str, day_first: bool, zone: tzinfo) -> datetime | None:
    """Parse one complete date, or return None. `zone` applies if the text names no zone."""
    if len(written) > LONGEST_DATE:
        return None
    try:
        time = _parse_number(written) or _parse_text(written, day_first, zone)
        time = time.replace(tzinfo=time.tzinfo or zone)
        # An offset of a day or more raises an error only when it is used, so use it here.
        time.utcoffset()
    except (ValueError, ArithmeticError):
        return None
    return time if time.year in YEARS else None


def parse_unambiguous(written: str, orders: Iterable[str], zone: tzinfo) -> datetime | None:
    """Like `parse_date`, but None if the `orders` of day and month give different dates."""
    readings = {parse_date(written, order == "dmy", zone) for order in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


def _day_and_month(written: str) -> tuple[int, int] | None:
    """The two leading numbers of a date that ends in its year."""
    found = None if UNAMBIGUOUS.match(written) else DAY_AND_MONTH.search(written)
    return (int(found[1]), int(found[2])) if found else None


def _microseconds(written: str, day_first: bool, zone: tzinfo) -> int | None:
    time = parse_date(written, day_first, zone)
    return microseconds(time) if time else None


def _parse_number(written: str) -> datetime | None:
    """Parse 20240328, or a Unix time. The number of digits shows the unit, down to nanoseconds."""
    whole, _, fraction = written.partition(".")
    if not (whole + fraction).isdecimal():
        return None
    if len(whole) in COMPACT and whole[:2] in ("18", "19", "20"):
        return datetime.strptime(whole, COMPACT[len(whole)])
    if len(whole) not in (9, 10, 12, 13, 15, 16, 18, 19):
        raise ValueError(written)
    digits_of_seconds = 10 if len(whole) % 3 else 9
    digits = (whole + fraction).ljust(16, "0")[: digits_of_seconds + 6]
    return EPOCH + timedelta(microseconds=int(digits))


def _parse_text(written: str, day_first: bool, zone: tzinfo) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    if unix_time := DOT_NET.fullmatch(written):
        return EPOCH + timedelta(milliseconds=int(unix_time[1]))
    if region := REGION.search(written):
        time = _parse_text(written[: region.start()], day_first, zone)
        return time.replace(tzinfo=time.tzinfo or _zone_named(region[1], zone))
    for pattern, replacement in REWRITES:
        written = pattern.sub(replacement, written)
    # Logs have millions of times, and these two are many times quicker than dateutil.
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    with suppress(ValueError):
        return datetime.strptime(written, "%d %b %Y %H:%M:%S %z")
    numbers = _day_and_month(written)
    if numbers and numbers[day_first] > 12:
        # dateutil would silently swap the day and the month.
        raise ValueError(written)
    parse = partial(
        parser.parse,
        _in_english(written),
        dayfirst=day_first and bool(numbers),
        tzinfos=partial(_zone, zone),
    )
    # dateutil fills missing parts from its default. The date is complete if two defaults agree.
    first, second = parse(default=datetime(2000, 1, 1)), parse(default=datetime(2004, 3, 3))
    if first != second:
        raise ValueError(written)
    return first


def _in_english(written: str) -> str:
    """`24 September 2018` for `Seg, 24 Set 2018`. Feeds often use their server's language."""
    found = NAMED_MONTH.search(written)
    if not found or re.search(r"\d", written[: found.start()]):
        return written
    day, word, year, rest = found.groups()
    month = word if ENGLISH.month(word) else _months().get(word.lower(), word)
    return f"{day} {month} {year}{rest}"


@cache
def _months() -> dict[str, str]:
    """The English name for each foreign month name. Names that mean two months are left out."""
    from dateparser.languages.loader import default_loader

    meanings: dict[str, set[str]] = {}
    for locale in default_loader.get_locales(languages=sorted(set(LANGUAGE_CODES.values()))):
        for *_, month in ENGLISH.MONTHS:
            for name in locale.info[month.lower()]:
                meanings.setdefault(name.lower(), set()).add(month)
    return {name: min(months) for name, months in meanings.items() if len(months) == 1}


def _zone(user_zone: tzinfo, name: str | None, offset: int | None) -> tzinfo | int | None:
    return offset if offset is not None or name is None else _zone_named(name, user_zone)


def _zone_named(name: str, user_zone: tzinfo) -> tzinfo:
    """The zone with this name, or ValueError. The user's zone decides what IST or CST means."""
    for season in (datetime(2024, month, 1, tzinfo=user_zone) for month in (1, 7)):
        if season.tzname() == name:
            return timezone(season.utcoffset() or timedelta())
    try:
        return ZONES.get(name) or ZoneInfo(name if "/" in name else REGIONS[name])
    except (KeyError, OSError):
        raise ValueError(name) from None
