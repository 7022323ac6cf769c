"""The desk's Models page."""

import shutil
from dataclasses import replace

import pytest

from recommend.promotion import Gate, PromotionDecision


@pytest.fixture
def versions(workspace, monkeypatch):
    """Three versions of `desk`. The second is live, and the third was held back."""
    for _ in range(2):
        workspace.models.train("usercf", name="desk", log="clicks")
    worse = PromotionDecision(False, "Its AUC is <lower>.")
    monkeypatch.setattr(Gate, "decide", lambda *_: worse)
    workspace.models.train("usercf", name="desk", log="clicks")
    yield lambda: [card.live for card in workspace.models.versions("desk")]
    shutil.rmtree(workspace.storage.models / "desk")


def test_staff_see_why_and_can_promote_and_roll_back(versions, editor, staff):
    from newskg.web.accounts.models import AuditEntry

    def press(address):
        assert f'action="{address}"' in editor.get("/desk/models/").text
        return editor.post(address, follow=True).text

    page = editor.get("/desk/models/").text
    assert "<strong>Went live.</strong> It is the first." in page
    assert "<strong>Held back.</strong> Its AUC is &lt;lower&gt;." in page
    assert "Version 3 of desk is live." in press("/desk/models/desk/promote/3/")
    assert versions() == [False, False, True]
    assert "Version 2 of desk is live." in press("/desk/models/desk/back/2/")
    assert versions() == [False, True, False]

    # A colleague's page still has that button, which must not go one version further back.
    assert "nothing was rolled back" in editor.post("/desk/models/desk/back/2/", follow=True).text
    assert "has no version 9" in editor.post("/desk/models/desk/promote/9/", follow=True).text
    assert versions() == [False, True, False]
    entries = AuditEntry.objects.filter(actor=staff.username).values_list("action", "subject")
    assert list(entries) == [("roll back model", "desk@2"), ("promote model", "desk@3")]


def test_staff_are_told_that_a_version_loses_to_most_read(versions, workspace, editor, monkeypatch):
    lost = {"loses_to_most_read": True, "against_most_read": "Its MRR is far lower."}
    monkeypatch.setattr(Gate, "against_most_read", lambda gate, card: replace(card, **lost))
    workspace.models.train("usercf", name="desk", log="clicks")
    page = editor.post("/desk/models/desk/promote/4/", follow=True).text
    assert "Feeds do not run it, because it loses to most read." in page
    assert "Its MRR is far lower." in page


def test_a_failed_training_is_shown_to_staff_and_to_monitors(editor, monkeypatch):
    from newskg.web import runtime

    assert "fusion is first trained after 1,000 clicks" in editor.get("/desk/models/").text
    monkeypatch.setattr(runtime.retraining(), "_look", lambda: None)
    monkeypatch.setattr(runtime.retraining(), "problem", "It was killed.")
    for page in ("/desk/", "/desk/models/"):
        assert "It was killed." in editor.get(page).text
    health = editor.get("/healthz").json()
    assert (health["status"], health["failing"]) == ("degraded", ["training"])
