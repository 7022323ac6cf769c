"""The explorer and the API under 16 clients, while the server builds and a model trains.

    python -m benchmarks.under_load WORKSPACE

The workspace needs a built graph and a log, as that of `newskg demo` has. A copy of it is served.
First a tiny `newskg train fusion` is timed alone. Then the clients ask for pages and calls without
a pause, about entities drawn from the most covered, while 20 articles are published and the same
training runs again. They stop when both are done. The exit status is 1 after any error or stall.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import psutil

from benchmarks.bench import newskg
from benchmarks.copies import copy_of
from benchmarks.serving import Client, percentiles, server
from newsdata.settings import write_setting

# In seconds. A build or a training that takes longer under load has stalled.
STALL = 120
ARTICLES = 20
TINY = "epochs = 1\nclick_epochs = 1\nclicks = 500\ntrees = 20\n"
ENTITIES = (
    "MATCH (e:Entity)<-[:MENTIONS]-(a:Article) WITH e, count(a) AS articles "
    "RETURN e.id AS id ORDER BY articles DESC, id LIMIT 200"
)
PUBLISHED = "MATCH (a:Article) WHERE a.id STARTS WITH 'under-load-' RETURN count(a) AS articles"
REQUESTS = {
    "explorer pages": (
        *("/explore/", "/explore/entities/{a}/", "/explore/entities/{a}/events/"),
        *("/explore/connect/?from={a}&to={b}", "/explore/events/", "/explore/stories/"),
    ),
    "entity calls": ("/api/v1/entities/{a}",),
    "other graph calls": (
        *("/api/v1/paths?from={a}&to={b}", "/api/v1/news-events?entity={a}"),
        *("/api/v1/quotes?entity={a}", "/api/v1/entities?q=min"),
    ),
    "feeds and the site": ("/api/v1/feed?user_id=under-load-{a}", "/"),
}


class Load:
    """The clients' requests, and what came of them."""

    def __init__(self, entities: list[str]) -> None:
        self._entities, self.stop = entities, threading.Event()
        self._answers: dict[str, list[tuple[int, float]]] = defaultdict(list)

    def ask(self, client: Client, seed: int) -> None:
        draws = Random(seed)
        while not self.stop.is_set():
            kind, (a, b) = draws.choice(list(REQUESTS)), draws.sample(self._entities, 2)
            path, started = draws.choice(REQUESTS[kind]).format(a=a, b=b), time.perf_counter()
            client.connection.request("GET", path, headers=client.headers)
            (response := client.connection.getresponse()).read()
            self._answers[kind].append((response.status, time.perf_counter() - started))

    def report(self) -> int:
        """Print a line for each kind of request, and return the number of errors."""
        errors = 0
        for kind in REQUESTS:
            answers = self._answers[kind]
            failed = Counter(status for status, _ in answers if status != 200)
            seconds = [seconds for status, seconds in answers if status == 200]
            errors += failed.total()
            statuses = f" {dict(failed)}" if failed else ""
            print(f"{kind}: {len(answers)} requests, {failed.total()} errors{statuses}")
            print(f"  {percentiles(seconds)}, longest {max(seconds):.1f} s")
        return errors


def train(workspace: Path, name: str) -> bool:
    """As from another shell, with the libraries' own numbers of threads. False if it stalls."""
    (config := workspace.parent / "tiny.toml").write_text(TINY, encoding="utf-8")
    command = [sys.executable, "-m", "newskg", "--workspace", workspace, "train", "fusion"]
    command += ["--name", name, "--config", config]
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    try:
        subprocess.run(
            command,
            env=environment,
            capture_output=True,
            timeout=STALL,
            check=True,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        return False
    return True


def publish(client: Client, count: int) -> bool:
    """Publish articles, and wait until the graph has them. False if the build stalls."""
    for number in range(count):
        body = f"Ada Quill, the chief executive of Norvik Inc., met {number + 2} buyers in Oslo."
        client.call("PUT", f"/api/v1/articles/under-load-{number}", {"title": body, "body": body})
    deadline = time.perf_counter() + STALL
    while rows(client, PUBLISHED)[0]["articles"] < count:
        if time.perf_counter() > deadline:
            return False
        time.sleep(0.5)
    return True


def rows(client: Client, query: str) -> list[dict]:
    return client.call("POST", "/api/v1/cypher", {"query": query})["rows"]


def timed(name: str, work: Callable[[], bool]) -> bool:
    started, done = time.perf_counter(), work()
    print(f"{name}: {'' if done else 'not done after '}{time.perf_counter() - started:.1f} s")
    return done


def children_cpu() -> float:
    """The CPU time of this process's children that have ended."""
    return sum(psutil.Process().cpu_times()[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--workers", type=int, help="By default, the server's own default.")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    workers = ["--workers", str(options.workers)] if options.workers else []
    with copy_of(options.workspace) as workspace:
        write_setting(workspace, "serving.retrain_hours", 0)
        # The graph may be of an older version, which the server would first build again.
        newskg(workspace, "build")
        cpu = children_cpu()
        timed("the training alone", lambda: train(workspace, "alone"))
        print(f"  {children_cpu() - cpu:.1f} s of CPU")
        with (
            server(workspace, *workers) as (connect, _),
            ThreadPoolExecutor(options.clients + 2) as pool,
        ):
            # This one loads spaCy and the model, as a server does soon after its start.
            timed("one article's build, with no load", lambda: publish(connect(), 1))
            load, cpu = Load([row["id"] for row in rows(connect(), ENTITIES)]), children_cpu()
            clients = [pool.submit(load.ask, connect(), seed) for seed in range(options.clients)]
            try:
                jobs = [
                    pool.submit(
                        timed, "the build under load", lambda: publish(connect(), ARTICLES)
                    ),
                    pool.submit(
                        timed, "the training under load", lambda: train(workspace, "loaded")
                    ),
                ]
                done = [job.result() for job in jobs]
            finally:
                load.stop.set()
            print(f"  the training took {children_cpu() - cpu:.1f} s of CPU")
            for client in clients:
                client.result()
            errors = load.report()
    sys.exit(bool(errors) or not all(done))


if __name__ == "__main__":
    main()
