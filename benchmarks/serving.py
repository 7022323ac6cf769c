"""How fast `newskg serve` gives feeds, and how soon a changed article reaches the feed and graph.

    python -m benchmarks.serving WORKSPACE

The workspace needs a built graph. A copy of it is served, with the embedded store and SQLite, so it
is not changed. Every feed is for another reader of the logs, so none could come from a cache. With
no log the readers are new. The clients run on the same machine, and take a little of its time.

The server starts twice: with nothing in `cache/feed`, as after a training, and then again.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
from newskg.live.refresher import PRELOAD_AFTER

K = 10
PATIENCE = 600
IDLE_PERCENT = 10
LISTS = 200
# In seconds: between two looks for a changed article.
LOOK_AT_FEED, LOOK_AT_GRAPH = 0.05, 0.25
ASK_EVERY = 0.3
ARTICLE = {
    "title": "Norvik names a new chief",
    "body": "Ada Quill, the chief executive of Norvik Inc., met staff in Oslo on Monday.",
    "category": "benchmark",
}
CORRECTION = {"title": "Norvik names Ada Quill as its chief"}
STEPS = ("published", "PUT", ARTICLE), ("edited", "PUT", CORRECTION), ("deleted", "DELETE", None)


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
        return checked(self.feed(user_id=reader, k=K))


def checked(feed: dict) -> dict:
    if len(feed["items"]) != K or not all(item["why"] for item in feed["items"]):
        raise RuntimeError(f"This feed lacks {K} articles with reasons: {feed}")
    return feed


@contextmanager
def server(workspace: Path, *options: str) -> Iterator[tuple[Callable[[], Client], psutil.Process]]:
    name = f"benchmark-{time.time_ns()}"
    key = newskg(workspace, "create-key", name, "--scope", "edit").output.strip()
    command = [sys.executable, "-m", "newskg", "--workspace", workspace, "serve", "--port", "0"]
    started, log = time.perf_counter(), workspace.parent / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            url = process.stdout.readline().decode().strip() or sys.exit("It did not start.")
            (client := Client(url, key)).feed(user_id="benchmark")
            seconds, model = time.perf_counter() - started, client.call("GET", "/healthz")["model"]
            print(f"from the command to a feed by {model}: {seconds:.1f} s (target: 4)")
            yield lambda: Client(url, key), psutil.Process(process.pid)
        finally:
            process.terminate()
            # Everything but the line that each request gets.
            sys.stderr.writelines(
                line for line in log.read_text().splitlines(True) if not line.endswith("ms\n")
            )


def python_processes(server: psutil.Process) -> list[psutil.Process]:
    """The server, its workers and its jobs, without the graph's engine."""
    found = []
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            found += [process] * ("java" not in process.name())
    return found


def cpu_seconds(server: psutil.Process) -> float:
    total = 0.0
    for process in python_processes(server):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def wait_until_idle(server: psutil.Process, at_least: float = 0) -> None:
    """A server answers before it has encoded every article, and is slower until it has."""
    started = time.perf_counter()
    time.sleep(at_least)
    while True:
        before = cpu_seconds(server)
        time.sleep(1)
        if 100 * (cpu_seconds(server) - before) < IDLE_PERCENT:
            break
        if time.perf_counter() - started > PATIENCE:
            sys.exit(f"With no requests, the server is still busy after {PATIENCE} s.")
    print(f"  idle after another {time.perf_counter() - started - 1:.0f} s")


def readers_of(workspace: Path, count: int) -> list[str]:
    readers: set[str] = set()
    for log in Workspace(workspace).storage.logs.all():
        readers.update(log.impressions["user_id"].drop_nulls(), log.clicks["user_id"])
    if not readers:
        return [f"new-{number}" for number in range(count)]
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
    print(f"one client, {len(feeds)} feeds of {K}: {percentiles(feeds)} (target: p95 15)")
    print(f"  the first feed: {1000 * feeds[0]:.1f} ms; a click: {percentiles(clicks)}")


def lists(client: Client, readers: list[str], articles: list[str]) -> None:
    for name in "related", "trending":
        seconds = []
        for reader, article in zip(readers, articles, strict=False):
            asked = {"user_id": reader} | ({"article_id": article} if name == "related" else {})
            started = time.perf_counter()
            client.call("GET", f"/api/v1/{name}?{urlencode(asked)}")
            seconds.append(time.perf_counter() - started)
        print(f"one client, {len(seconds)} {name} lists: {percentiles(seconds)}")


