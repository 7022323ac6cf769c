"""Normalising the values in English news text: amounts of money, shares and dates.

Each function takes the words of one span that the model found. It gives None where the words do not
fix a value, as in "a six-figure sum", "a majority" and "two years later".
"""

import math
import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import polars as pl
from dateutil.relativedelta import relativedelta

from newsdata.text import words


def _table(text: str) -> dict[str, str]:
    """From "A b c, D e" to {"b": "A", "c": "A", "e": "D"}. An underscore stands for a space."""
    rows = [entry.split() for entry in text.split(",")]
    return {name.replace("_", " "): value for value, *names in rows for name in names}


_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: number for number, word in enumerate(_SMALL.split())}
_CARDINALS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_DENOMINATORS = _table(
    "2 half, 3 third, 4 quarter, 5 fifth, 6 sixth, 7 seventh, 8 eighth, 9 ninth, 10 tenth"
)
_SCALES = _table(
    """1e3 k thousand, 1e5 lakh lakhs, 1e6 m mn mm mil mln million, 1e7 crore crores,
    1e9 b bn bil bln billion, 1e12 tn trn tln trillion"""
)

# By ISO 4217 code. A bare "$" or "dollar" is the US dollar, as it is in international news.
_CURRENCIES = _table(
    """USD $ us$ dollar dlr, GBP £ pound sterling stg, EUR € euro, JPY ¥ yen,
    AUD a$ au$ aus$ $a australian_dollar, CAD c$ ca$ can$ cdn$ canadian_dollar,
    NZD nz$ zealand_dollar, HKD hk$ kong_dollar, SGD s$ singapore_dollar, TWD nt$ taiwan_dollar,
    BRL r$ real reais, CHF sfr swiss_franc, CNY yuan renminbi rmb, KRW ₩ won, RUB ₽ rouble ruble,
    INR ₹ indian_rupee crore lakh, PKR pakistani_rupee, LKR lankan_rupee, IDR rp rupiah,
    MYR rm ringgit, THB ฿ baht, VND ₫ dong, PHP ₱ philippine_peso, MXN mexican_peso,
    ARS argentine_peso, CLP chilean_peso, COP colombian_peso, PEN soles, ZAR rand, NGN ₦ naira,
    KES ksh kenyan_shilling, EGP egyptian_pound, LBP lebanese_pound, ILS ₪ shekel,
    TRY ₺ turkish_lira, AED uae_dirham, SAR saudi_riyal, QAR qatari_riyal, UAH ₴ hryvnia,
    PLN zloty, HUF forint, CZK koruna czech_crown, SEK skr krona kronor swedish_crown,
    NOK nkr norwegian_krone norwegian_kroner norwegian_crown,
    DKK dkr danish_krone danish_kroner danish_crown, ISK icelandic_krona icelandic_kronur"""
)
_CURRENCIES |= {code.lower(): code for code in _CURRENCIES.values()}
_ALSO_WORDS = words("won real try cop pen rub")
# The longest names come first, so that "Australian dollars" is not read as "dollars".
_CURRENCY = re.compile(
    "|".join(
        "(?<![a-z])" * name[0].isalpha() + re.escape(name) + "(?=s?(?![a-z]))" * name[-1].isalpha()
        for name in sorted(_CURRENCIES, key=len, reverse=True)
    )
)
# Wire text that has lost the "&" of a character reference has "#36;" for "$".
_REFERENCE = re.compile(r"&?#(\d{2,4});")
_TOKEN = re.compile(r"\d+(?:,\d{2,3}(?!\d))*(?:[.,]\d+)?|\.\d+|[a-z]+")
_DECIMAL_COMMA = re.compile(r",(?=\d{1,2}$)")
_PERCENT = re.compile(r"%|\bper ?cent\b|(?<![a-z])(?:pct|pc)\b")
# Cents and pence are the prices of shares.
_NOT_MONEY = re.compile(rf"{_PERCENT.pattern}|\b(?:cents?|pence|figure|shares)\b|\d[pc]\b")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {
    short: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for short in (name, name[:3], "sept" if number == 9 else name)
}
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WEEKDAY = {name: number for number, name in enumerate(_DAYS.split())}
_FIXED_DAYS = {
    "christmas eve": "24 december",
    "christmas day": "25 december",
    "christmas": "december",
    "boxing day": "26 december",
    "new year's eve": "31 december",
    "new year's day": "1 january",
}
_DAYS_AWAY = {"yesterday": -1, "last night": -1, "tomorrow": 1, "today": 0, "tonight": 0}
_DAYS_AWAY |= {f"this {part}": 0 for part in ("morning", "afternoon", "evening")}
_STEPS = {"last": -1, "this": 0, "next": 1}
_MIDNIGHT_IN_SYDNEY = 14
_SEASONS = {"spring": 4, "summer": 7, "autumn": 10, "fall": 10}
_YEAR = re.compile(r"(?<![\d/])(?:1[5-9]|2[01])\d\d(?![\ds']|[-/–]\d)")
_ISO_DAY = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_DAY = re.compile(r"\b(\d{1,2})(?:st|nd|rd|th)?\b(?![.:]\d| ?[ap]\.?m\b)")
_RELATIVE = re.compile(r"\b(last|this|next) (year|month|week)\b")
_AGO = re.compile(r"\b(decade|year|month|week|day)s? ago\b")
# After "the year to March" or "two days later", the month or the day is not that of the event.
_NOT_A_DATE = words("to ended ending before after following previous bc")


