"""The demo's newspaper. A language model wrote it; its country, people and events are invented.

Each file in `paper` is a section. A story is its age in hours and its title, then its abstract,
then a line for each paragraph.
"""

from datetime import datetime, timedelta
from importlib.resources import files

SOURCE = "The newskg demo (fiction)"


def stories(now: datetime) -> list[dict[str, str]]:
    """As articles to ingest, dated back from `now`."""
    articles = []
    for section in sorted((files("newskg.demo") / "paper").iterdir(), key=lambda file: file.name):
        category = section.name.removesuffix(".txt")
        for number, story in enumerate(section.read_text(encoding="utf-8").split("\n\n"), 1):
            heading, abstract, *paragraphs = story.splitlines()
            hours, title = heading.split(" | ")
            articles.append(
                {
                    "id": f"{category.lower()}-{number}",
                    "title": title,
                    "abstract": abstract,
                    "body": "\n\n".join(paragraphs),
                    "category": category,
                    "published_at": (now - timedelta(hours=float(hours))).isoformat(),
                    "source": SOURCE,
                    "language": "en",
                }
            )
    return articles
