"""Time every feature through each interface that has it, on a small and a large workspace.

    python -m benchmarks.interfaces WORKSPACE [--sizes 250 20000] [--output FILE]

Both are made from the built WORKSPACE by `benchmarks.simulated_newsroom`. Questions are about the
two people that most articles mention, which is the worst case.

- shell: the whole command, start-up included, at the second of two runs.
- Python, API, page: the median of five calls after a first one, in a program or server that is
  already running. A page is fetched as a member of staff, without its pictures and scripts.
- What changes the workspace runs once, from the shell.
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests

from benchmarks import simulated_newsroom
from benchmarks.copies import copy_of
from benchmarks.simulated_articles import Originals
from newskg import Workspace

INTERFACES = "shell", "Python", "API", "page"
CALLS, NEW_ARTICLES, NEWSLETTER_READERS = 5, 20, 100
READER = "reader-1"
HUBS = """MATCH (:Article)-[:MENTIONS]->(e:Person) WITH e, count(*) AS articles
RETURN e.id AS id, e.name AS name ORDER BY articles DESC, id LIMIT 2"""
LEADERS = "MATCH (p:Person)-[:LEADS]->(o) RETURN p.name, o.name ORDER BY p.name LIMIT 10"

Timings = dict[str, dict[str, float]]
"""Seconds, by feature and interface."""


@dataclass(frozen=True)
class Feature:
    name: str
    shell: tuple[object, ...] | None = None
    python: Callable[[], object] | None = None
    api: str | tuple[str, object] | None = None
    """A path to get, or a path and a body to post."""
    page: str | None = None


def questions(ws: Workspace, scratch: Path) -> list[Feature]:
    """The features that leave the articles, the graph and the models as they are."""
    graph, feed = ws.graph, ws.feed
    (hub, name), (other, _) = (row.values() for row in graph.query(HUBS))
    word, article = name.split()[-1], ws.articles.page(limit=1).articles[0].id
    story, event = graph.stories()[0]["id"], graph.events()[0]["id"]
    readers = [f"reader-{number}" for number in range(NEWSLETTER_READERS)]
    (listed := scratch / "readers.txt").write_text("\n".join(readers))
    click = [{"type": "click", "user_id": READER, "article_id": article}]
    entity = f"/explore/entities/{hub}/"
    # fmt: off
    return [
        Feature("status", ("status",), ws.status, "/healthz", "/desk/"),
        Feature("an article", None, partial(ws.articles.get, article),
                f"/api/v1/articles/{article}", f"/articles/{article}/"),
        Feature("the latest articles", None, ws.articles.page, "/api/v1/articles", "/latest/"),
        Feature("search for articles", None, partial(ws.articles.page, search=word),
                f"/api/v1/articles?q={word}", f"/search/?q={word}"),
        Feature("search for entities", None, partial(graph.search, word),
                f"/api/v1/entities?q={word}", f"/explore/?q={word}"),
        Feature("the explorer's overview", page="/explore/"),
        Feature("Cypher", ("query", LEADERS), partial(graph.query, LEADERS),
                ("/api/v1/cypher", {"query": LEADERS})),
        Feature("an entity", ("entity", hub), partial(graph.entity, hub),
                f"/api/v1/entities/{hub}", entity),
        Feature("an entity's neighbours", None, partial(graph.neighbours, hub),
                None, f"{entity}neighbours/"),
        Feature("an entity's timeline", page=f"{entity}timeline/"),
        Feature("a path", ("path", hub, other), partial(graph.path, hub, other),
                f"/api/v1/paths?from={hub}&to={other}", f"/explore/connect/?from={hub}&to={other}"),
        Feature("all events", ("events",), graph.events, "/api/v1/news-events", "/explore/events/"),
        Feature("an entity's events", ("events", hub), partial(graph.events, hub),
                f"/api/v1/news-events?entity={hub}", f"{entity}events/"),
        Feature("an event", ("event", event), partial(graph.event, event),
                f"/api/v1/news-events/{event}", f"/explore/events/{event}/"),
        Feature("an entity's quotes", ("quotes", hub), partial(graph.quotes, hub),
                f"/api/v1/quotes?entity={hub}", f"{entity}quotes/"),
        Feature("an entity's offices", ("offices", hub), partial(graph.offices, hub),
                f"/api/v1/offices?entity={hub}", f"{entity}offices/"),
        Feature("all stories", ("stories",), graph.stories, "/api/v1/stories", "/explore/stories/"),
        Feature("a story", ("story", story), partial(graph.story, story),
                f"/api/v1/stories/{story}", f"/explore/stories/{story}/"),
        Feature("a feed", ("recommend", "--user", READER), partial(feed.recommend, READER),
                f"/api/v1/feed?user_id={READER}", "/"),
        Feature(f"{len(readers)} readers' feeds", ("recommend", "--users", listed),
                partial(feed.recommend_many, readers)),
        Feature("why an article is in a feed", None, partial(feed.explain, article, READER),
                None, f"/desk/preview/?article={article}"),
        Feature("related articles", api=f"/api/v1/related?article_id={article}"),
        Feature("trending articles", api="/api/v1/trending"),
        Feature("topics for a new reader", api="/api/v1/topics", page="/account/topics/"),
        Feature("a click", api=("/api/v1/events", click)),
        Feature("a reader's data", None, partial(ws.articles.reader_data, READER),
                f"/api/v1/readers/{READER}"),
        Feature("editors' rules", None, feed.rules.list, "/api/v1/rules", "/desk/rules/"),
        Feature("an experiment's report", ("experiment", "report"), feed.experiments.report,
                None, "/desk/experiments/timed/"),
        Feature("models' versions", ("list-models",), ws.models.versions, None, "/desk/models/"),
        Feature("metrics", api="/metrics"),
    ]
    # fmt: on


def jobs(ws: Workspace, scratch: Path, new_articles: Path) -> list[Feature]:
    """The features that write, in an order in which each has work to do."""
    hub, article = ws.graph.query(HUBS)[0]["id"], ws.articles.page(limit=1).articles[0].id
    fact = ws.graph.query("MATCH (f:Fact) RETURN f.id AS id ORDER BY id LIMIT 1")[0]["id"]
    commands = {
        "export the graph as RDF": ("export", "graph", "--output", scratch / "graph.ttl"),
        "export the graph as a page": ("export", "graph", "--output", scratch / "graph.html"),
        "export the facts": ("export", "facts", "--output", scratch / "facts.csv"),
        "suggest relations": ("suggest", hub),
        "back up": ("backup", scratch / "backup.zip"),
        "evaluate by replay": ("evaluate", "fusion"),
        "train fusion": ("train", "fusion"),
        "build with nothing new": ("build",),
        f"ingest {NEW_ARTICLES} articles": ("ingest", new_articles),
        "build them": ("build",),
        "reject a fact": ("reject", fact),
        "remove a reader": ("remove", "--user", READER),
        "remove an article": ("remove", "--article", article),
        "build with analytics": ("build", "--analytics"),
    }
    return [Feature(name, command) for name, command in commands.items()]


def command(workspace: Path, *arguments: object, **options: Any) -> subprocess.Popen:
    line = [sys.executable, "-m", "newskg", "--workspace", workspace, *arguments]
    return subprocess.Popen(list(map(str, line)), stdout=subprocess.PIPE, text=True, **options)


def run(workspace: Path, *arguments: object, **options: Any) -> str:
    process = command(workspace, *arguments, stderr=subprocess.PIPE, **options)
    output, messages = process.communicate()
    if process.returncode:
        sys.exit(f"newskg {arguments[0]} failed: {messages}")
    return output.strip()


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def warm(call: Callable[[], object], calls: int = CALLS) -> float:
    call()
    return statistics.median(seconds(call) for _ in range(calls))


@contextmanager
def served(workspace: Path) -> Iterator[tuple[str, requests.Session, requests.Session]]:
    """The server's URL, a session with an API key, and one of a member of staff."""
    api, staff, password = requests.Session(), requests.Session(), secrets.token_urlsafe()
    key = run(workspace, "create-key", "timed", "--scope", "edit")
    api.headers["Authorization"] = f"Bearer {key}"
    run(workspace, "create-admin", "editor", env=os.environ | {"NEWSKG_ADMIN_PASSWORD": password})
    with command(workspace, "serve", "--port", 0, stderr=subprocess.DEVNULL) as server:
        try:
            url = server.stdout.readline().strip().rstrip("/") or sys.exit("It did not start.")
            token = staff.get(f"{url}/login/").cookies["csrftoken"]
            form = {"username": "editor", "password": password, "csrfmiddlewaretoken": token}
            staff.post(f"{url}/login/", form).raise_for_status()
            yield url, api, staff
        finally:
            server.terminate()


