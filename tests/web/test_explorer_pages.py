"""The explorer's pages, for visitors and for staff."""

import html
import json
import re
import shutil
import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.utils.html import strip_tags

from cypher import named_queries
from newsdata.errors import NotFound
from newskg import NewskgError, Workspace
from tests.web.newsroom import HTML_NAME

KILLING = "Victor Crane murdered Paul Mercer in Bergen last spring."


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(strip_tags(response.text)).split())


def drawn(response):
    return json.loads(html.unescape(re.search(r'data-drawing="(.*?)"', response.text)[1]))


@pytest.fixture
def at(workspace):
    """An entity's address, by its name."""
    return lambda name: f"/explore/entities/{workspace.graph.search(name)[0]['id']}/"


@pytest.fixture(scope="module")
def spare(pristine, tmp_path_factory):
    copy = Workspace(shutil.copytree(pristine, tmp_path_factory.mktemp("spare") / "workspace"))
    with copy.graph.keep_open():
        yield copy


@pytest.fixture
def own(served, spare, monkeypatch):
    """A copy to change, whose graph no build brings up to date. Each test takes other articles."""
    monkeypatch.setattr("newskg.web.explorer.views.workspace", lambda: spare)
    return spare


def test_a_fact_comes_with_its_sentence_and_its_article(client, at):
    response = client.get(at("Halden Marine") + "facts/", {"relation": "BASED_IN"})
    shown = words(response)
    assert "is based in Bergen Halden Marine Ltd. is based in Bergen. The shipyard hires" in shown
    assert 'href="/articles/yard/"' in response.text
    assert "Tom Brandt" not in shown


def test_only_staff_are_told_of_a_killing(client, staff, at):
    crane = at("Victor Crane")
    pages = [
        crane,
        f"{crane}facts/",
        f"{crane}neighbours/",
        "/explore/connect/?from=Crane&to=Mercer",
    ]
    for page in ["/explore/", *pages]:
        assert "killed" not in client.get(page).text.lower(), page
    assert f"Victor Crane is named with Paul Mercer {KILLING}" in words(client.get(pages[-1]))
    client.force_login(staff)
    for page in pages:
        assert "Victor Crane killed Paul Mercer" in words(client.get(page)), page


def test_an_inferred_relation_is_for_staff_alone(client, staff, at):
    inferred = "Tom Brandt is married to Zoë Marsh"
    assert inferred not in words(client.get(at("Tom Brandt") + "facts/"))
    client.force_login(staff)
    assert f"{inferred} staff only Inferred" in words(client.get(at("Tom Brandt") + "facts/"))


def test_what_is_deleted_or_corrected_is_not_quoted_before_the_next_build(client, own, at):
    pages = [at("Bergen") + page for page in ("", "facts/", "timeline/", "neighbours/")]
    pages += ["/explore/", "/explore/connect/?from=Halden&to=Ingrid+Moe", "/explore/?q=Crane"]
    pages += [at("Ingrid Moe") + "facts/", at("Paul Mercer") + "neighbours/"]

    def everything():
        return " ".join(strip_tags(client.get(page).text) for page in pages)

    gone = ["Halden Marine Ltd. is based", "Ingrid Moe lives in", "Victor Crane", "shipyard hires"]
    before = everything()
    assert [text for text in gone if text not in before] == []
    own.articles.remove("yard", wait=False)
    own.articles.put({"id": "mayor", "body": "Ingrid Moe won the election in Bergen."})
    own.articles.remove("verdict", wait=False)
    after = everything()
    assert [text for text in gone if text in after] == []
    assert client.get(at("Victor Crane")).status_code == 404


def test_a_relation_outlives_a_rejected_sentence_while_it_has_another(client, own, at):
    asked = {"from": "Ada Quill", "to": "Norvik", "relation": "LEADS"}
    facts = own.graph.named("evidence_between", asked)
    best = own.graph.named("relations", {"entity": "Ada Quill", "relation": "LEADS"})[0]
    [other] = [fact for fact in facts if fact["fact_id"] != best["fact_id"]]
    own.graph.curation.reject(best["fact_id"], wait=False)
    shown = words(client.get(at("Ada Quill") + "facts/"))
    assert (other["sentence"] in shown, best["sentence"] in shown) == (True, False)
    own.graph.curation.reject(other["fact_id"], wait=False)
    assert "Ada Quill leads" not in words(client.get(at("Ada Quill") + "facts/"))


