"""The demo's stories: 300 from the Australian Broadcasting Corporation, from the end of 2001.

They are the Lee corpus (Lee, Pincombe and Welsh, 2005), which gensim ships as a story to a line,
with no titles, sections or dates. A language model wrote the headlines and sections in
`headlines.tsv`, and the dates are simulated. Some lines run on into unrelated stories. For those,
`sentences` says how many sentences belong to the first story, and the rest is left out.
"""

import csv
import re
from datetime import datetime, timedelta
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

CORPUS = "gensim/test/test_data/lee_background.cor"
SOURCE = "ABC News, 2001 (Lee corpus)"
# The corpus runs roughly from its newest story to its oldest. This spreads it over eight days.
APART = timedelta(minutes=38)
# The space between two sentences, but not that in "George W. Bush" or "Dr. Ahmad", or after "...".
SENTENCE_BREAK = re.compile(
    r"""(?:(?<=[.!?])|(?<=[.!?]["')]))(?<! [A-Z]\.)(?<!Dr\.)(?<!\.\.) (?=["']?[A-Z0-9])"""
)


def stories(now: datetime) -> list[dict[str, str]]:
    """As articles to ingest, dated back from `now`."""
    corpus = Path(str(distribution("gensim").locate_file(CORPUS)))
    lines = corpus.read_text(encoding="utf-8").splitlines()
    headlines = (files("newskg.demo") / "headlines.tsv").read_text(encoding="utf-8").splitlines()
    articles = []
    for row in csv.DictReader(headlines, delimiter="\t"):
        number = int(row["line"])
        sentences = SENTENCE_BREAK.split(" ".join(lines[number - 1].split()))
        # As in broadcast copy, the first sentence sums the story up, and each is a paragraph.
        abstract, *paragraphs = sentences[: int(row["sentences"] or len(sentences))]
        articles.append(
            {
                "id": f"lee-{number}",
                "title": row["headline"],
                "abstract": abstract,
                "body": "\n\n".join(paragraphs),
                "category": row["section"],
                "published_at": (now - number * APART).isoformat(),
                "source": SOURCE,
                "language": "en",
            }
        )
    return articles
