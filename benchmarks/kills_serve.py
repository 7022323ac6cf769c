"""The trials of `serve` in `kills.py`: it is killed while clients send clicks, articles and rules.

The trials share one workspace, so each restart is the server of the next trial. After a restart:

- every write that was ever acknowledged must be there, and any other must be whole or absent;
- the server must finish the pending build and erasures without being asked, and serve a feed;
- no child process of the killed server may live on.

Every tenth graph must equal a whole build's. Every second server has two workers. One trial in
eight kills a server before it has recovered from the last kill.
"""

import random
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import requests

from benchmarks.kills_processes import Command
from benchmarks.kills_states import differences_from_whole_build, leftovers
from kg_build.inputs import needs_build
from kg_build.record import is_unfinished
from newskg import Workspace

PATIENCE = 600
BATCH = 3
# Just before a kill the clients do not pause, so that it comes in the middle of requests.
BURST_SECONDS = 0.3
LONGEST_TRIAL = 15


class Clients:
    """They remember what each thing may now be: one value, or two if its answer never came."""

    def __init__(self, workspace: Workspace, key: str, draws: random.Random) -> None:
        self.url, self.faults, self.acknowledged = "", [], 0
        self._workspace, self._key, self._draws = workspace, key, draws
        self._stories = workspace.articles.table().select("id", "title", "body").rows()
        self._possible: dict[tuple[str, str], set[object]] = {}
        self._numbers = count()
        self.with_new_texts = self.with_removals = False

    def call(self, method: str, path: str, body: object = None) -> requests.Response:
        headers = {"Authorization": f"Bearer {self._key}"}
        url = f"{self.url}/api/v1{path}"
        return requests.request(method, url, json=body, headers=headers, timeout=PATIENCE)

    def click(self) -> None:
        reader = f"live-{next(self._numbers)}"
        read = sorted(story[0] for story in self._draws.sample(self._stories, BATCH))
        events = [{"type": "click", "user_id": reader, "article_id": article} for article in read]
        self._write(("clicks", reader), tuple(read), "POST", "/events", events)

    def publish(self) -> None:
        own, number, chance = self._stored("article"), next(self._numbers), self._draws.random()
        # The graph has an article's URL, so it shows which correction was built.
        link = {"url": f"https://gazette.example/live-{number}"}
        if own and chance < 0.3 and self.with_removals:
            self._write(("article", own[0]), None, "DELETE", f"/articles/{own[0]}")
        elif own and chance < 0.75:
            name = self._draws.choice(own)
            self._write(("article", name), link["url"], "PUT", f"/articles/{name}", link)
        else:
            _, title, body = self._draws.choice(self._stories)
            # A text that the parse cache has needs no spaCy, which takes seconds to load.
            body += f" Norvik hired {number} welders in Oslo." * self.with_new_texts
            fields = {"id": f"live-{number}", "title": title, "body": body} | link
            self._write(("article", fields["id"]), link["url"], "POST", "/articles", fields)

    def steer(self) -> None:
        """A rule is told from the others by the year in which it ends."""
        if len(own := self._stored("rule")) > 5:
            rules = self.call("GET", "/rules").json()["items"]
            number = next(rule["id"] for rule in rules if rule["ends_at"].startswith(own[0]))
            self._write(("rule", own[0]), None, "DELETE", f"/rules/{number}")
        else:
            year = str(2100 + sum(kind == "rule" for kind, _ in list(self._possible)))
            rule = {"action": "boost", "category": "section-1", "ends_at": f"{year}-06-01T00:00Z"}
            self._write(("rule", year), "boost", "POST", "/rules", rule)

    def lost(self) -> list[str]:
        rules = self.call("GET", "/rules").json()["items"]
        events = self._workspace.storage.catalogue.events.since().drop_nulls("article_id")
        clicks = events.group_by("user_id").agg("article_id")
        articles = self._workspace.articles.table().select("id", "url")
        found = {("rule", rule["ends_at"][:4]): rule["action"] for rule in rules}
        found |= {("clicks", reader): tuple(sorted(read)) for reader, read in clicks.rows()}
        found |= {("article", name): url for name, url in articles.rows()}
        faults = [
            f"{thing} is {found.get(thing)}, not in {values}"
            for thing, values in self._possible.items()
            if found.get(thing) not in values
        ]
        self._possible = {thing: {found.get(thing)} for thing in self._possible}
        return faults

    def _stored(self, kind: str) -> list[str]:
        things = list(self._possible.items())
        return [name for (of, name), values in things if of == kind and None not in values]

    def _write(self, thing: tuple[str, str], value: object, *request) -> None:
        self._possible.setdefault(thing, {None}).add(value)
        if (answer := self.call(*request)).ok:
            self._possible[thing] = {value}
            self.acknowledged += 1
        # A worker says so if the server's main process is gone.
        elif answer.status_code != 503:
            self.faults.append(f"{request[:2]} got {answer.status_code}: {answer.text[:200]}")