def test_the_first_page_goes_without_a_part_that_runs_out_of_time(client, workspace, monkeypatch):
    from newskg.web.explorer import overview

    named, stopped = workspace.graph.named, []

    def slow_trends(query, *parameters):
        if query != "trending":
            return named(query, *parameters)
        stopped.append(query)
        raise NewskgError("The query was stopped at the time limit.")

    monkeypatch.setattr(workspace.graph, "named", slow_trends)
    monkeypatch.setattr(overview, "_scan_cache", overview.ScanCache())
    assert all("People in most articles Ada" in words(client.get("/explore/")) for _ in range(2))
    assert len(stopped) == 1


def test_the_first_page_is_served_as_it_was_while_another_request_renews_it(client, monkeypatch):
    from newskg.web.explorer import overview

    before = words(client.get("/explore/")).partition("Who is named")[2]
    monkeypatch.setattr("newskg.graph.Graph.built_at", lambda _: datetime.now(UTC))
    with overview._scan_cache._refreshing:
        assert words(client.get("/explore/")).partition("Who is named")[2] == before != ""


def test_a_timeline_can_be_narrowed_to_some_days(client, workspace, at):
    day = workspace.articles.get("marathon").published_at.date()
    address = at("Grace Otieno") + "timeline/"
    assert "Thousands run" in words(client.get(address, {"first": day, "last": day}))
    assert "in that period" in words(client.get(address, {"last": day - timedelta(days=1)}))
    assert "in that period" in words(client.get(address, {"first": day + timedelta(days=1)}))


def test_a_timelines_bars_add_up_to_its_articles(client, at):
    # Oslo is in chief, vote, ski, html and opera.
    bars = re.findall(r"<title>[^<]*: (\d+)</title>", client.get(at("Oslo") + "timeline/").text)
    assert sum(map(int, bars)) == 5


def test_a_misspelt_name_gets_a_suggestion(client):
    assert "Did you mean Ada Quill" in words(client.get("/explore/", {"q": "Ada Qiull"}))
    asked = {"from": "Ada Qiull", "to": "Oslo"}
    assert "Did you mean Ada Quill" in words(client.get("/explore/connect/", asked))


@pytest.mark.parametrize("typed", ["Qiull", "Ms Qiull", "Chief Executive Quill"])
def test_every_way_to_type_a_name_puts_the_obvious_one_first(client, api, workspace, typed):
    suggested = client.get("/explore/suggestions/", {"q": typed}).text
    assert f'<option value="Ada Quill" label="Ada Quill, for “{typed}”">' in suggested
    assert "Ada Quill" in words(client.get("/search/", {"q": typed}))
    assert api("GET", "/entities", params={"q": typed}).json()["items"][0]["name"] == "Ada Quill"
    with pytest.raises(NotFound, match="Did you mean Ada Quill"):
        workspace.graph.entity(typed)


def test_a_misspelt_topic_gets_a_suggestion(workspace):
    with pytest.raises(NewskgError, match="Did you mean 'Ada Quill'"):
        workspace.feed.recommend(topics=["Qiull"])


@pytest.mark.parametrize("typed", ["Qiull", "Coast"])
def test_a_correction_never_acts_on_a_guessed_name(own, typed):
    before = own.graph.curation.decisions()
    with pytest.raises(NotFound, match="Did you mean"):
        own.graph.curation.merge(typed, "Oslo", wait=False)
    assert own.graph.curation.decisions() == before


def test_a_newly_typed_name_replaces_the_entity_chosen_before(client, workspace):
    oslo = workspace.graph.search("Oslo")[0]["id"]
    asked = {"from": "Bergen", "from_was": oslo, "to": "Norway"}
    assert "Bergen and Norway" in words(client.get("/explore/connect/", asked))


@pytest.mark.parametrize(
    "text", ["\0", "x'}) DETACH DELETE n //", "\N{COMBINING TILDE}", "é" * 999]
)
def test_odd_input_is_never_a_fault(client, at, text):
    for page, names in {
        "/explore/": ["q"],
        "/explore/suggestions/": ["q"],
        "/explore/connect/": ["from", "to", "to_was"],
        at("Oslo") + "neighbours/": ["skip"],
        at("Oslo") + "facts/": ["relation", "page"],
    }.items():
        assert client.get(page, dict.fromkeys(names, text)).status_code == 200, page
    assert (
        client.get(at("Oslo") + "timeline/", {"first": text, "last": "9999-12-31"}).status_code
        == 400
    )
    assert client.get(f"/explore/entities/{text.replace('/', '')}/").status_code == 404


