"""The examples on the API's page work, and trying them publishes nothing."""

import json
from urllib.parse import quote

import pytest


def examples(api):
    """Each call as the page fills it in, in the order in which the page says to try them."""
    calls = []
    for path, operations in api("GET", "/openapi.json", key=None).json()["paths"].items():
        for method, operation in operations.items():
            # These take only a public key, from its own origins.
            if operation["tags"] == ["Pages"]:
                continue
            values = {
                each["name"]: each["example"]
                for each in operation["parameters"]
                if each["required"] or "example" in each
            }
            escaped = {name: quote(str(value), safe="") for name, value in values.items()}
            query = {name: value for name, value in values.items() if f"{{{name}}}" not in path}
            body = operation.get("requestBody")
            sent = {
                "params": query,
                "json": body and body["content"]["application/json"]["example"],
            }
            calls.append((method.upper(), path.removeprefix("/api/v1").format(**escaped), sent))
    return sorted(calls, key=lambda call: (call[0] == "DELETE", "/versions" in call[1]))


def test_every_example_works_and_leaves_the_news_as_it_was(api, workspace):
    before = workspace.articles.page(limit=100)
    for method, path, sent in examples(api):
        answer = api(method, path, **sent)
        if path in ("/rules/0", "/feedback/0"):
            assert "no rule 0" in answer.text or "no feedback 0" in answer.text
            continue
        assert answer.ok, (method, path, answer.text)
        assert answer.status_code == 204 or answer.json().get("items") != [], (method, path)
        assert workspace.articles.page(limit=100) == before, (method, path)
    assert workspace.articles.get("api-example") is None


def test_the_examples_name_no_scheduled_article_and_no_reader(api):
    shown = json.dumps(examples(api))
    assert [text for text in ("scheduled", "embargoed", "u1", "site-") if text in shown] == []


@pytest.mark.browser
def test_the_page_sends_the_examples_with_nothing_from_other_hosts(page, key):
    page.goto("/api/v1/")
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".auth-container input").fill(key)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".btn-done").click()
    for title in ("Get Feed", "Find Paths"):
        block = page.locator(".opblock", has=page.get_by_text(title, exact=True))
        block.get_by_text(title, exact=True).click()
        with page.expect_response("**/api/v1/**") as answer:
            block.get_by_role("button", name="Execute").click()
        assert answer.value.json()["items"], answer.value.url
        assert "user_id" not in answer.value.url