class Amount(NamedTuple):
    value: float
    currency: str | None
    """An ISO 4217 code. None for a name that several currencies share, such as "pesos"."""


def parse_amount(text: str) -> Amount | None:
    """An amount of money, from words such as "$10.3bn" or "half a million euros"."""
    text = _REFERENCE.sub(lambda found: chr(int(found[1])), text.lower()).replace("\\", "")
    text = " ".join(text.split())
    value = _number(text)
    if not value or not math.isfinite(value) or _NOT_MONEY.search(text):
        return None
    named = _CURRENCY.search(text)
    return Amount(round(value, 2), _CURRENCIES[named[0]] if named else None)


def is_money_word(word: str) -> bool:
    """Whether a word is a currency or a multiplier, such as "euros" or "bn"."""
    word = word.lower()
    is_currency = word.removesuffix("s") in _CURRENCIES and word not in _ALSO_WORDS
    return is_currency or word in _SCALES


def parse_share(text: str) -> float | None:
    """A share in percent, from words such as "51 per cent" or "a third"."""
    text = text.lower()
    value = _number(text)
    if value and not _PERCENT.search(text):
        value = 100 * value if value < 1 else None
    return round(value, 2) if value and value <= 100 else None


def _number(text: str) -> float | None:
    """The first number in lower-case text. Of a range such as "3-4 million", it is the low end."""
    tokens = _TOKEN.findall(text.replace("and a half", "andhalf"))
    total, part, scale = 0.0, 0.0, 1.0
    for before, token in zip(["", *tokens], tokens, strict=False):
        if not token.isalpha():
            if total:
                break
            part = part or float(_DECIMAL_COMMA.sub(".", token).replace(",", ""))
        elif token in _CARDINALS:
            # "Twenty five" is one number, and "five or six" is two.
            if not part or before == "hundred" or (part >= 20 and part % 10 == 0):
                part += _CARDINALS[token]
        elif token == "hundred":
            part = 100 * (part or before == "a")
        elif token == "andhalf":
            part += scale / 2
        elif token.removesuffix("s") in _DENOMINATORS:
            part = (part or 1) / int(_DENOMINATORS[token.removesuffix("s")])
        elif token in _SCALES:
            # "A million" is a number, and "several million" is not.
            scale = float(_SCALES[token])
            total, part = total + (part or before == "a") * scale, 0.0
    return total + part or None


