"""The demo's steps. They use the same API as anyone's own data would."""

import json
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from newsdata.errors import NewskgError
from newsdata.settings import write_setting
from newskg.demo.readers import LOG_NAME, simulate
from newskg.workspace import Workspace

# 300 stories from the Australian Broadcasting Corporation (Lee, Pincombe and Welsh, 2005).
STORIES = "gensim/test/test_data/lee_background.cor"
SOURCE = "ABC News, from the Lee corpus"

LEADERS = """\
MATCH (p:Person)-[r:LEADS]->(led:Entity)
WHERE NOT r.former
RETURN p.name AS person, led.name AS leads, r.support AS articles
ORDER BY articles DESC, person, leads LIMIT 8"""

FOLLOWED = """
MATCH (a:Newskg:Article)-[:MENTIONS]->(e:Entity)
WHERE e:Person OR e:Organization
WITH e, collect(a.id) AS articles
WHERE size(articles) >= 6
RETURN e.name AS name, articles ORDER BY size(articles) DESC, name LIMIT 40"""


def ingest_stories(workspace: Workspace) -> None:
    layout = workspace.layout
    if layout.exists():
        others = (workspace.articles.table()["source"].fill_null("") != SOURCE).any()
        if others or set(layout.logs.names()) - {LOG_NAME}:
            raise NewskgError(
                f"{workspace.path} holds your own data, and the demo would mix its own in. "
                "Give it a new folder: newskg --workspace demo-workspace demo"
            )
    text = Path(str(distribution("gensim").locate_file(STORIES))).read_text(encoding="utf-8")
    stories = [
        json.dumps(
            {"id": f"lee-{number}", "body": line.strip(), "source": SOURCE, "language": "en"}
        )
        for number, line in enumerate(text.splitlines(), 1)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "stories.jsonl")
        path.write_text("\n".join(stories), encoding="utf-8")
        workspace.articles.ingest(path)


def simulate_readers(workspace: Workspace) -> str:
    """Write the simulated log afresh, and return the reader who came last."""
    followed = {row["name"]: row["articles"] for row in workspace.graph.query(FOLLOWED)}
    log = simulate(workspace.articles.table()["id"].to_list(), followed)
    with workspace.layout.lock("ingest"):
        workspace.layout.logs.remove(LOG_NAME)
        workspace.layout.logs.add(log)
    # The log dates the stories, which have no dates of their own.
    workspace.graph.build()
    return str(log.impressions["user_id"][-1])


def train(workspace: Workspace) -> None:
    """Train without the sentence encoder, which would need a model hub."""
    write_setting(workspace.path, "models.sentence_encoder", "none")
    workspace.models.train("fusion")
