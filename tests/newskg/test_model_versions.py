import json

import pytest

from newsdata.errors import NewskgError
from tests.newskg.stories import write_clicks


def test_versions_are_listed_rolled_back_and_promoted(workspace, run, tmp_path):
    workspace.articles.ingest(write_clicks(tmp_path))
    assert "Version 1 of 'usercf' is live" in run("train", "usercf").err
    assert "Version 2 of 'usercf' is live" in run("train", "usercf").err

    def live():
        return [card["live"] for card in json.loads(run("list-models", "--format", "json").out)]

    assert live() == [False, True]
    assert "Version 1 of 'usercf' is live again" in run("rollback", "usercf").err
    assert live() == [True, False]
    assert run("promote", "usercf", "2").status == 0
    assert live() == [False, True]
    assert "'fusion' has not been trained yet" in run("rollback").err


def test_a_live_feed_refuses_a_device_that_is_not_there(workspace):
    with pytest.raises(NewskgError, match="There is no device 'cuda:99'"):
        workspace.feed.live(device="cuda:99")