@lru_cache(maxsize=1 << 16)
def parse_date(
    text: str, published: date | None, coming: bool = False, late: bool = False
) -> str | None:
    """ISO text as exact as the words are: "2004", "2004-12" or "2004-12-15".

    `published` is the article's date. "Tuesday" or "in May" is the last one up to that date, or
    the next one if the words are about what is `coming`. If the article came out `late` in the UTC
    day, its publisher's day may be the next one.
    """
    text = " ".join(text.lower().replace("’", "'").split())
    for name, meaning in _FIXED_DAYS.items():
        text = text.replace(name, meaning)
    tokens = re.findall("[a-z]+", text)
    try:
        if iso := _ISO_DAY.search(text):
            return date(*map(int, iso.groups())).isoformat()
        if not _NOT_A_DATE.isdisjoint(tokens):
            return None
        month = next((_MONTH[token] for token in tokens if token in _MONTH), None)
        day_number = int(found[1]) if month and (found := _DAY.search(text)) else None
        if year := _YEAR.search(text):
            return _iso(int(year[0]), month, day_number)
        if published is None:
            return None
        step = next((_STEPS[token] for token in tokens if token in _STEPS), None)
        if month:
            return _iso(_year_of(month, day_number, text, published, coming), month, day_number)
        if weekdays := [_WEEKDAY[token] for token in tokens if token in _WEEKDAY]:
            day = _weekday(weekdays[0], step, text, published, coming)
            if late and step is None and (published - day).days == 6:
                return _period(day, day + timedelta(7))
            return day.isoformat()
        if step is not None and (seasons := [_SEASONS[t] for t in tokens if t in _SEASONS]):
            # Until a season is over, "last summer" is that of the year before.
            away = seasons[0] - published.month
            return str(published.year + (step if step * away <= 1 else 0))
        return _relative(text, published)
    except (ValueError, OverflowError):
        # Such as "31 June".
        return None


def _iso(year: int, month: int | None = None, day: int | None = None) -> str:
    length = 10 if day else 7 if month else 4
    return date(year, month or 1, day or 1).isoformat()[:length]


def _year_of(month: int, day: int | None, text: str, published: date, coming: bool) -> int:
    if (relative := _RELATIVE.search(text)) and relative[2] == "year":
        return published.year + _STEPS[relative[1]]
    when, now = (month, day or published.day), (published.month, published.day)
    if "last" in text:
        return published.year - (when >= now)
    if "next" in text:
        return published.year + (when <= now)
    if "this" in text:
        return published.year
    return published.year + (when < now) if coming else published.year - (when > now)


def _weekday(weekday: int, step: int | None, text: str, published: date, coming: bool) -> date:
    ahead = weekday - published.weekday()
    if step is not None and "week" in text:
        days = ahead + 7 * step
    elif step:
        days = step * (step * ahead % 7 or 7)
    else:
        days = ahead % 7 if coming else -(-ahead % 7)
    return published + timedelta(days)


def _relative(text: str, published: date) -> str | None:
    """As in "yesterday", "next month" and "two years ago"."""
    for name, days in _DAYS_AWAY.items():
        if name in text:
            return (published + timedelta(days)).isoformat()
    if found := _RELATIVE.search(text):
        unit, count = found[2], float(_STEPS[found[1]])
    elif found := _AGO.search(text):
        before = text[: found.start()]
        unit, count = found[1], -(_number(before) or before.endswith("a "))
        if not count or count % 1 or unit == "decade":
            return None
    else:
        return None
    then = published + relativedelta(**{f"{unit}s": int(count)})  # type: ignore[arg-type]
    if unit != "week":
        return then.isoformat()[: {"year": 4, "month": 7, "day": 10}[unit]]
    monday = then - timedelta(then.weekday())
    return _period(monday, monday + timedelta(6))


def _period(start: date, end: date) -> str | None:
    """The month that holds both days, or else the year."""
    first, last = start.isoformat(), end.isoformat()
    return next((first[:size] for size in (7, 4) if first[:size] == last[:size]), None)


def date_column(text: pl.Expr, published_at: pl.Expr, coming: pl.Expr | bool = False) -> pl.Expr:
    """`parse_date` for each row. `published_at` is a time, and may be null."""

    def parsed(rows: pl.Series) -> pl.Series:
        given = rows.struct.unnest().with_row_index().drop_nulls("text")
        dates = [parse_date(*row) for row in given.drop("index").iter_rows()]
        empty = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        return empty.scatter(given["index"], pl.Series(dates, dtype=pl.String))

    late = published_at.dt.hour() >= _MIDNIGHT_IN_SYDNEY
    rows = pl.struct(text=text, published=published_at.dt.date(), coming=coming, late=late)
    return rows.map_batches(parsed, pl.String, is_elementwise=True)