def serve_trials(
    base: Path, trial: Path, draws: random.Random, times: int
) -> Iterator[tuple[str, list[str]]]:
    shutil.rmtree(trial, ignore_errors=True)
    workspace = Workspace(shutil.copytree(base, trial))
    said = Command(trial, ["create-key", "kills", "--scope", "edit"]).succeed().said
    clients = Clients(workspace, re.search(r"nkg_\S+", said)[0], draws)
    kills, starts, seconds = [], count(1), 5.0

    def start() -> tuple[Command, str]:
        options = ["--workers", str(1 + next(starts) % 2)]
        return Command(trial, ["serve", "--port", "0", *options]), " ".join(options)

    def kill(done: str) -> None:
        whole = draws.random() < 0.3
        kills.append((f"{options} {done}{', with its children' * whole}", server.kill(whole)))

    server, options = start()
    try:
        _wait_until_served(server, clients)
        while times:
            clients.with_new_texts = draws.random() < 0.2
            clients.with_removals = draws.random() < 0.2
            _under_load(clients, draws.uniform(0, seconds), kill)
            server, options = start()
            if times > 1 and draws.random() < 1 / 7:
                time.sleep(delay := draws.uniform(0, seconds))
                kill(f"{delay:.2f} s after its start")
                server, options = start()
            started = time.monotonic()
            faults = _faults_after_restart(server, workspace, clients)
            seconds = min(time.monotonic() - started, LONGEST_TRIAL)
            if (times - 1) // 10 != (times - len(kills) - 1) // 10:
                faults += differences_from_whole_build(trial)
            for done, children in kills:
                yield done, faults + children.result()
            times, kills = times - len(kills), []
    finally:
        server.stop()


def _under_load(clients: Clients, seconds: float, kill: Callable[[str], None]) -> None:
    hurry, killed, before = threading.Event(), threading.Event(), clients.acknowledged

    def keep_sending(send: Callable[[], None], pause: float) -> None:
        while not killed.is_set():
            with suppress(requests.RequestException, KeyError):
                send()
            hurry.wait(pause)

    with ThreadPoolExecutor() as pool:
        pauses = {clients.click: 0.5, clients.publish: 3, clients.steer: 2}
        sending = [pool.submit(keep_sending, send, pause) for send, pause in pauses.items()]
        time.sleep(seconds)
        hurry.set()
        time.sleep(BURST_SECONDS)
        try:
            kill(f"after {seconds:.2f} s and {clients.acknowledged - before} writes")
        finally:
            killed.set()
    for client in sending:
        client.result()


def _faults_after_restart(server: Command, workspace: Workspace, clients: Clients) -> list[str]:
    storage = workspace.storage
    _wait_until_served(server, clients)
    faults, clients.faults = clients.faults + clients.lost(), []
    if not _wait(
        lambda: not (needs_build(storage) or is_unfinished(storage) or storage.is_busy("build"))
    ):
        return [*faults, f"the pending build is not finished: {server.said[-500:]}"]
    feed = clients.call("GET", "/feed?user_id=simulated-reader-2-of")
    if not (feed.ok and feed.json()["items"]):
        faults.append(f"the feed is {feed.status_code} {feed.text[:200]}")
    query = {"query": "MATCH (a:Article) RETURN a.id AS id, a.url AS url"}
    in_graph = clients.call("POST", "/cypher", query)
    stored = workspace.articles.table().select("id", "url").sort("id").to_dicts()
    if not in_graph.ok or sorted(in_graph.json()["rows"], key=lambda row: row["id"]) != stored:
        faults.append(f"the graph has other articles than the catalogue: {in_graph.text[:200]}")
    # The server may still be writing its caches.
    _wait(lambda: not leftovers(workspace.path), 20)
    return (
        faults
        + leftovers(workspace.path)
        + ["it printed a traceback"] * ("Traceback" in server.said)
    )


def _wait_until_served(server: Command, clients: Clients) -> None:
    def address() -> re.Match[str] | None:
        assert server.status is None, server.said
        return re.search(r"(?m)^http://\S+", server.said)

    assert _wait(address), server.said
    clients.url = address()[0]


def _wait(is_done: Callable[[], object], seconds: float = PATIENCE) -> bool:
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True