def test_a_workspace_with_no_graph_tells_only_staff_why(
    client, staff, tmp_path, monkeypatch, caplog
):
    unbuilt = Workspace(tmp_path)
    unbuilt.storage.create()
    monkeypatch.setattr("newskg.web.explorer.views.workspace", lambda: unbuilt)
    response = client.get("/explore/")
    assert (response.status_code, "no graph" in response.text) == (503, False)
    assert "newskg build" in caplog.text
    client.force_login(staff)
    assert "Try again after the first build" in client.get("/explore/").text


def test_full_slow_lanes_do_not_hold_up_a_readers_page(editor, workspace, monkeypatch):
    from cypher.opening import StorePool

    pool = StorePool(size=1, queue=0, seconds=threading.TIMEOUT_MAX)
    for lane in ("cypher", "exploring"):
        monkeypatch.setitem(workspace.graph._stores._pools, lane, pool)
    with pool.lend(workspace.path, workspace.settings.graph):
        assert "busy" in editor.post("/explore/console/", {"query": "RETURN 1"}).text
        assert editor.get("/explore/connect/?from=Oslo&to=Bergen").status_code == 503
        assert "/explore/entities/" in editor.get("/articles/chief/").text


def test_an_example_runs_with_a_name_for_its_entity(editor):
    example = editor.get("/explore/console/?example=timeline").text
    query = html.unescape(re.search(r"<textarea.*?>(.*?)</textarea>", example, re.S)[1])
    blank = html.unescape(re.search(r'name="parameters" value="(.*?)"', example)[1])
    unfilled = editor.post("/explore/console/", {"query": query, "parameters": blank})
    assert "Fill in &quot;entity&quot;" in unfilled.text
    given = json.dumps(json.loads(blank) | {"entity": "grace otieno", "since": "2020-01-01"})
    shown = words(editor.post("/explore/console/", {"query": query, "parameters": given}))
    assert "1 row " in shown
    assert "Thousands run the marathon" in shown


def test_the_console_draws_a_relationship_the_way_it_points(editor):
    query = "MATCH (o {name: $name})<-[r:FOUNDED]-(p) RETURN o, r, p"
    asked = {"query": query, "parameters": json.dumps({"name": HTML_NAME})}
    response = editor.post("/explore/console/", asked)
    drawing = drawn(response)
    names = {node["id"]: node["name"] for node in drawing["nodes"]}
    lines = [(names[line["from"]], line["phrase"], names[line["to"]]) for line in drawing["lines"]]
    assert lines == [("Zoë Marsh", "FOUNDED", HTML_NAME)]
    assert HTML_NAME not in response.text


def test_the_console_draws_a_shipped_querys_edges(editor):
    asked = {"query": named_queries()["relations"].text, "parameters": '{"entity": "Nairobi"}'}
    drawing = drawn(editor.post("/explore/console/", asked))
    assert [node["name"] for node in drawing["nodes"]] == ["Grace Otieno", "Nairobi"]
    assert [line["phrase"] for line in drawing["lines"]] == ["LIVES_IN"]


def test_articles_with_both_quote_the_sentence_that_names_both(client):
    shown = words(client.get("/explore/connect/", {"from": "Erik Lund", "to": "Copenhagen"}))
    assert "Neighbours sign a fishing treaty Erik Lund flew to Copenhagen to sign." in shown


def test_every_sentence_that_an_edge_counts_is_listed_by_pages(client, workspace, monkeypatch):
    monkeypatch.setattr("newskg.web.explorer.views.PAGE_LENGTH", 1)
    bergen, denmark = (workspace.graph.search(name)[0]["id"] for name in ("Bergen", "Denmark"))
    address = f"/explore/entities/{denmark}/with/{bergen}/"
    assert "All 2 sentences" in words(client.get(f"/explore/entities/{denmark}/"))
    pages = [words(client.get(address, {"page": number})) for number in (1, 2)]
    ending = "on Monday, and ferries to Denmark stayed at the quay."
    assert "2 sentences with both, the latest first A storm closed" in pages[0]
    assert f"{ending} Storm closes the port" in pages[0]
    assert f"{ending} Storm closes port of Bergen" in pages[1]


