"""What the name of a time zone in a date means."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# By hours east of UTC. An abbreviation that several countries use, such as IST or AST, is left
# out. The American ones are those of RFC 2822, and BST is British.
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
# These follow the seasons.
REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# The zone in which a time of day comes last.
LAST_ZONE = "Etc/GMT+12"


def zone_called(name: str, own: tzinfo) -> tzinfo:
    """Raises ValueError for an unknown name. The user's own zone settles whose IST or CST it is."""
    for season in (datetime(2024, month, 1, tzinfo=own) for month in (1, 7)):
        if season.tzname() == name:
            return timezone(season.utcoffset() or timedelta())
    try:
        return ZONES.get(name) or ZoneInfo(name if "/" in name else REGIONS[name])
    except (KeyError, OSError):
        raise ValueError(name) from None