def many_clients(connect: Callable[[], Client], readers: list[str], clients: int) -> int:
    """They are coroutines on bare sockets, and the answers are checked after the timing."""
    client, seconds, answers, waiting = connect(), [], [], iter(readers)
    host, port = client.connection.host, client.connection.port
    headers = f"Host: {host}:{port}\r\nAuthorization: {client.headers['Authorization']}\r\n"

    async def ask() -> None:
        incoming, outgoing = await asyncio.open_connection(host, port)
        for reader in waiting:
            started, asked = time.perf_counter(), urlencode({"user_id": reader, "k": K})
            outgoing.write(f"GET /api/v1/feed?{asked} HTTP/1.1\r\n{headers}\r\n".encode())
            head = (await incoming.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].partition(b"\r")[0])
            answers.append((head.split(maxsplit=2)[1], await incoming.readexactly(length)))
            seconds.append(time.perf_counter() - started)
        outgoing.close()

    async def ask_all() -> None:
        await asyncio.gather(*(ask() for _ in range(clients)))

    started = time.perf_counter()
    asyncio.run(ask_all())
    elapsed, errors = time.perf_counter() - started, [b for code, b in answers if code != b"200"]
    feeds = [checked(json.loads(body)) for code, body in answers if code == b"200"]
    rate = len(feeds) / elapsed
    print(f"{clients} clients: {rate:.1f} feeds a second (target: 250), {len(errors)} errors")
    print(f"  {errors[0] if errors else percentiles(seconds)}")
    return len(errors)


def seconds_until(found: Callable[[], list[dict]], titles: list[str], pause: float) -> float:
    started = time.perf_counter()
    while [row["title"] for row in found()] != titles:
        if time.perf_counter() - started > PATIENCE:
            sys.exit(f"After {PATIENCE} s, the change has not arrived.")
        time.sleep(pause)
    return time.perf_counter() - started


def changes(connect: Callable[[], Client], server: psutil.Process) -> None:
    """Other feeds are timed all the while: until the server has taken in the new graph."""
    query = {"query": "MATCH (a:Article {id: 'benchmark'}) RETURN a.title AS title"}
    client, other_client, feeds, done = connect(), connect(), [], threading.Event()

    def keep_asking() -> None:
        while not done.wait(ASK_EVERY):
            started = time.perf_counter()
            other_client.feed(user_id=f"bystander-{len(feeds)}")
            feeds.append(time.perf_counter() - started)

    def in_feed() -> list[dict]:
        return client.feed(category=ARTICLE["category"])["items"]

    def in_graph() -> list[dict]:
        return client.call("POST", "/api/v1/cypher", query)["rows"]

    in_graph()
    threading.Thread(target=keep_asking, daemon=True).start()
    for name, method, body in STEPS:
        started, titles = time.perf_counter(), [body["title"]] if body else []
        client.call(method, "/api/v1/articles/benchmark", body)
        feed = time.perf_counter() - started + seconds_until(in_feed, titles, LOOK_AT_FEED)
        graph = time.perf_counter() - started + seconds_until(in_graph, titles, LOOK_AT_GRAPH)
        print(f"an article {name}: feed in {feed:.2f} s (target: 1), graph in {graph:.1f} s (3)")
        wait_until_idle(server, 1)
    done.set()
    print(f"{len(feeds)} feeds meanwhile: {percentiles(feeds)}, longest {1000 * max(feeds):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--feeds", type=int, default=1000, help="For each timing. It may be 0.")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--no-changes", action="store_true", help="Time no changed article.")
    options, errors = parser.parse_args(), 0
    sys.stdout.reconfigure(line_buffering=True)
    with copy_of(options.workspace) as workspace:
        readers = readers_of(workspace, 2 * options.feeds)
        articles = Workspace(workspace).storage.catalogue.ids()
        print(f"{len(articles):,} articles, {options.workers} workers, {os.cpu_count()} cores")
        # A server would otherwise build by itself, if an older release made the graph.
        newskg(workspace, "build")
        shutil.rmtree(workspace / "cache" / "feed", ignore_errors=True)
        workers = "--workers", str(options.workers)
        with server(workspace, *workers) as (_, process):
            wait_until_idle(process)
        with server(workspace, *workers) as (connect, process):
            wait_until_idle(process, PRELOAD_AFTER + 1)
            if connect().call("GET", "/healthz")["failing"]:
                sys.exit("The server is degraded, so its timings would mislead. See above.")
            if readers:
                one_client(connect(), readers[: options.feeds])
                lists(connect(), readers, Random(0).choices(articles, k=LISTS))
                before = cpu_seconds(process)
                errors = many_clients(connect, readers[options.feeds :], options.clients)
                cpu = 1000 * (cpu_seconds(process) - before) / options.feeds
                memory = sum(each.memory_full_info().pss for each in python_processes(process))
                print(f"  {cpu:.1f} ms of CPU a feed, {memory / 2**30:.2f} GiB")
            if not options.no_changes:
                changes(connect, process)
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
