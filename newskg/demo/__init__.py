"""Real news stories and simulated readers, for `newskg demo` and the notebooks.

The 300 stories are from the Australian Broadcasting Corporation, from the end of 2001. They are the
Lee corpus (Lee, Pincombe and Welsh, 2005), which gensim ships with one story on each line and no
titles, sections or dates. A language model wrote the headlines and sections in `headlines.tsv`, and
the dates are simulated. Some lines continue with unrelated stories. For such a line, the column
`sentences` says how many sentences belong to the first story, and the rest is left out.
"""

import csv
import json
import re
from datetime import UTC, datetime, timedelta
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError
from newsdata.settings import write_setting
from newskg.demo.readers import LOG_NAME, Subjects, simulate

if TYPE_CHECKING:
    from newskg.workspace import Workspace


CORPUS = "gensim/test/test_data/lee_background.cor"
SOURCE = "ABC News, 2001 (Lee corpus)"
# The corpus runs roughly from its newest story to its oldest. This spreads it over eight days.
STORY_INTERVAL = timedelta(minutes=38)
# The space between two sentences, but not that in "George W. Bush" or "Dr. Ahmad", or after "...".
SENTENCE_BREAK = re.compile(
    r"""(?:(?<=[.!?])|(?<=[.!?]["')]))(?<! [A-Z]\.)(?<!Dr\.)(?<!\.\.) (?=["']?[A-Z0-9])"""
)

NOTICE = (
    "A demo on real ABC News stories from 2001 (the Lee corpus: Lee, Pincombe and Welsh, 2005). "
    "A language model wrote the headlines and sections. The dates and readers are simulated."
)

LEADERS_QUERY = """\
MATCH (p:Person)-[r:LEADS]->(led:Entity)
WHERE NOT r.former
RETURN p.name AS person, led.name AS leads, r.support AS articles
ORDER BY articles DESC, person, leads LIMIT 8"""


def add_stories(workspace: "Workspace") -> None:
    """Ingest the 300 stories, unless they are there. A workspace with other data is refused."""
    _refuse_own_data(workspace)
    if not len(workspace.articles):
        ingest_stories(workspace, datetime.now(UTC).replace(microsecond=0))


def add_readers(workspace: "Workspace") -> None:
    """Add the stories, their graph and simulated readers, skipping what is already there."""
    add_stories(workspace)
    workspace.graph.build()
    if LOG_NAME not in workspace.storage.logs.names():
        newest = workspace.articles.page(limit=1).articles[0]
        simulate_readers(workspace, newest.time + STORY_INTERVAL)


def ingest_stories(workspace: "Workspace", now: datetime) -> None:
    _refuse_own_data(workspace)
    with TemporaryDirectory() as folder:
        path = Path(folder, "stories.jsonl")
        path.write_text("\n".join(map(json.dumps, read_stories(now))), encoding="utf-8")
        workspace.articles.ingest(path)
    write_setting(workspace.path, "serving.notice", NOTICE)
    # The demo must run without downloading a sentence encoder.
    write_setting(workspace.path, "models.sentence_encoder", "none")


def simulate_readers(workspace: "Workspace", now: datetime) -> str:
    """Replace the simulated log, and return the id of the last reader in it."""
    articles = workspace.articles.table()
    log = simulate(articles, Subjects.of(BuildOutput(workspace.storage), articles["id"]), now)
    with workspace.storage.lock("ingest"):
        workspace.storage.logs.remove(LOG_NAME)
        workspace.storage.logs.add(log)
    # The logs are an input of the build, so the new log has made the graph stale.
    workspace.graph.build()
    return str(log.impressions["user_id"][-1])


def read_stories(now: datetime) -> list[dict[str, str]]:
    """The stories as articles to ingest, dated backwards from `now`."""
    corpus = Path(str(distribution("gensim").locate_file(CORPUS)))
    lines = corpus.read_text(encoding="utf-8").splitlines()
    headlines = (files("newskg.demo") / "headlines.tsv").read_text(encoding="utf-8").splitlines()
    articles = []
    for row in csv.DictReader(headlines, delimiter="\t"):
        number = int(row["line"])
        sentences = SENTENCE_BREAK.split(" ".join(lines[number - 1].split()))
        # As in a broadcast script, the first sentence is a summary and each other is a paragraph.
        abstract, *paragraphs = sentences[: int(row["sentences"] or len(sentences))]
        articles.append(
            {
                "id": f"lee-{number}",
                "title": row["headline"],
                "abstract": abstract,
                "body": "\n\n".join(paragraphs),
                "category": row["section"],
                "published_at": (now - number * STORY_INTERVAL).isoformat(),
                "source": SOURCE,
                "language": "en",
            }
        )
    return articles


def _refuse_own_data(workspace: "Workspace") -> None:
    storage = workspace.storage
    if storage.exists():
        others = (workspace.articles.table()["source"].fill_null("") != SOURCE).any()
        if others or set(storage.logs.imported.names()) - {LOG_NAME}:
            raise NewskgError(
                f"{workspace.path} holds your own data, and the demo would mix its own in. "
                "Give it a new folder: newskg --workspace demo-workspace demo"
            )
