"""Opening workspaces that were written earlier, or by someone else."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import requests

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.settings import FORMAT, write_setting
from newsdata.sql.schema import REVISION
from newskg import Workspace
from tests.newskg.stored.make import ENTITY_IDS, PASSWORD, predicted_ranks
from tests.newskg.stories import STORIES
from tests.web.process import serve

STORED = sorted(Path(__file__).with_name("stored").glob("*.zip"))
RELEASES = [archive for archive in STORED if archive.stem.startswith("release-")]


def test_the_current_format_is_among_those_stored():
    assert f"format-{FORMAT}-catalogue-{REVISION}" in [archive.stem for archive in STORED]


@pytest.mark.parametrize("archive", STORED, ids=lambda path: path.stem)
def test_a_stored_workspace_opens_whole_and_builds(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    workspace = Workspace(tmp_path)
    storage = workspace.storage
    assert workspace.articles.table().select("id", "title", "body").rows() == STORIES
    assert workspace.articles.put({"id": "a1", "tags": ["ports"]}).tags == ["ports"]
    assert workspace.articles.page(search="lisbon").total == 2
    assert {name: storage.logs.size(name)[1] for name in storage.logs.names()} == {
        "clicks": 180,
        "served": 1,
        "shown": 1,
    }
    assert workspace.articles.reader_data("ann")["history"] == ["a1", "a3", "a4"]
    assert storage.catalogue.removals.removed(["gone", "a1"]) == {"gone"}
    assert storage.catalogue.followed("https://news.example/feed") == {"etag": "7"}

    workspace.graph.build()
    assert workspace.graph.entity("Oslo").entity == workspace.graph.entity("Bergen").entity
    assert "BORN_IN" not in workspace.graph.facts()["relation"]
    assert workspace.graph.entity("Lisbon").entity["qid"] == "Q597"


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.stem)
def test_a_release_s_graph_model_account_and_key_go_on_working(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "workspace")
    workspace = Workspace(tmp_path / "workspace")
    expected = json.loads((workspace.path / "expected.json").read_text())
    assert dict(workspace.graph.query(ENTITY_IDS).to_polars().rows()) == expected["entities"]
    assert predicted_ranks(workspace) == expected["ranks"]
    counts = [workspace.graph.export(what, tmp_path / "rows.csv") for what in ("facts", "quotes")]
    assert counts[0] > counts[1] == 0
    for name in ("graph.ttl", "graph.graphml", "graph.html"):
        assert workspace.graph.export("graph", tmp_path / name) == len(expected["entities"])

    with serve(workspace.path, expected["key"], "--no-build") as server:
        health = server.health().json()
        assert (health["failing"], health["model"]) == ([], "fusion")
        feed = server.api("GET", "/feed", params={"user_id": "ann"}).json()
        assert {item["article_id"] for item in feed["items"]} == {"a2", "a5", "a6"}
        assert server.log_in("ada", PASSWORD).status_code == 302
        cookies = {"newskg_session": expected["session"]}
        desk = requests.get(f"{server.url}/desk/", cookies=cookies, allow_redirects=False)
        assert desk.status_code == 200


def test_a_newer_workspace_is_refused_and_left_alone(run, workspace, tmp_path):
    write_setting(workspace.path, "format", FORMAT + 1)
    (tmp_path / "new.jsonl").write_text('{"title": "New"}')
    stored = (workspace.path / "catalogue.sqlite").read_bytes()
    for command in ("status", "build", "ingest new.jsonl", "remove --article a1", "entity Oslo"):
        assert "Upgrade newskg" in run(*command.split()).err, command
    assert (workspace.path / "catalogue.sqlite").read_bytes() == stored


@pytest.mark.parametrize(
    "program",
    [
        "CREATE TRIGGER t AFTER INSERT ON events BEGIN DELETE FROM articles; END",
        "DROP TABLE owed; CREATE VIEW Owed AS SELECT 1 AS number",
    ],
)
def test_sql_in_the_catalogue_is_not_run(workspace, program):
    with closing(sqlite3.connect(workspace.path / "catalogue.sqlite")) as connection:
        connection.executescript(program)
    with pytest.raises(NewskgError, match="did not write and will not run"):
        workspace.status()


@pytest.mark.parametrize(
    ("name", "addition"),
    [
        ("schema.json", {"triggers": {"t": {"actionType": "JAVASCRIPT", "actionCode": "1"}}}),
        ("configuration.json", {"configuration": {"opencypher.loadCsv.allowFileUrls": True}}),
    ],
)
def test_the_embedded_store_takes_no_program_or_setting_from_its_files(workspace, name, addition):
    path = current_version(workspace.path / "graph" / "store") / "database" / name
    path.write_text(json.dumps(json.loads(path.read_text()) | addition))
    with pytest.raises(NewskgError, match="newskg did not write"):
        workspace.graph.query("RETURN 1")


def test_a_pipeline_in_the_workspace_is_not_loaded(workspace, monkeypatch):
    (workspace.path / "pipeline").mkdir()
    monkeypatch.chdir(workspace.path)
    (workspace.path / "newskg.toml").write_text('[extraction.pipelines]\nen = "pipeline"')
    with pytest.raises(NewskgError, match="lies in the workspace"):
        workspace.graph.build()
