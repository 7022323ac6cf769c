"""`serve --workers 2`: what goes through one worker holds for the next request to the other.

All tests share one server, and the last one kills it.
"""

import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.web.server import serving
from tests.newsdata.sites import site
from tests.web.conftest import PASSWORD
from tests.web.forms import Browser, notices
from tests.web.process import PATIENCE, newskg, serve


@pytest.fixture(scope="module")
def paper():
    with site() as paper:
        yield paper


@pytest.fixture(scope="module")
def server(staffed, paper, tmp_path_factory):
    path, key = staffed
    path = shutil.copytree(path, tmp_path_factory.mktemp("workers") / "workspace")
    public = newskg(path, "create-key", "page", "--scope", "public", "--origin", paper.url(""))
    with serve(path, key, "--workers", "2") as server:
        server.workspace, server.public_key = Workspace(path), public.stdout.strip()
        yield server


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    with suppress(psutil.Error):
        return [child for child in children if "newskg.web.workers.worker" in child.cmdline()]
    return []


class Client(Browser):
    """Keeps one connection open, and so reaches one worker."""

    def api(self, method, path, **options):
        return self.request(method, f"{self.served}/api/v1{path}", timeout=PATIENCE, **options)

    def feed(self, user="", k=100):
        feed = self.api("GET", "/feed", params={"user_id": user or None, "k": k}).json()
        return SimpleNamespace(
            id=feed["impression_id"], ids=[item["article_id"] for item in feed["items"]]
        )

    def click(self, user, article, **more):
        click = {"type": "click", "user_id": user, "article_id": article, **more}
        assert self.api("POST", "/events", json=[click]).ok


def connect(server, paused):
    """While one worker is paused, the other must take the connection.

    The paused one may hold a lock that the other needs, so it runs on between the tries.
    """
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        client = Client(server.url)
        client.headers["Authorization"] = f"Bearer {server.key}"
        paused.suspend()
        try:
            while paused.status() != psutil.STATUS_STOPPED:
                pass
            assert client.get(f"{server.url}/healthz", timeout=3).ok
            return client
        except requests.Timeout:
            client.close()
        finally:
            paused.resume()
        time.sleep(0.5)
    pytest.fail("The other worker does not answer.")


@pytest.fixture
def both(server):
    """A client of each worker. They share their cookies, as one browser's connections do."""
    first, second = workers_of(server)
    with connect(server, paused=second) as one, connect(server, paused=first) as other:
        other.cookies = one.cookies
        yield one, other


def samples(client):
    families = text_string_to_metric_families(client.open("/metrics").text)
    return [sample for family in families for sample in family.samples]


def answered(client, route):
    return sum(
        sample.value
        for sample in samples(client)
        if sample.name == "newskg_requests_total" and sample.labels["route"] == route
    )


def test_a_click_through_one_worker_joins_the_impression_of_the_other(both, server):
    one, other = both
    feed = one.feed("crossing")
    other.click("crossing", feed.ids[-1], impression_id=feed.id)
    trending = one.api("GET", "/trending?k=100").json()["items"]
    assert feed.ids[-1] in [item["article_id"] for item in trending]
    assert feed.ids[-1] not in one.feed("crossing").ids
    events = server.workspace.storage.catalogue.events.since(user_id="crossing")
    assert events.drop_nulls("article_id")["impression_id"].to_list() == [feed.id]


def test_an_export_has_the_feed_that_the_other_worker_has_just_served(both):
    one, other = both
    feed = one.feed("exported")
    assert feed.id in other.api("GET", "/readers/exported").text
    assert one.api("DELETE", "/readers/exported").status_code == 204
    assert feed.id not in other.api("GET", "/readers/exported").text


def test_a_rule_and_a_mute_hold_at_once(both):
    one, other = both
    assert {"chief", "storm"} <= set(other.feed("steered").ids)
    rule = one.api("POST", "/rules", json={"action": "block", "article_id": "chief"}).json()
    mute = {"user_id": "steered", "action": "mute", "category": "weather"}
    assert one.api("POST", "/feedback", json=mute).ok
    assert not {"chief", "storm"} & set(other.feed("steered").ids)
    assert other.api("DELETE", f"/rules/{rule['id']}").ok
    assert "chief" in one.feed("steered").ids


def test_new_ids_have_one_allowance(both, server):
    """With an imported log and no regular's click, all new readers count for 2 on one article."""
    for number in range(8):
        both[number % 2].click(f"bot{number}", "yard")
    events = server.workspace.storage.catalogue.events.since().filter(article_id="yard")
    # A quarter of the other tests' few clicks adds to it.
    assert 2 <= events["weight"].sum() < 3


