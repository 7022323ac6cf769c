"""Whether newskg reads saved feeds' titles and dates as a plain XML or JSON parser finds them.

    python -m benchmarks.feed_items FILE...

The plain reading shares no code with newskg's. It knows dates in RFC 822 and ISO 8601 alone, and
any other date is not compared. Items are paired by their titles, and each difference is printed.
"""

import argparse
import json
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from lxml import etree

from newsdata.readers import read
from newsdata.readers.results import ArticleTable, ReadOptions

Item = tuple[str, datetime | None]

# RSS 2.0's, Atom's, RSS 1.0's, and Atom's last change.
DATE_TAGS = ("pubDate", "published", "date", "updated")


def plain_date(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            time = parse(text.strip())
            return time if time.tzinfo else None
    return None


def plain_xml(content: bytes) -> etree._Element:
    try:
        return etree.fromstring(content)
    except etree.XMLSyntaxError:
        # The usual cause is a feed in Windows-1252 that does not declare it.
        return etree.fromstring(content, etree.XMLParser(encoding="cp1252", recover=True))


def plain_items(path: Path) -> list[Item]:
    if path.suffix == ".json":
        items = json.loads(path.read_bytes())["items"]
        found = [(item.get("title", ""), item.get("date_published", "")) for item in items]
    else:
        found = []
        for item in plain_xml(path.read_bytes()).iter("{*}item", "{*}entry"):
            dates = (item.findtext(f"{{*}}{tag}") for tag in DATE_TAGS)
            found.append((item.findtext("{*}title", ""), next(filter(None, dates), "")))
    return [(" ".join(title.split()), plain_date(date)) for title, date in found]


def compare(plain: list[Item], ours: list[Item]) -> Counter[str]:
    counts = Counter({"items": len(plain), "read": len(ours)})
    for title, date in plain:
        dates = [our_date for our_title, our_date in ours if our_title == title]
        if not dates:
            print(f"  no article has the title {title!r}")
            continue
        counts["same title"] += 1
        if date is None:
            counts["date not compared"] += 1
        elif date in dates:
            counts["same date"] += 1
        else:
            print(f"  {title!r} is dated {date.astimezone(UTC)}, not {dates[0]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("feeds", type=Path, nargs="+")
    total = Counter[str]()
    for path in parser.parse_args().feeds:
        print(path.name)
        tables = [
            part.table for part in read(path, ReadOptions()) if isinstance(part, ArticleTable)
        ]
        ours = [row for table in tables for row in table.select("title", "published_at").rows()]
        total += compare(plain_items(path), ours)
    print(", ".join(f"{name}: {count}" for name, count in total.items()))


if __name__ == "__main__":
    main()
