"""The desk's Experiments pages."""

from contextlib import suppress

import pytest

from newsdata.errors import NotFound

PAGE = "/desk/experiments/"
FORM = {"name": "desk", "metric": "clicks", "days": 3, "A_ranker": "default"}


@pytest.fixture
def experiments(workspace):
    yield workspace.feed.experiments
    with suppress(NotFound):
        workspace.feed.experiments.stop()


def test_staff_start_read_and_stop_an_experiment(experiments, workspace, editor, staff, api):
    from newskg.web.accounts.models import AuditEntry

    refused = editor.post(PAGE, FORM | {"B_ranker": "most-read", "B_share": 120})
    assert refused.status_code == 400
    assert "add up to 100" in refused.text
    page = editor.post(PAGE, FORM | {"B_ranker": "most-read", "B_share": 25}, follow=True).text
    assert "Too early to tell. Each arm needs 100 readers" in page
    assert "One runs at a time." in editor.get(PAGE).text

    assert api("GET", "/feed", params={"user_id": "in-an-arm"}).json()["items"]
    (impression,) = workspace.articles.reader_data("in-an-arm")["impressions"]
    assert impression["arm"] == f"desk/{experiments.get().arm_of('in-an-arm').letter}"
    assert '<td data-label="Readers">1</td>' in editor.get(f"{PAGE}desk/").text

    assert "Stop this experiment?" in editor.get(f"{PAGE}desk/stop/").text
    assert experiments.get().stopped_at is None
    assert "stopped too early to tell" in editor.post(f"{PAGE}desk/stop/", follow=True).text
    # A colleague's page still has that button, which must not stop the next experiment.
    experiments.start("next", "default", "untrained")
    assert "already been stopped" in editor.post(f"{PAGE}desk/stop/", follow=True).text
    assert experiments.get().stopped_at is None
    assert editor.get(f"{PAGE}unknown/").status_code == 404
    entries = AuditEntry.objects.filter(actor=staff.username).values_list("action", "subject")
    started = "start experiment", "desk: A default 75%; B most-read 25%"
    assert list(entries) == [("stop experiment", "desk"), started]
