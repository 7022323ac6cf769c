import csv
import io
import json
import subprocess
import sys

import pytest

from tests.newskg.stories import STORIES, write_csv, write_stories

JSON = "--format", "json"


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "newskg", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ingest" in done.stdout
    assert "typer" in imported
    assert not imported & {"torch", "spacy", "polars", "numpy", "sqlalchemy", "pydantic", "neo4j"}


def test_ingesting_twice_changes_nothing(run, tmp_path):
    path = write_stories(tmp_path)
    tally = {"what": "articles", "added": 6, "updated": 0, "unchanged": 0}
    tally |= {"skipped": 0, "withdrawn": 0, "matched": None}
    assert run("ingest", path, *JSON).rows == [tally]
    assert run("ingest", path, *JSON).rows == [tally | {"added": 0, "unchanged": 6}]


def test_a_bad_row_is_named_and_fails_the_command_but_the_rest_is_stored(run, tmp_path):
    write_csv(tmp_path / "some.csv", ("id", "title"), [("1", "Good"), ("2", "")])
    outcome = run("ingest", "some.csv", *JSON)
    assert outcome.status == 1
    assert "some.csv, line 3: has neither a title nor a body." in outcome.err
    assert json.loads(outcome.out)[0]["added"] == 1


def test_reading_commands_and_failed_ingests_make_no_workspace(run, tmp_path):
    assert run("status", *JSON).rows[0]["next"] == "newskg ingest PATH"
    assert "no such file" in run("ingest", "absent.csv").err
    for command in (["build"], ["query", "RETURN 1"], ["train", "fusion"], ["decisions"]):
        assert "There is no workspace at workspace" in run(*command).err
    assert list(tmp_path.iterdir()) == []


def test_the_workspace_may_be_named_anywhere(run, tmp_path, monkeypatch):
    run("ingest", write_stories(tmp_path), "--workspace", "there")
    assert run("--workspace", "there", "status", *JSON).rows[0]["count"] == 6
    monkeypatch.setenv("NEWSKG_WORKSPACE", "there")
    assert run("status", *JSON).rows[0]["count"] == 6


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["query"], "Give one of"),
        (["query", "--named", "relatons"], "Did you mean 'relations'"),
        (["query", "RETURN $n", "-p", "n"], "takes NAME=VALUE"),
        (["query", "--file", "absent.cypher"], "No such file or directory: absent.cypher"),
        (["query", "MATCH (n) DETACH DELETE n"], "read"),
        (["entity", "Ada Qill"], "Did you mean Ada Quill"),
        (["path", "Norvik", "Norvik Inc."], "the same entity"),
        (["train", "ancn"], "Did you mean 'ancnn'"),
        (["train", "fusion", "--config", "absent.toml"], "Cannot read absent.toml"),
        (["recommend", "--user", "u", "--at", "noon"], "'noon' is not a time"),
        (["export", "facts", "--output", "facts.doc"], "Choices: .csv, .jsonl, .parquet"),
    ],
)
def test_a_users_error_is_one_message(run, workspace, command, message):
    outcome = run(*command)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_parameters_are_json_or_else_text(run, workspace):
    values = ["-p", "a=5", "-p", "b=007", "-p", 'c="7"', "-p", "d=[1]", "-p", "e=x'}) // [bold]"]
    outcome = run("query", "RETURN $a AS a, $b AS b, $c AS c, $d AS d, $e AS e", *values, *JSON)
    assert outcome.rows == [{"a": 5, "b": "007", "c": "7", "d": [1], "e": "x'}) // [bold]"}]


def test_text_stays_text_in_a_terminal_and_a_spreadsheet(run, workspace, tmp_path):
    table = run("query", "RETURN $t AS t", "-p", "t=[red]x\x1b[2J :smile:").out
    assert "[red]x[2J :smile:" in table
    assert " \n" not in table
    query = "MATCH (a:Article {id: 'a5'}) RETURN a.title AS title, -1 AS n"
    assert run("query", query, "--format", "csv").out == "title,n\n'=1+1,-1\n"
    run("export", "articles", "--output", "a.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    assert rows[4]["title"] == "'=1+1"


def test_a_carriage_return_starts_no_row_in_a_spreadsheet(run, workspace):
    out = run("query", "RETURN $text AS cell", "-p", "text=a\r=1+1", "--format", "csv").out
    assert out.replace("\r", "\n") == 'cell\n"a\n=1+1"\n'


def test_a_profile_and_a_path_quote_their_sentences(run, workspace):
    profile = run("entity", "norvik").out
    assert "is based in Oslo" in profile
    assert "> Norvik is based in Oslo." in profile
    path = run("path", "Ada Quill", "Tom Weller").out
    assert "> Ada Quill, the chief executive of Norvik Inc., spoke on Monday. [a1" in path
    assert "> Tom Weller works for Norvik. [a2" in path
    (hop,) = run("path", "Lisbon", "Madrid", *JSON).rows
    assert (hop["relation"], hop["sentence"]) == ("CO_OCCURS", STORIES[4][2])


def test_exported_offsets_point_into_the_exported_articles(run, workspace, tmp_path):
    def exported(what):
        assert run("export", what, "--output", f"{what}.jsonl").status == 0
        return [json.loads(line) for line in (tmp_path / f"{what}.jsonl").read_text().splitlines()]

    articles = {article["id"]: article for article in exported("articles")}
    assert articles["a1"]["published_at"] == "2025-03-01T00:00:00Z"
    entities = {}
    for mention in exported("mentions"):
        text = articles[mention["article_id"]][mention["field"]]
        assert text[mention["start"] : mention["end"]] == mention["text"]
        entities[mention["text"]] = mention["entity_id"]
    assert entities["Norvik"] == entities["Norvik Inc."]
    (fact,) = (fact for fact in exported("facts") if fact["relation"] == "BORN_IN")
    assert STORIES[3][2][fact["object_start"] : fact["object_end"]] == "Leeds"
    assert (fact["subject_id"], fact["object_id"]) == (entities["Ada Quill"], entities["Leeds"])
