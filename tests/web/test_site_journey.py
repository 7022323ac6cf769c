"""The reader's journey, in Chromium."""

import json
import re
import uuid

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.web.conftest import PASSWORD
from tests.web.newsroom import HTML_NAME, STORIES

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

HEADLINES = "#feed .headline a"
# WCAG 2's contrast ratio of each piece of text to the nearest background behind it.
LEAST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].map((value) => value / 255);
  };
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = rgba(getComputedStyle(element).backgroundColor);
    return colour[3] ? colour : behind(element.parentElement);
  };
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
    .map((element) => light(rgba(getComputedStyle(element).color)) / light(behind(element)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
UNLABELLED = """() => [...document.querySelectorAll("input:not([type=hidden], [hidden])")]
  .filter((input) => !input.labels.length).map((input) => input.name)"""


def test_a_reader_registers_reads_and_leaves(page, tmp_path):
    name = uuid.uuid4().hex[:12]
    page.goto("/")
    page.get_by_role("link", name="Choose my topics").click()
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.get_by_role("button", name="Register").click()

    page.get_by_label("Sport", exact=True).check()
    page.get_by_role("button", name="Save topics").click()
    expect(page.get_by_role("status")).to_contain_text("topics are saved")
    # Without the message's cookie, so that Back could use the browser's copy of the page.
    page.reload()
    lead = page.locator(".lead-story")
    expect(lead.locator(".why")).to_contain_text(re.compile("sport", re.I))
    title = lead.get_by_role("link").inner_text()
    assert title in [story[1] for story in STORIES["sport"]]

    lead.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    page.go_back()
    expect(lead.get_by_role("link")).not_to_have_text(title)
    assert title not in page.locator(HEADLINES).all_inner_texts()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".headline")).to_have_text([title])

    Image.new("RGB", (300, 200), "teal").save(tmp_path / "me.png")
    page.get_by_role("link", name="Profile").click()
    page.get_by_label("Nickname").fill(HTML_NAME)
    page.get_by_label("Picture").set_input_files(tmp_path / "me.png")
    page.get_by_role("button", name="Save profile").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML_NAME)
    expect(page.locator("main img.avatar")).to_have_js_property("naturalWidth", 192)

    page.get_by_role("link", name="Password").click()
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password", exact=True).fill(PASSWORD.upper())
    page.get_by_label("New password again").fill(PASSWORD.upper())
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_role("status")).to_contain_text("password is changed")
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("link", name="Log in")).to_be_visible()

    page.goto("/account/data/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD.upper())
    page.get_by_role("button", name="Log in").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download my data").click()
    data = json.loads(download.value.path().read_bytes())
    assert (data["account"]["topics"], len(data["clicks"])) == (["category:sport"], 1)
    page.get_by_label("Your password").fill(PASSWORD.upper())
    page.get_by_role("button", name="Delete my account").click()
    expect(page.get_by_role("status")).to_contain_text("are deleted")


def test_the_keyboard_alone_logs_in_chooses_a_topic_and_reads(page, reader):
    def tab_to(target):
        target.wait_for()
        for _ in range(100):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    page.goto("/account/topics/")
    expect(page.get_by_label("Username")).to_be_focused()
    page.keyboard.type(reader.username)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    tab_to(page.get_by_label("Science", exact=True))
    page.keyboard.press("Space")
    tab_to(page.get_by_role("button", name="Save topics"))
    page.keyboard.press("Enter")

    page.wait_for_url("/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    headlines = page.locator(HEADLINES)
    expect(headlines.first).to_be_focused()
    expect(headlines.first).to_have_css("outline-style", "solid")
    assert headlines.first.inner_text() in [story[1] for story in STORIES["science"]]

    tab_to(page.get_by_role("link", name="More articles"))
    page.keyboard.press("Enter")
    expect(headlines.nth(12)).to_be_focused()
    title = headlines.nth(12).inner_text()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def test_every_page_fits_a_small_phone_and_is_labelled_and_legible(
    page, log_in, new_account, workspace
):
    word = "Donaudampfschifffahrt" * 8
    long = {"id": "long", "title": f"{word} and " * 9, "category": word[:90], "source": word}
    workspace.articles.put(long | {"url": f"https://{word[:60]}.example/"})
    page.set_viewport_size({"width": 320, "height": 640})

    def check(*addresses):
        for address in addresses:
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
            assert page.evaluate(UNLABELLED) == [], address
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
                assert page.evaluate(LEAST_CONTRAST) >= 4.5, (address, scheme)

    try:
        check("/", "/register/", "/no-such-page/")
        log_in(new_account(nickname=word[:60], is_staff=True))
        check("/articles/long/", "/articles/html/", "/history/", f"/sections/{long['category']}/")
        check("/search/?q=Donau", "/account/", "/account/topics/", "/account/data/")
    finally:
        workspace.articles.remove("long", wait=False)