def test_a_graph_with_no_list_of_shared_sentences_still_shows_some(client, at, monkeypatch):
    monkeypatch.setattr("newskg.web.explorer.connections.SHARED_SENTENCES", "not_built")
    bergen = at("Bergen").split("/")[-2]
    shown = words(client.get(f"{at('Denmark')}with/{bergen}/", follow=True))
    assert "ferries to Denmark stayed at the quay" in shown


def test_a_shared_sentence_that_was_edited_away_is_not_listed(client, own):
    ids = [own.graph.search(name)[0]["id"] for name in ("Grace Otieno", "Berlin")]
    address = "/explore/entities/{}/with/{}/".format(*ids)
    assert "won the marathon in Berlin" in words(client.get(address))
    own.articles.put({"id": "marathon", "body": "The race in Berlin was called off in the heat."})
    assert "No published sentence names both" in words(client.get(address))


def test_the_sentences_that_relate_two_entities_come_by_pages(client, monkeypatch):
    monkeypatch.setattr("newskg.web.explorer.connections.SENTENCES_A_PAGE", 1)
    asked = {"from": "Ada Quill", "to": "Norvik"}
    pages = [words(client.get("/explore/connect/", asked | {"page": n})) for n in (1, 2)]
    lists = " ".join(re.search("the two directly(.*?)Page", page)[1] for page in pages)
    assert (lists.count("met staff in Oslo"), lists.count("would build turbines")) == (1, 1)


def test_the_console_points_out_a_misspelt_label(editor):
    shown = words(editor.post("/explore/console/", {"query": "MATCH (p:Persn) RETURN count(p)"}))
    assert "There is no label 'Persn'. Did you mean 'Person'?" in shown


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("RETURN $who", 'Give it in the parameters, as JSON: {"who": "VALUE"}.'),
        ("CREATE (n)", "use the explorer's Corrections page."),
    ],
)
def test_advice_fits_the_page_and_the_api(editor, api, query, advice):
    assert advice in html.unescape(editor.post("/explore/console/", {"query": query}).text)
    assert api("POST", "/cypher", json={"query": query}).json()["detail"].endswith(advice)


def test_the_console_says_when_it_cuts_a_result(editor):
    query = "UNWIND range(1, 200000) AS n RETURN n"
    assert "first 500 rows" in words(editor.post("/explore/console/", {"query": query}))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"query": "MATCH (n) DETACH DELETE n"}, "read-only"),
        ({"query": "RETURN $a", "parameters": "[1]"}, "JSON object"),
        ({"query": "RETURN $a", "parameters": "[" * 100_000}, "JSON object"),
        ({"query": "// $a (name): x\nRETURN $a", "parameters": '{"a": "\\ud800"}'}, "valid text"),
        (
            {"query": "// $a (integer): x\nRETURN $a", "parameters": '{"a": "\\ud800"}'},
            "valid text",
        ),
    ],
)
def test_the_console_refuses_with_the_reason(editor, asked, message):
    response = editor.post("/explore/console/", asked)
    assert (response.status_code, message in response.text) == (400, True)


def test_a_split_and_its_undoing_are_recorded_without_a_build(editor, staff, workspace):
    from newskg.web.accounts.models import AuditEntry

    [ada], built = workspace.graph.search("Ada Quill"), workspace.graph.built_at()
    asked = {"entity": ada["id"], "alias": ada["aliases"][0]}
    summary = f"'Ada Quill' is not '{ada['aliases'][0]}'"
    shown = words(editor.post("/explore/corrections/split/", asked, follow=True))
    assert f"{summary} Just nowWaiting for the next build" in shown
    undo = f"/explore/corrections/{workspace.graph.curation.decisions()[-1].id}/undo/"
    assert "Waiting" not in words(editor.post(undo, follow=True))
    assert "It has been undone already" in words(editor.post(undo, follow=True))
    assert workspace.graph.built_at() == built
    done = AuditEntry.objects.filter(actor=staff.username).values_list("action", "subject")
    assert list(done) == [("undo split", summary), ("split", summary)]
