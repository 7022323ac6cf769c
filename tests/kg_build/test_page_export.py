"""The interactive page, in a real browser."""

import math
from dataclasses import replace

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from kg_build.exports import export_graph
from kg_build.exports import page as page_export
from kg_build.tables import GraphTables
from newsdata import graph_schema
from tests import chromium
from tests.cypher.sample import news_graph
from tests.kg_build.knowledge_samples import entity, relation, sample_graph, table

pytestmark = pytest.mark.browser

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium.launch(playwright)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a graph's page. The test fails if the page errs, or asks for anything but itself."""
    context = browser.new_context(offline=True)
    page, path = context.new_page(), tmp_path / "graph.html"
    faults, requests = [], set()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def open_page(graph, width=1200, address=""):
        export_graph(graph, path, "first")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    context.close()
    assert (faults, requests) == ([], {path.as_uri()})


def drawn(page):
    expect(page.locator("#drawing")).to_have_attribute("aria-busy", "false")
    return set(page.evaluate("drawing.nodes.get().filter((n) => !n.hidden).map((n) => n.label)"))


def click_drawn(page, id):
    drawn(page)
    where = "drawing.network.canvasToDOM(drawing.network.getPosition(entitiesById.get(id).rank))"
    page.locator("canvas").click(position=page.evaluate(f"(id) => {where}", id))


def search(page, text):
    page.get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")


def test_an_entity_has_its_news_and_what_could_harm_a_person_is_only_a_sentence(show):
    graph = news_graph()
    cleared = {"kind": "acquittal", "status": "happened", "target_id": "tom", "support": 1}
    report = {"id": "r9", "event_id": "n9", "article_id": "a4", "sentence": "He was let go."}
    killed = relation("tom", "KILLED", "zoe")
    sentence = {"id": "f9", "article_id": "a3", "sentence": "A jury blamed Tom Quill for Zoe."}
    additions = {
        "events": [cleared | {"id": "n9"}],
        "reports": [cleared | report],
        "facts": [killed | sentence],
        "relations": [killed, relation("halden", "RELATED_TO", "tom", predicate="fine")],
    }
    for name, rows in additions.items():
        old = getattr(graph, name)
        graph = replace(graph, **{name: pl.concat([old, table(old.schema, *rows)])})
    page = show(graph, address="#ada")
    panel = page.locator("#panel")
    expect(panel).to_contain_text("Ada Quill, chief executive of Norviksince 2020-01-01")
    expect(panel).to_contain_text("“Halden will thrive in Oslo”")
    search(page, "Halden")
    expect(panel).to_contain_text("acquisition: Norvik, Haldenhappened10,300,000,000 USD")
    search(page, "Tom Quill")
    charge = panel.locator("li", has_text="Police questioned Tom Quill")
    expect(charge.locator(".tag")).to_have_text("reported")
    expect(charge).to_contain_text("He was let go.")
    expect(panel).to_contain_text("A jury blamed Tom Quill")
    data = page.locator("#data").text_content()
    assert not [word for word in ("charge", "fraud", "killed", "fine") if word in data]


def test_clicking_an_entity_shows_its_facts_with_their_sentences_and_articles(show):
    page = show(sample_graph())
    click_drawn(page, "ada")
    fact = page.locator("#panel li", has_text="Ada Quill leads Halden")
    expect(fact.locator(".tag")).to_have_text("former")
    expect(fact.locator("blockquote")).to_contain_text("Ada Quill is the former chief of Halden.")
    link = fact.get_by_role("link", name="Norvik moves")
    expect(link).to_have_attribute("href", "https://example.org/1")

    fact.get_by_role("link", name="Halden").click()
    expect(page.locator("section", has_text="Inferred")).to_contain_text("Halden is based in Oslo")
    page.go_back()
    expect(page.locator("h2")).to_have_text("Ada Quill")


def test_opposite_relations_are_both_drawn_and_a_line_opens_them(show):
    people = (entity(key, key.title(), "Person") for key in ("ada", "tom"))
    opposite = relation("ada", "ADVISES", "tom"), relation("tom", "TRAINS", "ada")
    graph = GraphTables(
        entities=table(graph_schema.ENTITIES, *people),
        relations=table(graph_schema.RELATIONS, *opposite),
    )
    page = show(graph)
    drawn(page)
    middles = page.evaluate(
        "Object.values(drawing.network.body.edges)"
        ".map((edge) => drawing.network.canvasToDOM(edge.edgeType.getPoint(0.5)))"
    )
    assert math.dist(*((middle["x"], middle["y"]) for middle in middles)) > 10
    page.locator("canvas").click(position={axis: middles[0][axis] for axis in "xy"})
    expect(page.locator("#panel li")).to_have_count(2)
    expect(page.locator("#panel")).to_contain_text("Tom trains Ada")


def test_search_passes_over_a_title_and_a_typing_error(show):
    page = show(sample_graph())
    search(page, "Dr Qiull")
    expect(page.locator("h2")).to_have_text("Ada Quill")


def test_the_legend_hides_a_type(show):
    page = show(sample_graph())
    assert drawn(page) == {"Ada Quill", "Norvik", "Halden", "Oslo"}
    page.get_by_role("button", name="Organization").click()
    assert drawn(page) == {"Ada Quill", "Oslo"}


def test_on_a_phone_search_finds_an_alias_and_nothing_overflows(show):
    page = show(sample_graph(), width=360)
    search(page, "ZOE q")
    expect(page.locator("h2")).to_have_text("Ada Quill")
    expect(page.locator("h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_html_in_the_news_stays_text_and_a_script_url_is_no_link(show):
    html = '</script><img src=x onerror="window.ran=1"><!-- $data (['
    graph = sample_graph()
    graph = replace(
        graph,
        entities=graph.entities.with_columns(name=pl.lit(html), description=pl.lit(html)),
        facts=graph.facts.with_columns(sentence=pl.lit(html)),
        articles=graph.articles.with_columns(title=pl.lit(html), url=pl.lit("javascript:ran=1")),
    )
    page = show(graph, address="#ada")
    expect(page.locator("h2")).to_have_text(html)
    expect(page.locator("cite").first).to_contain_text(html)
    page.get_by_role("combobox").fill("<img")
    expect(page.get_by_role("option").first).to_contain_text(html)
    assert page.locator("img, cite a").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_large_graph_starts_small_and_grows_on_request(show):
    graph = GraphTables(
        entities=table(
            graph_schema.ENTITIES, *(entity(f"e{n}", f"N{n}", "Person") for n in range(20_000))
        ),
        relations=table(
            graph_schema.RELATIONS,
            *(relation("e9999", "KNOWS", f"e{n}") for n in range(5000, 7000)),
        ),
    )
    page = show(graph)
    assert len(drawn(page)) == 48
    search(page, "n9999")
    expect(page.locator("h2")).to_have_text("N9999")
    assert len(drawn(page)) == 1 + 14
    page.get_by_role("button", name="Draw more neighbours").click()
    assert len(drawn(page)) == 1 + 14 + 14
    page.get_by_role("button", name="Show more (1,988 left)").click()
    expect(page.locator("#panel li")).to_have_count(36)


def test_past_its_limit_the_page_keeps_the_most_mentioned_and_says_so(show, monkeypatch, caplog):
    monkeypatch.setattr(page_export, "MAX_ENTITIES", 3)
    assert drawn(show(sample_graph())) == {"Ada Quill", "Norvik", "Halden"}
    assert "3 most mentioned of 4" in caplog.text


def test_an_empty_graph_says_so(show):
    expect(show(GraphTables()).locator("#panel")).to_contain_text("The graph is empty.")
