"""The demo's steps. They use the same API as anyone's own data would."""

import json
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from newsdata.errors import NewskgError
from newsdata.settings import write_setting
from newskg.demo.readers import LOG_NAME, simulate
from newskg.demo.stories import SOURCE, stories
from newskg.workspace import Workspace

NOTICE = (
    "A demo on real ABC News stories from 2001 (the Lee corpus: Lee, Pincombe and Welsh, 2005). "
    "A language model wrote the headlines and sections. The dates and readers are simulated."
)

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


def refuse_own_data(workspace: Workspace) -> None:
    layout = workspace.layout
    if layout.exists():
        others = (workspace.articles.table()["source"].fill_null("") != SOURCE).any()
        if others or set(layout.logs.imported.names()) - {LOG_NAME}:
            raise NewskgError(
                f"{workspace.path} holds your own data, and the demo would mix its own in. "
                "Give it a new folder: newskg --workspace demo-workspace demo"
            )


def ingest_stories(workspace: Workspace, now: datetime) -> None:
    refuse_own_data(workspace)
    with TemporaryDirectory() as folder:
        path = Path(folder, "stories.jsonl")
        path.write_text("\n".join(map(json.dumps, stories(now))), encoding="utf-8")
        workspace.articles.ingest(path)
    write_setting(workspace.path, "serving.notice", NOTICE)
    # The sentence encoder would need a model hub.
    write_setting(workspace.path, "models.sentence_encoder", "none")


def simulate_readers(workspace: Workspace, now: datetime) -> str:
    """Write the simulated log afresh, and return the reader who came last."""
    followed = {row["name"]: row["articles"] for row in workspace.graph.query(FOLLOWED)}
    log = simulate(workspace.articles.table(), followed, now)
    with workspace.layout.lock("ingest"):
        workspace.layout.logs.remove(LOG_NAME)
        workspace.layout.logs.add(log)
    # A build is stale until it has seen every log.
    workspace.graph.build()
    return str(log.impressions["user_id"][-1])
