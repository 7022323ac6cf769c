import shutil
import socket

import numpy as np
import polars as pl
import pytest

from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.sql.database import Database
from newsdata.sql.recorder import Click
from newskg import Workspace
from recommend import registry
from recommend.text import sentence_embeddings
from tests.newskg.stories import write_clicks, write_csv
from tests.newskg.traces import traces
from tests.recommend.simulated import small

ARTICLE, READER = "leak-7731", "reader-9904"
LEAK = {
    "id": ARTICLE,
    "title": "Zebulon Marchetti quits",
    "body": "Zebulon Marchetti works for Norvik. He was born in Leeds. Halden's treasurer, Zebulon "
    'Marchetti, resigned on Friday. "The vermilion memo is out," Marchetti said.',
    "url": "https://news.example/confidential-path",
    "category": "whispers",
    "published_at": "2025-03-02",
}
OF_THE_ARTICLE = (ARTICLE, "Zebulon", "Marchetti", "vermilion", "confidential-path", "whispers")
OF_THE_ARTICLE += ("ochre", "treasurer")


@pytest.fixture(scope="module")
def exposed_once(built_once, tmp_path_factory):
    """A workspace with the article and the reader in each of its parts."""
    folder = tmp_path_factory.mktemp("exposed")
    workspace = Workspace(shutil.copytree(built_once, folder / "workspace"))
    workspace.articles.put(LEAK | {"abstract": "An ochre draft."})
    workspace.articles.put({"id": ARTICLE, "abstract": None})
    theirs = [
        (user, article, f"2025-03-0{day}")
        for user in (READER, "u1")
        for day, article in enumerate([ARTICLE, "a1", "a2"], start=7)
    ]
    more = write_csv(folder / "more.csv", ("user_id", "article_id", "time"), theirs)
    workspace.articles.ingest(write_clicks(folder), more)
    workspace.graph.build()
    fact = workspace.graph.facts().filter(article_id=ARTICLE)["id"][0]
    workspace.graph.curation.reject(fact, wait=False)
    workspace.graph.curation.merge("Zebulon Marchetti", "Maria Santos")
    workspace.models.train("pad-mpfn", log="more", config=small("pad-mpfn") | {"epochs": 1})
    return workspace.path


@pytest.fixture
def exposed(exposed_once, tmp_path):
    workspace = Workspace(shutil.copytree(exposed_once, tmp_path / "workspace"))
    with workspace.storage.catalogue.events.recording() as recorder:
        for user in (READER, "u1"):
            recorder.served(user, [ARTICLE])
            recorder.clicked([Click(user, ARTICLE, recorder.served(user, ["a2", ARTICLE]))])
    return workspace


def left_of_the_article(workspace):
    return traces(workspace.path, *OF_THE_ARTICLE)


def leave_what_kills_do(storage):
    for folder in (
        storage.graph_tables,
        storage.root / "graph" / "store",
        storage.models / "pad-mpfn",
    ):
        shutil.copytree(current_version(folder), folder / "0123456789ab")
    draft = storage.root / "logs" / ".0123456789ab.draft"
    draft.mkdir()
    shutil.copy(storage.root / "logs" / "more.parquet", draft)


def test_a_removed_article_leaves_no_byte(exposed, run):
    storage = exposed.storage
    leave_what_kills_do(storage)
    texts = [f"{LEAK['title']}\n{LEAK['body']}", "=1+1\nRain fell on Lisbon and Madrid for a week."]
    keys, vectors = (
        list(map(sentence_embeddings._hash, texts)),
        storage.cache / "sentences" / "encoder",
    )
    vectors.mkdir(parents=True)
    pl.DataFrame({"key": keys, "vector": np.eye(2)}).write_parquet(vectors / "part.parquet")
    parts = {part for part, _ in traces(exposed.path, *OF_THE_ARTICLE)}
    assert parts >= {"catalogue.sqlite", "cache/extractions", "graph/store", "models/pad-mpfn"}
    others = exposed.graph.facts().filter(pl.col("article_id") != ARTICLE)
    built = BuildOutput(storage)
    assert ARTICLE in built.table("reports")["article_id"]
    assert ARTICLE in built.table("quotes")["article_id"]
    assert "treasurer" in built.table("offices")["name"]

    assert run("remove", "--article", ARTICLE).status == 0
    assert left_of_the_article(exposed) == traces(exposed.path, keys[0]) == set()
    assert pl.read_parquet(vectors / "part.parquet")["key"].to_list() == keys[1:]
    assert exposed.graph.facts().equals(others)
    assert exposed.graph.query("MATCH (a:Article) RETURN count(a) AS n") == [{"n": 6}]
    assert storage.logs.read("served").impressions["shown"].to_list() == [["a2"], ["a2"]]
    assert storage.logs.size("more") == ("clicks", 4)
    assert {part.state for part in exposed.status() if "model" not in part.part} == {"ready"}
    assert run("remove", "--article", ARTICLE).status == 0


