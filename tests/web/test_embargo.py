"""Nothing that a visitor or a `feed` key can get tells of an article that is not published."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from newskg import Workspace

PUBLISHED = [
    ("chief", "Brightwater names a chief", "business",
     "Nora Vance, the chief executive of Brightwater Inc., thanked Mr Okonski in Oslo."),
    ("lorries", "New lorries", "business",
     "Kestrel Haulage Ltd. is based in Bergen. Kestrel Haulage Ltd. bought ten lorries."),
    ("rates", "Rates fall", "politics", "Mr Okonski said in Oslo that Nora Vance was right."),
]  # fmt: skip
SECRET = {
    "id": "secret",
    "title": "Brightwater takes over Kestrel",
    "category": "takeovers",
    "body": "Brightwater Inc. acquired Kestrel Haulage Ltd. on Monday. Casimir Okonski, the "
    "founder of Kestrel Haulage Ltd., met Nora Vance in Oslo. Una Petrell lives in Tallinn.",
}
SECRET_WORDS = re.compile("Casimir|Petrell|Tallinn|takeovers|acquired|takes over", re.IGNORECASE)
NEXT_YEAR = {"published_at": datetime.now(UTC) + timedelta(days=365)}
PAGES = [
    *("/", "/latest/", "/sections/", "/sections/business/", "/register/", "/search/?q=okonski"),
    *(f"/articles/{name}/" for name in ("chief", "lorries", "rates", "secret")),
    *("/explore/", "/explore/?q=okonski", "/explore/?q=petrel", "/explore/suggestions/?q=cas"),
    "/explore/connect/?from=Brightwater&to=Kestrel",
    "/explore/connect/?from=Vance&to=Okonski",
]
CALLS = [
    *("/articles", "/articles/secret", "/articles/chief/related", "/articles/lorries/related"),
    *("/feed", "/feed?topics=Oslo", "/feed?topics=Tallinn", "/topics", "/openapi.json"),
]


@pytest.fixture(scope="module")
def without(tmp_path_factory):
    """A built workspace that has never had the secret."""
    workspace = Workspace(tmp_path_factory.mktemp("without"))
    for day, story in enumerate(PUBLISHED, 1):
        fields = dict(zip(("id", "title", "category", "body"), story, strict=True))
        workspace.articles.put(fields | {"published_at": f"2025-03-0{day}"})
    workspace.graph.build()
    return workspace


@pytest.fixture
def other(without, tmp_path):
    return Workspace(shutil.copytree(without.path, tmp_path / "other"))


@pytest.fixture
def visit(client, keys, without, monkeypatch):
    """Serves a workspace, and gives the status and text of every public address."""
    from django.test import override_settings

    from newskg.web import runtime

    ids = [row["id"] for row in without.graph.query("MATCH (e:Entity) RETURN e.id AS id")]
    pages = PAGES + [f"/explore/entities/{entity}/" for entity in ids]
    key = {"Authorization": f"Bearer {keys['feed']}"}

    def visit(workspace):
        with monkeypatch.context() as patch, override_settings(WORKSPACE=workspace):
            # So that the shared server gets these back.
            for name in "_feed", "_retraining", "_pages":
                patch.setattr(runtime, name, None)
            with runtime.running(build=False):
                answers = {page: client.get(page) for page in pages}
                answers |= {call: client.get(f"/api/v1{call}", headers=key) for call in CALLS}
        # Each form has a random token.
        token = re.compile(r"\b[0-9A-Za-z]{64}\b")
        return {at: (got.status_code, token.sub("", got.text)) for at, got in answers.items()}

    return visit


def test_a_scheduled_article_changes_no_byte_of_what_is_public(without, other, visit):
    other.articles.put(SECRET | NEXT_YEAR)
    assert other.graph.build().articles == len(PUBLISHED)
    expected = visit(without)
    assert [at for at, (status, _) in expected.items() if status != 200] == [
        "/articles/secret/",
        "/articles/secret",
    ]
    assert visit(other) == expected


def test_an_article_whose_date_is_moved_into_the_future_is_secret_at_once(other, visit):
    other.articles.put(SECRET | {"published_at": "2025-03-04"})
    other.graph.build()
    assert other.graph.search("Okonski")[0]["name"] == "Casimir Okonski"

    other.articles.put({"id": "secret"} | NEXT_YEAR)
    answers = visit(other)
    assert (answers["/explore/"][0], answers["/articles/chief/"][0]) == (503, 200)
    assert not [
        at for at, (_, text) in answers.items() if SECRET_WORDS.search(text) and "Tallinn" not in at
    ]
    assert "Kestrel" not in answers["/articles/chief/related"][1]
    assert "/explore/entities/" not in answers["/articles/rates/"][1]