def fetch(session: requests.Session, url: str, request: str | tuple[str, object]) -> None:
    path, body = (request, None) if isinstance(request, str) else request
    method = "POST" if body else "GET"
    response = session.request(method, url + path, json=body, allow_redirects=False)
    if response.status_code != 200:
        sys.exit(f"{path} answered {response.status_code}: {response.text[:300]}")


def measure(workspace: Path, new_articles: Path, interfaces: list[str]) -> Timings:
    timings: Timings = {}

    def record(feature: Feature, interface: str, taken: float) -> None:
        timings[feature.name][interface] = taken
        print(f"{workspace.name}: {feature.name}, {interface}: {shown(taken)}", file=sys.stderr)

    with copy_of(workspace) as copy:
        ws, scratch = Workspace(copy), copy.parent
        ws.feed.experiments.start("timed", "fusion", "most-read")
        with ws.graph.keep_open():
            asked, writing = questions(ws, scratch), jobs(ws, scratch, new_articles)
            # The table's rows keep this order.
            timings.update({feature.name: {} for feature in asked + writing})
            for feature in asked:
                if feature.python and "Python" in interfaces:
                    record(feature, "Python", warm(feature.python))
        if {"API", "page"} & set(interfaces):
            with served(copy) as (url, api, staff):
                for feature in asked:
                    ways = ("API", api, feature.api), ("page", staff, feature.page)
                    for interface, session, request in ways:
                        if request and interface in interfaces:
                            record(feature, interface, warm(partial(fetch, session, url, request)))
        if "shell" in interfaces:
            for feature in asked:
                if feature.shell:
                    record(feature, "shell", warm(partial(run, copy, *feature.shell), calls=1))
            for feature in writing:
                record(feature, "shell", seconds(partial(run, copy, *feature.shell)))
    return timings


