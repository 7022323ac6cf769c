"""Store a small, made-up workspace in the current format: python -m tests.newskg.stored.make

Run it once for each new format or migration, and keep the older files. Later versions of newskg
must go on opening them.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from newsdata.logs import add_vectors
from newsdata.settings import FORMAT, write_setting
from newsdata.sql.events import Click
from newsdata.sql.schema import REVISION
from newsdata.tables import IMPRESSIONS, VECTORS, Log
from newskg import Workspace
from tests.newskg.stories import write_clicks, write_stories

NOON = datetime(2025, 3, 10, 12, tzinfo=UTC)
KNOWLEDGE = """
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q597 rdfs:label "Lisbon"@en ; <http://www.wikidata.org/prop/direct/P17> wd:Q45 .
wd:Q45 rdfs:label "Portugal"@en .
"""


def make(folder: Path) -> Path:
    workspace = Workspace(folder / "workspace")
    layout = workspace.layout
    workspace.articles.ingest(write_stories(folder), write_clicks(folder))
    write_setting(workspace.path, "models.sentence_encoder", "none")
    layout.rules.write_text('[names]\nNorvik = "Organization"\n')
    shown = [("1", "ann", NOON, ["a1"], ["a2", "a3"], [False, True])]
    layout.logs.add(Log("shown", pl.DataFrame(shown, IMPRESSIONS, orient="row")))
    add_vectors(layout.vectors, pl.DataFrame({"qid": ["Q45"], "vector": [[0.5, 1.0]]}, VECTORS))
    (folder / "places.ttl").write_text(KNOWLEDGE)
    workspace.graph.import_kb(folder / "places.ttl")
    with layout.catalogue.events.recording() as recorder:
        later = NOON.replace(hour=13)
        recorder.clicked([Click("ann", "a4", recorder.served("ann", ["a4", "a5"], later), later)])
    layout.catalogue.set_followed("https://news.example/feed", {"etag": "7"})
    workspace.articles.put({"id": "gone", "title": "Withdrawn"})
    workspace.articles.remove("gone")
    workspace.graph.build()
    workspace.graph.curation.reject(*workspace.graph.facts().filter(relation="BORN_IN")["id"])
    workspace.graph.curation.merge("Oslo", "Bergen")
    for derived in ("cache", "graph", "locks"):
        shutil.rmtree(workspace.path / derived)
    return workspace.path


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        archive = Path(__file__).with_name(f"format-{FORMAT}-catalogue-{REVISION}")
        print(shutil.make_archive(str(archive), "zip", make(Path(name))))
