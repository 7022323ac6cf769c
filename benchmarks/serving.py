"""How fast `newskg serve` gives feeds, and how soon a changed article reaches the feed and graph.

    python -m benchmarks.serving WORKSPACE

The workspace needs a built graph and a log. A copy of it is served, with the embedded store and
SQLite, so it is not changed. Every feed is for another reader of the log, so none could come from
a cache. The clients run on the same machine, and take a little of its time.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

from benchmarks.bench import newskg
from benchmarks.copies import copy_of
from newskg import Workspace

K = 10
PATIENCE = 600
IDLE_PERCENT = 10
ARTICLE = {
    "title": "Norvik names a new chief",
    "body": "Ada Quill, the chief executive of Norvik Inc., met staff in Oslo on Monday.",
    "category": "benchmark",
}
CORRECTION = {"title": "Norvik names Ada Quill as its chief"}


class Client:
    """One kept-alive connection. `requests` would take a millisecond from the server's cores."""

    def __init__(self, url: str, key: str) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
        self.headers = {"Authorization": f"Bearer {key}"}

    def call(self, method: str, path: str, body: object = None) -> Any:
        self.connection.request(method, path, body and json.dumps(body), self.headers)
        response = self.connection.getresponse()
        text = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {text!r}")
        return text and json.loads(text)

    def feed(self, **asked: object) -> dict:
        return self.call("GET", f"/api/v1/feed?{urlencode(asked)}")

    def full_feed(self, reader: str) -> dict:
        feed = self.feed(user_id=reader, k=K)
        if len(feed["items"]) != K or not all(item["why"] for item in feed["items"]):
            raise RuntimeError(f"{reader} did not get {K} articles with reasons: {feed}")
        return feed


@contextmanager
def server(workspace: Path, *options: str) -> Iterator[tuple[Callable[[], Client], psutil.Process]]:
    key = newskg(workspace, "create-key", "benchmark", "--scope", "edit").output.strip()
    command = [sys.executable, "-m", "newskg", "--workspace", workspace, "serve", "--port", "0"]
    started, log = time.perf_counter(), workspace.parent / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            url = process.stdout.readline().decode().strip() or sys.exit("It did not start.")
            print(f"start-up: {time.perf_counter() - started:.1f} s")
            yield lambda: Client(url, key), psutil.Process(process.pid)
        finally:
            process.terminate()
            # Everything but the line that each request gets.
            sys.stderr.writelines(
                line for line in log.read_text().splitlines(True) if not line.endswith("ms\n")
            )


def wait_until_idle(process: psutil.Process) -> None:
    """A server answers before its model has encoded every article, and is slower until it has."""
    started = time.perf_counter()
    while process.cpu_percent(interval=2) > IDLE_PERCENT:
        if time.perf_counter() - started > PATIENCE:
            sys.exit(f"With no requests, the server is still busy after {PATIENCE} s.")
    print(f"idle after another {time.perf_counter() - started - 2:.0f} s")


def readers_of(workspace: Path, count: int) -> list[str]:
    readers: set[str] = set()
    for log in Workspace(workspace).storage.logs.all():
        readers.update(log.impressions["user_id"].drop_nulls(), log.clicks["user_id"])
    if len(readers) < count:
        sys.exit(f"The logs have {len(readers)} readers, and this needs {count}. Lower --feeds.")
    return Random(0).sample(sorted(readers), count)


def percentiles(seconds: list[float]) -> str:
    p50, p95, p99 = 1000 * np.percentile(seconds, [50, 95, 99])
    return f"p50 {p50:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms"


def one_client(client: Client, readers: list[str]) -> None:
    """Every fifth reader clicks, so that feeds are timed among changing trends."""
    feeds, clicks = [], []
    for place, reader in enumerate(readers):
        started = time.perf_counter()
        feed = client.full_feed(reader)
        feeds.append(time.perf_counter() - started)
        if place % 5 == 0:
            click = {"type": "click", "user_id": reader, "impression_id": feed["impression_id"]}
            click["article_id"] = feed["items"][place // 5 % K]["article_id"]
            started = time.perf_counter()
            client.call("POST", "/api/v1/events", [click])
            clicks.append(time.perf_counter() - started)
    print(f"one client, {len(feeds)} feeds of {K}: {percentiles(feeds)} (target: p95 under 100)")
    print(f"  the first feed: {1000 * feeds[0]:.1f} ms; a click: {percentiles(clicks)}")


def many_clients(connect: Callable[[], Client], readers: list[str], clients: int) -> int:
    feeds, errors, waiting = [], [], iter(readers)

    def ask(client: Client) -> None:
        for reader in waiting:
            started = time.perf_counter()
            try:
                client.full_feed(reader)
                feeds.append(time.perf_counter() - started)
            except (RuntimeError, OSError) as error:
                errors.append(error)
                client.connection.close()

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(ask, [connect() for _ in range(clients)]))
    rate = len(feeds) / (time.perf_counter() - started)
    print(f"{clients} clients: {rate:.1f} feeds a second (target: 50), {len(errors)} errors")
    print(f"  {errors[0] if errors else percentiles(feeds)}")
    return len(errors)


def changes(client: Client) -> None:
    address = "/api/v1/articles/benchmark"
    query = {"query": "MATCH (a:Article {id: 'benchmark'}) RETURN a.title AS title"}
    places = {
        "the feed": lambda: client.feed(category=ARTICLE["category"])["items"],
        "the graph": lambda: client.call("POST", "/api/v1/cypher", query)["rows"],
    }
    steps = (
        ("published", "PUT", ARTICLE),
        ("edited", "PUT", CORRECTION),
        ("deleted", "DELETE", None),
    )
    for name, method, body in steps:
        expected, reached = [body["title"]] if body else [], {}
        started = time.perf_counter()
        client.call(method, address, body)
        while len(reached) < len(places):
            if time.perf_counter() - started > PATIENCE:
                sys.exit(f"After {PATIENCE} s, the {name} article has reached only {reached}.")
            for place, rows in places.items():
                if place not in reached and [row["title"] for row in rows()] == expected:
                    reached[place] = time.perf_counter() - started
            time.sleep(0.5)
        times = ", ".join(f"{place} in {seconds:.1f} s" for place, seconds in reached.items())
        print(f"an article {name}: {times} (target: 60)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--feeds", type=int, default=1000, help="For each of the two timings.")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--no-changes", action="store_true", help="Time only feeds.")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with copy_of(options.workspace) as workspace:
        readers = readers_of(workspace, 2 * options.feeds)
        with server(workspace) as (connect, process):
            wait_until_idle(process)
            health = connect().call("GET", "/healthz")
            if health["failing"]:
                sys.exit("The server is degraded, so its timings would mislead. See above.")
            articles = connect().call("GET", "/api/v1/articles?limit=1")["total"]
            print(f"{health['model']}, {articles:,} articles, {os.cpu_count()} cores")
            before = sum(process.cpu_times()[:2])
            one_client(connect(), readers[: options.feeds])
            errors = many_clients(connect, readers[options.feeds :], options.clients)
            cpu = 1000 * (sum(process.cpu_times()[:2]) - before) / len(readers)
            memory = process.memory_info().rss / 2**30
            print(f"the server's process: {cpu:.1f} ms of CPU a feed, {memory:.2f} GiB")
            if not options.no_changes:
                changes(connect())
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
