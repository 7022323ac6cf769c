import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.mcp_server import answers
from newskg.mcp_server.schema import EXAMPLE
from newskg.mcp_server.server import DATA_NOTICE, GraphServer

APPOINTED = 'Norvik appointed Tom Reed as its CEO. "We will grow," Reed said.'


def call(server, *calls):
    """Each call's JSON, or its error's text. The calls are sent at once, as assistants do."""

    async def send():
        async with Client(server) as client:
            return await asyncio.gather(*(client.call_tool(*each) for each in calls))

    texts = [(result.is_error, result.content[0].text) for result in asyncio.run(send())]
    return [text if failed else json.loads(text) for failed, text in texts]


def test_the_command_answers_and_explains_errors_over_standard_input_and_output(workspace):
    for day in (1, 2):
        article = {"id": f"n{day}", "title": f"Reed, day {day}", "body": APPOINTED}
        workspace.articles.put(article | {"published_at": f"2025-04-0{day}"})
    workspace.graph.build()
    reports = BuildOutput(workspace.storage).table("reports")
    event_id = reports.filter(article_id="n1", kind="appointment")["event_id"][0]
    workspace.articles.remove("a3", wait=False)
    arguments = ["-m", "newskg", "mcp", "--workspace", str(workspace.path)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    calls = {
        "found": ("search_entities", {"text": "Quill"}),
        "profile": ("entity", {"entity": "Ada Quill"}),
        "facts": ("facts", {"entity": "Tom Weller"}),
        "paths": ("paths", {"first": "Tom Weller", "second": "Norvik"}),
        "events": ("events", {"entity": "Tom Reed", "kind": "appointment"}),
        "event": ("event", {"id": event_id}),
        "quotes": ("quotes", {"speaker": "Tom Reed", "limit": 1}),
        "offices": ("offices", {"entity": "Norvik"}),
        "stories": ("stories", {"entity": "Tom Reed"}),
        "story": ("story", {"id": "n2"}),
        "schema": ("schema", {}),
        "example": ("cypher", {"query": EXAMPLE}),
        "ids": ("cypher", {"query": "MATCH (a:Article) RETURN a.id AS id ORDER BY id", "limit": 1}),
        "write": ("cypher", {"query": "CREATE (:Note)"}),
        "misspelt": ("entity", {"entity": "Ada Quil Smith"}),
        "kind": ("events", {"kind": "lawsiut"}),
    }
    got = dict(zip(calls, call(server, *calls.values()), strict=True))
    assert got["found"]["rows"][0]["id"] == got["profile"]["id"]
    assert {row["article_id"] for row in got["profile"]["latest_articles"]["rows"]} == {"a1", "a4"}
    # The facts of the removed article are gone before the next build.
    [fact] = got["facts"]["rows"]
    assert (fact["sentence"], fact["title"]) == ("Tom Weller works for Norvik.", "Profits rise")
    assert got["paths"]["rows"][0]["hops"][0]["sentence"] == fact["sentence"]
    [event] = got["events"]["rows"]
    assert (event["id"], event["status"], event["article_id"]) == (event_id, "happened", "n2")
    assert APPOINTED.startswith(event["sentence"])
    assert [report["article_id"] for report in got["event"]["reports"]["rows"]] == ["n2", "n1"]
    [quote] = got["quotes"]["rows"]
    assert (quote["direct"], quote["title"], got["quotes"]["more"]) == (True, "Reed, day 2", True)
    assert got["offices"]["rows"][0]["holder"] == "Tom Reed"
    assert [story["title"] for story in got["stories"]["rows"]] == ["Reed, day 2"]
    assert event in got["story"]["events"]["rows"]
    assert "(:Article)-[:PART_OF]->(:Story)" in got["schema"]["edges"]
    assert got["example"] == {"rows": [], "more": False}
    assert got["ids"] == {"rows": [{"id": "a1"}], "more": True}
    assert "read" in got["write"]
    assert "Ada Quil Smith" in got["misspelt"]
    assert "Did you mean 'lawsuit'?" in got["kind"]


def test_every_tool_is_read_only_and_says_that_text_is_data(tmp_path):
    async def listed():
        async with Client(GraphServer(Workspace(tmp_path))) as client:
            return (await client.list_tools()).tools

    tools = {tool.name: tool for tool in asyncio.run(listed())}
    assert all(
        t.annotations.read_only_hint and DATA_NOTICE in t.description for t in tools.values()
    )
    assert all("`status`" in tools[name].description for name in ("events", "story", "cypher"))


def test_bad_calls_get_the_cause_and_the_fix(tmp_path):
    misspelt, large, unbuilt = call(
        GraphServer(Workspace(tmp_path)),
        ("events", {"entitiy": "Norvik"}),
        ("events", {"limit": 5000}),
        ("events", {}),
    )
    assert "Did you mean 'entity'?" in misspelt
    assert "less than or equal to 50" in large
    assert "`newskg " in unbuilt


def test_an_answer_holds_whole_rows_and_says_where_to_go_on():
    answer = json.loads(answers.page([{"text": "x" * 988}] * 50, skip=10))
    # Each row takes 1,000 characters with its keys and its comma.
    assert (len(answer["rows"]), answer["more"]) == (24, True)
    assert "skip=34" in answer["note"]


def test_long_values_are_marked_as_cut():
    row = {"text": "x" * 1_600, "list": list(range(60)), "number": float("nan")}
    [row] = json.loads(answers.page([row]))["rows"]
    assert row["text"].endswith("x [100 more characters cut]")
    assert row["list"][-2:] == [49, "[10 more items cut]"]
    assert row["number"] == "nan"
    with pytest.raises(NewskgError, match="too large"):
        answers.page([{"list": ["x" * 1_000] * 50}])