def test_a_removed_reader_leaves_no_byte_while_a_server_records(exposed, run):
    leave_what_kills_do(exposed.storage)
    parts = {part for part, _ in traces(exposed.path, READER)}
    assert parts >= {"catalogue.sqlite", "logs/more.parquet", "models/pad-mpfn"}
    other = exposed.articles.reader_data("u1")
    with exposed.storage.catalogue.events.recording() as recorder:
        recorder.clicked([Click(READER, "a3")])
        assert run("remove", "--user", READER).status == 0
        assert traces(exposed.path, READER) == set()
    assert exposed.articles.reader_data("u1") == other
    assert run("remove", "--user", READER).status == 0
    assert "no reader 'nobody'" in run("remove", "--user", "nobody").err


@pytest.mark.parametrize("step", [(registry, "forget"), (Database, "compact")])
def test_a_removal_that_was_cut_off_finishes_when_run_again(exposed, run, monkeypatch, step):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(*step, die)
        assert run("remove", "--user", READER).status != 0
    assert ("removals", "unfinished") in [(part.part, part.state) for part in exposed.status()]
    assert run("remove", "--user", READER).status == 0
    assert traces(exposed.path, READER) == set()
    assert "removals" not in [part.part for part in exposed.status()]


def test_what_is_removed_without_waiting_is_hidden_at_once_and_erased_by_a_build(
    exposed, monkeypatch
):
    assert exposed.articles.remove_reader(READER, wait=False)
    # Its own socket, on which nothing listens, stands for a server that is down.
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{closed.getsockname()[1]}")
        assert exposed.articles.remove(ARTICLE, wait=False)
        logs = str(
            [(log.impressions.rows(), log.clicks.rows()) for log in exposed.storage.logs.all()]
        )
        assert ("u1" in logs, READER in logs, ARTICLE in logs) == (True, False, False)
        assert exposed.articles.reader_data(READER)["clicks"] == []
        with pytest.raises(NewskgError, match=r"not yet out of the graph\. Cannot reach"):
            exposed.articles.remove(ARTICLE)
    exposed.graph.build()
    assert left_of_the_article(exposed) == traces(exposed.path, READER) == set()


def test_a_removal_stays_owed_while_a_training_runs(exposed):
    with exposed.storage.lock("training"):
        exposed.articles.remove_reader(READER)
    assert exposed.storage.catalogue.removals.pending().readers == {READER}


def test_the_last_article_can_be_removed(workspace):
    workspace.articles.remove_all(workspace.storage.catalogue.ids())
    assert workspace.graph.query("MATCH (n:Entity) RETURN n") == []
    assert traces(workspace.path, "Norvik") == set()


def test_with_no_graph_a_removal_builds_none_but_clears_the_cache(exposed):
    shutil.rmtree(exposed.path / "graph")
    exposed.articles.remove(ARTICLE)
    # With no graph, nothing tells which of the names in decisions were the article's.
    assert left_of_the_article(exposed) <= {
        ("catalogue.sqlite", n) for n in ("Zebulon", "Marchetti")
    }
    assert ("cache/extractions", "Weller") in traces(exposed.path, "Weller")
    assert not (exposed.path / "graph").exists()