def test_wrong_passwords_have_one_allowance(both):
    guesses = [both[n % 2].press("/login/", "Log in", username="x", password=n) for n in range(6)]
    assert [guess.status_code for guess in guesses] == [200] * 5 + [429]


def test_unknown_pages_have_one_allowance_and_one_outcome(both, server, paper, eventually):
    headers = {"Authorization": f"Bearer {server.public_key}", "Origin": paper.url("")}

    def related(client, number):
        url = paper.url(f"/news/{number}")
        return client.api("GET", "/related", params={"url": url}, headers=headers)

    answers = [related(both[number % 2], number) for number in range(31)]
    assert [answer.status_code for answer in answers] == [202] * 30 + [429]
    eventually(lambda: related(both[0], 0).status_code == 404)
    assert "--intranet" in related(both[1], 0).json()["detail"]


def test_a_form_sent_to_both_takes_effect_once(both):
    words = dict.fromkeys(["password1", "password2"], "another long phrase")
    form = both[0].form("/register/", "Register", username="twice", **words)
    assert [notices(client.send_form(form)) for client in both] == ["Welcome, twice."] * 2


def test_metrics_count_the_requests_of_both(both):
    before = answered(both[0], "/api/v1/topics")
    for client in *both, both[1]:
        assert client.api("GET", "/topics").ok
    assert [answered(client, "/api/v1/topics") - before for client in both] == [3, 3]
    memory = [each for each in samples(both[0]) if each.name == "process_resident_memory_bytes"]
    assert [each.labels["worker"] for each in memory] == ["parent", "1", "2"]


def test_an_experiment_from_the_desk_has_its_model_in_both_at_once(both, server):
    one, other = both
    server.workspace.models.train("usercf", name="challenger")
    one.press("/login/", "Log in", username="ada", password=PASSWORD)
    arms = {"A_ranker": "challenger@1", "B_ranker": "most-read"}
    assert "is running" in notices(one.press("/desk/experiments/", "Start", name="trial", **arms))
    experiment = server.workspace.feed.experiments.get("trial")
    readers = (f"divided{number}" for number in range(1000))
    reader = next(reader for reader in readers if experiment.arm_of(reader).letter == "A")
    for client in other, one:
        client.feed(reader)
    # An export stores the buffered impressions. A feed without its arm's model has another label.
    assert one.api("GET", f"/readers/{reader}").ok
    events = server.workspace.storage.catalogue.events.since(user_id=reader)
    assert events["arm"].to_list() == ["trial/A"] * 2
    assert "is first trained after" in other.open("/desk/models/").text


def test_the_parent_alone_builds_and_both_tell_of_it(both, server, eventually):
    one, other = both
    gone = other.feed().ids[0]
    assert one.api("DELETE", f"/articles/{gone}").ok
    assert gone not in other.feed().ids
    assert other.open("/healthz").json()["building"]
    workers = workers_of(server)
    eventually(lambda: len(psutil.Process(server.process.pid).children()) > len(workers))
    theirs = [child.cmdline() for worker in workers for child in worker.children()]
    assert not [command for command in theirs if "--workspace" in command]


def test_a_dead_worker_is_replaced_and_takes_no_count_with_it(both, server, eventually):
    dead, living = workers_of(server)
    before, feed = answered(both[1], "/api/v1/feed"), both[0].feed("last")
    dead.kill()
    assert feed.id in both[1].api("GET", "/readers/last").text
    eventually(lambda: len(set(workers_of(server)) - {dead}) == 2)
    with connect(server, paused=living) as new:
        assert new.feed().ids
        assert answered(new, "/api/v1/feed") == before + 2
        assert new.press("/login/", "Log in", username="x", password="y").status_code == 429
    assert "was killed by signal 9. Starting another." in server.log.read_text()


def test_killing_the_parent_leaves_no_process_and_no_file(server):
    folder = Path(workers_of(server)[0].environ()["PROMETHEUS_MULTIPROC_DIR"]).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    descendants = psutil.Process(server.process.pid).children(recursive=True)
    server.process.kill()
    assert psutil.wait_procs(descendants, PATIENCE)[1] == []
    assert not folder.exists()
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("workers", [0, 65, 1.5])
def test_a_wrong_number_of_workers_is_named(workspace, workers):
    with pytest.raises(NewskgError, match="workers must be from 1 to 64"):
        serving(workspace, port=0, workers=workers).__enter__()
