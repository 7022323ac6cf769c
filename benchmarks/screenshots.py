"""Make the pictures in docs/images from a copy of the demo's workspace.

python -m benchmarks.screenshots WORKSPACE
"""

import argparse
import secrets
import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.copies import copy_of
from newskg import Workspace
from newskg.web.server import serving

IMAGES = Path(__file__).parent.parent / "docs" / "images"
DESKTOP = {"viewport": {"width": 1280, "height": 960}}
TALL = {"viewport": {"width": 1280, "height": 1200}}
PHONE = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 1.5, "is_mobile": True}
PASSWORD = secrets.token_urlsafe()
TOPICS = ["Sport", "Business", "Qantas"]
ARTICLE = "Qantas unveils Australian Airlines"
ENTITY = "Qantas"


def save(page: Page, name: str) -> None:
    page.wait_for_load_state("networkidle")
    status = page.evaluate("performance.getEntriesByType('navigation')[0].responseStatus")
    if status != 200:
        sys.exit(f"{page.url} answered {status}, so {name}.png is left as it was.")
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.save(IMAGES / f"{name}.png", optimize=True)


def log_in(browser: Browser, url: str, name: str, device: dict, then: str) -> Page:
    page = browser.new_page(base_url=url, reduced_motion="reduce", **device)
    page.set_default_timeout(120_000)
    page.goto(f"/login/?next={then}")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(then)
    return page


def photograph(workspace: Workspace, url: str, browser: Browser) -> None:
    # First, because the charts leave the simulated log as soon as one feed has been served.
    save(log_in(browser, url, "editor", TALL, "/desk/"), "charts")
    (article,) = workspace.articles.page(search=ARTICLE, limit=1).articles
    page = log_in(browser, url, "reader", DESKTOP, f"/articles/{article.id}/")
    save(page, "article")
    entity = page.locator(".story").get_by_role("link", name=ENTITY).first.get_attribute("href")
    page.goto("/")
    save(page, "front-page")
    save(log_in(browser, url, "reader", TALL, entity), "explorer")
    save(log_in(browser, url, "reader", PHONE, "/"), "phone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    demo = parser.parse_args().workspace
    IMAGES.mkdir(exist_ok=True)
    with copy_of(demo) as copy:
        workspace = Workspace(copy)
        with serving(workspace, port=0, build=False) as url:
            from newskg.web.accounts.models import Account

            Account.objects.create_user("reader", PASSWORD, nickname="Reader", topics=TOPICS)
            Account.objects.create_user("editor", PASSWORD, nickname="Editor", is_staff=True)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                photograph(workspace, url, browser)


if __name__ == "__main__":
    main()
