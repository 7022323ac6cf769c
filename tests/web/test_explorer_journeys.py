"""An analyst's morning and an editor's, in Chromium. `page` fails if any markup in a name runs."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.web.conftest import PATIENCE
from tests.web.newsroom import HTML_NAME, HTML_TITLE

pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE * 1000)

LABELS = "picture.nodes.map((node) => node.label)"
PLACE = """(name) => {
  const { id } = [...picture.known.values()].find((node) => node.name === name);
  return picture.network.canvasToDOM(picture.network.getPosition(id));
}"""
# The last letters of a name, well away from its dot.
NAME = """(name) => {
  const { id } = [...picture.known.values()].find((node) => node.name === name);
  picture.network.redraw();
  const { left, top, width, height } = picture.network.body.nodes[id].labelModule.size;
  return picture.network.canvasToDOM({ x: left + 0.9 * width, y: top + height / 2 });
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def look_up(page, name):
    page.goto(f"/explore/?{urlencode({'q': name})}")
    follow(page, name)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_an_analyst_looks_someone_up_walks_the_network_and_finds_a_connection(page, log_in, staff):
    main, centre = page.get_by_role("main"), page.locator("#neighbours h3")
    page.goto("/explore/")
    page.get_by_label("Find an entity").fill("zoe")
    expect(page.locator("datalist option")).to_have_attribute("value", "Zoë Marsh")
    page.keyboard.press("Enter")
    follow(page, "Zoë Marsh")
    expect(main).to_contain_text(f"Zoë Marsh founded {HTML_NAME}")
    expect(page.locator(".entries")).to_contain_text(HTML_TITLE)

    # By mouse, in the drawing.
    page.wait_for_function("() => typeof picture === 'object'")
    assert f"{HTML_NAME[:25]}…" in page.evaluate(LABELS)
    assert "Bergen" not in page.evaluate(LABELS)
    page.locator("#canvas").hover(position=page.evaluate(PLACE, HTML_NAME))
    page.locator("#canvas").click(position=page.evaluate(PLACE, "Tom Brandt"))
    expect(centre).to_have_text("Tom Brandt")

    # By keyboard, in the list.
    page.get_by_role("link", name="Expand Halden Marine").press("Enter")
    expect(centre).to_contain_text("Halden Marine")
    expect(centre).to_be_focused()
    assert {"Zoë Marsh", "Tom Brandt", "Bergen"} <= set(page.evaluate(LABELS))
    page.locator("#neighbours summary", has_text="is based in Bergen").press("Enter")
    expect(page.locator("#neighbours details[open]")).to_contain_text("The shipyard hires again")
    page.get_by_role("button", name="Back").press("Enter")
    expect(centre).to_have_text("Tom Brandt")

    follow(page, "Connect to…")
    page.get_by_label("To", exact=True).fill("halden")
    press(page, "Connect")
    strongest = page.locator(".path").first
    expect(strongest).to_contain_text("Zoë Marsh is married to Tom Brandt.")
    expect(strongest).to_contain_text("Tom Brandt, the founder of Halden Marine Ltd.")
    strongest.get_by_role("link", name="The shipyard hires again").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("The shipyard hires again")

    log_in(staff)
    page.goto("/explore/console/")
    page.get_by_label("Query").fill(
        "MATCH p = (:Article {id: 'html'})-[:MENTIONS]->(e) RETURN p, e"
    )
    page.keyboard.press("Control+Enter")
    expect(page.locator("#table").get_by_role("link", name=HTML_NAME)).to_be_visible()
    press(page, "Graph")
    expect(page.locator("#canvas")).to_have_attribute("aria-busy", "false")
    assert {f"{HTML_TITLE[:25]}…", "Oslo"} <= set(page.evaluate(LABELS))
    expect(main.locator("img")).to_have_count(0)


def test_back_returns_to_each_step_of_a_network_and_a_line_opens_its_sentences(page):
    centre, canvas = page.locator("#neighbours h3"), page.locator("#canvas")
    look_up(page, "Zoë Marsh")
    page.wait_for_function("() => typeof picture === 'object' && picture.centre")
    canvas.click(position=page.evaluate(NAME, "Tom Brandt"))
    expect(centre).to_have_text("Tom Brandt")
    page.get_by_role("link", name="Expand Halden Marine").click()
    expect(centre).to_contain_text("Halden Marine")
    drawn = page.evaluate("picture.network.getPositions()")

    ends = [page.evaluate(PLACE, name) for name in ("Bergen", centre.inner_text())]
    canvas.click(position={axis: (ends[0][axis] + ends[1][axis]) / 2 for axis in "xy"})
    expect(page.locator("#evidence")).to_contain_text("Halden Marine Ltd. is based in Bergen.")
    page.go_back()
    expect(centre).to_contain_text("Halden Marine")
    assert page.evaluate("picture.network.getPositions()") == drawn
    page.go_back()
    expect(centre).to_have_text("Tom Brandt")
    assert "Bergen" not in page.evaluate(LABELS)


def test_the_console_draws_opposite_edges_and_its_names_open(page, log_in, staff):
    log_in(staff)
    page.goto("/explore/console/")
    page.get_by_label("Query").fill("MATCH p = ()-[:SPOUSE_OF]->() RETURN p")
    press(page, "Run")
    press(page, "Graph")
    expect(page.locator("#canvas")).to_have_attribute("aria-busy", "false")
    assert page.evaluate("picture.edges.map((edge) => edge.smooth.enabled)") == [True, True]
    page.locator("#canvas").click(position=page.evaluate(NAME, "Tom Brandt"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Tom Brandt")


def test_an_editor_publishes_corrects_and_deletes(page, log_in, staff, new_account, workspace):
    main, title = page.get_by_role("main"), f"Ferries {HTML_NAME}"
    log_in(staff)
    page.goto("/desk/")
    follow(page, "Publish an article")
    page.get_by_label("Title").fill(title)
    page.get_by_label("Body").fill(
        "Oliver Stanton was born in Toronto.\n\nMargaret Hollis lives in Chicago."
    )
    press(page, "Publish")
    expect(page.get_by_role("status")).to_contain_text("Published")
    editing = page.url
    # Here, since a server's own build would start Python and spaCy anew for each change.
    workspace.graph.build()

    look_up(page, "Margaret Hollis")
    hollis = page.url
    follow(page, "Reject: Margaret Hollis lives in Chicago")
    press(page, "Reject the ticked sentences")
    expect(page.locator("#decisions")).to_contain_text("Reject: Margaret Hollis")
    look_up(page, "Oliver Stanton")
    stanton = page.url
    expect(main).to_contain_text("Oliver Stanton was born in Toronto")
    follow(page, "Merge or split")
    page.get_by_label("The other entity").fill("Hollis")
    press(page, "Look up")
    press(page, "Merge Oliver Stanton and Margaret Hollis")
    expect(page.locator("#decisions")).to_contain_text("are one entity")
    workspace.graph.build()
    assert page.goto(hollis).url == page.goto(stanton).url
    expect(page.locator(".claim")).to_have_count(1)
    page.goto("/explore/corrections/")
    expect(page.locator("#decisions")).not_to_contain_text("Waiting")
    for _ in range(2):
        with page.expect_navigation():
            page.get_by_role("button", name="Undo").first.click()
    expect(page.locator("#decisions")).not_to_contain_text("Hollis")

    page.goto(editing)
    page.get_by_label("Section", exact=True).fill("travel")
    press(page, "Save")
    follow(page, "Articles")
    expect(page.get_by_role("row").filter(has_text=title)).to_contain_text("Travel")
    follow(page, f"Delete: {title}")
    press(page, "Delete the article")
    expect(page.get_by_role("status")).to_contain_text("deleted")
    assert page.goto(stanton).status == 404

    reader = new_account(nickname=HTML_NAME)
    page.goto("/desk/readers/")
    page.get_by_role("searchbox").fill("<IMG src")
    press(page, "Search")
    expect(page.get_by_role("row").filter(has_text=reader.username)).to_contain_text(HTML_NAME)
    follow(page, f"Delete {reader.username}")
    expect(main).to_contain_text(HTML_NAME)
    press(page, "Delete the reader")
    expect(page.get_by_role("status")).to_contain_text("deleted")
    expect(main).not_to_contain_text(reader.username)

    page.goto(f"/desk/audit/?q={staff.username}")
    expect(page.locator("tbody strong")).to_have_text(
        [
            *("Delete reader", "Search readers", "Delete article", "Edit article"),
            *("Undo reject", "Undo merge", "Merge", "Reject", "Publish article"),
        ]
    )