def shown(taken: float) -> str:
    return f"{taken:.1f} s" if taken >= 0.9995 else f"{1000 * taken:.{int(taken < 0.01)}f} ms"


def table(sizes: list[int], timings: list[Timings]) -> str:
    lines = [
        "# Every feature through every interface\n",
        f"Each cell has the time at {' / '.join(f'{size:,}' for size in sizes)} articles, "
        f"on {os.cpu_count()} cores, with the embedded store and SQLite.",
        "`python -m benchmarks.interfaces` writes this file, and its `--help` has the method.",
        "The archive is made of copies of real articles. Its dates and readers are simulated.\n",
        f"| feature | {' | '.join(INTERFACES)} |",
        "|---" * (1 + len(INTERFACES)) + "|",
    ]
    for name in timings[0]:
        rows = [each[name] for each in timings]
        cells = [" / ".join(shown(row[way]) for row in rows if way in row) for way in INTERFACES]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[250, 20_000], help="in articles")
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--scratch", type=Path, help="keep the workspaces here, and use them again")
    parser.add_argument("--output", type=Path, help="write the table here too")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        scratch, timings = options.scratch or Path(temporary), []
        # No workspace has as many copies as this number, so these are new to all.
        new = Originals(options.workspace).copy(max(options.sizes)).head(NEW_ARTICLES)
        new.drop("published_at").write_parquet(new_articles := Path(temporary, "new.parquet"))
        for size in options.sizes:
            if not (workspace := scratch / f"{size}-articles").exists():
                simulated_newsroom.make(options.workspace, workspace, size)
            timings.append(measure(workspace, new_articles, options.only))
    print(text := table(options.sizes, timings))
    if options.output:
        options.output.write_text(text)


if __name__ == "__main__":
    main()
