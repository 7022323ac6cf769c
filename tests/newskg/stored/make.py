"""Store a small, made-up workspace in the current format: python -m tests.newskg.stored.make

Run it once for each new format or migration, and keep the older files. Later versions of newskg
must go on opening them. Given a release's name, it also stores the graph, a model, an account with
a session, and a key. The account, the key and the secret are made up for these tests.
"""

import json
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from newsdata.logs import add_vectors
from newsdata.settings import FORMAT, write_setting
from newsdata.sql.recorder import Click
from newsdata.sql.schema import REVISION
from newsdata.tables import IMPRESSIONS, VECTORS, Log
from newskg import Workspace
from tests.newskg.stories import write_clicks, write_stories

NOON = datetime(2025, 3, 10, 12, tzinfo=UTC)
PASSWORD = "correct horse battery"
ENTITY_IDS = "MATCH (e:Entity) RETURN e.name AS name, e.id AS id"
SMALL_MODEL = {"width": 8, "trees": 10}
KNOWLEDGE = """
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q597 rdfs:label "Lisbon"@en ; <http://www.wikidata.org/prop/direct/P17> wd:Q45 .
wd:Q45 rdfs:label "Portugal"@en .
"""


def make(folder: Path) -> Workspace:
    workspace = Workspace(folder / "workspace")
    storage = workspace.storage
    workspace.articles.ingest(write_stories(folder), write_clicks(folder))
    write_setting(workspace.path, "models.sentence_encoder", "none")
    storage.rules.write_text('[names]\nNorvik = "Organization"\n')
    shown = [("1", "ann", NOON, ["a1"], ["a2", "a3"], [False, True])]
    storage.logs.add(Log("shown", pl.DataFrame(shown, IMPRESSIONS, orient="row")))
    add_vectors(storage.vectors, pl.DataFrame({"qid": ["Q45"], "vector": [[0.5, 1.0]]}, VECTORS))
    (folder / "places.ttl").write_text(KNOWLEDGE)
    workspace.graph.import_kb(folder / "places.ttl")
    with storage.catalogue.events.recording() as recorder:
        later = NOON.replace(hour=13)
        recorder.clicked([Click("ann", "a4", recorder.served("ann", ["a4", "a5"], later), later)])
    storage.catalogue.set_followed("https://news.example/feed", {"etag": "7"})
    workspace.articles.put({"id": "gone", "title": "Withdrawn"})
    workspace.articles.remove("gone")
    workspace.graph.build()
    workspace.graph.curation.reject(*workspace.graph.facts().filter(relation="BORN_IN")["id"])
    workspace.graph.curation.merge("Oslo", "Bergen")
    return workspace


def predicted_ranks(workspace: Workspace) -> list[str]:
    """How the saved model ranks all articles for six readers, who have each read one."""
    ids = [f"a{number}" for number in range(1, 7)]
    asked = [(read, f"new-{read}", NOON, [read], ids, None) for read in ids]
    workspace.storage.logs.add(Log("asked", pl.DataFrame(asked, IMPRESSIONS, orient="row")))
    with TemporaryDirectory() as folder:
        workspace.models.predict("fusion", log="asked", output=Path(folder, "ranks.txt"))
        workspace.storage.logs.remove("asked")
        return Path(folder, "ranks.txt").read_text().splitlines()


def add_what_is_served(workspace: Workspace) -> None:
    """Also writes `expected.json`, with what this release answers."""
    from django.test import Client

    from newskg.web.settings import set_up

    workspace.graph.build()
    workspace.models.train("fusion", log="clicks", config=SMALL_MODEL)
    set_up(workspace)
    from newskg.web.accounts.access import create_key
    from newskg.web.accounts.models import Account

    client = Client()
    client.force_login(Account.objects.create_user("ada", PASSWORD, is_staff=True))
    # A session lasts two weeks, and the tests must find this one valid.
    session = client.session
    session.set_expiry(NOON.replace(year=2200))
    session.save()
    expected = {
        "key": create_key("app", "edit"),
        "session": session.session_key,
        "entities": dict(workspace.graph.query(ENTITY_IDS).to_polars().rows()),
        "ranks": predicted_ranks(workspace),
    }
    (workspace.path / "expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        made, release = make(Path(name)), sys.argv[1:]
        if release:
            add_what_is_served(made)
        for derived in ["locks"] if release else ["locks", "cache", "graph"]:
            shutil.rmtree(made.path / derived)
        called = f"release-{release[0]}" if release else f"format-{FORMAT}-catalogue-{REVISION}"
        print(shutil.make_archive(str(Path(__file__).parent / called), "zip", made.path))
