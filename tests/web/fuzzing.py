"""schemathesis against a server of its own. The tests run a little of it; for a long run:

python -m tests.web.fuzzing EXAMPLES_FOR_EACH_CALL SEED [PATTERN_OF_PATHS]

That runs during an experiment: first with a public key and a reader's token, then with an edit key.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import requests

from newsdata.settings import write_setting
from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, page
from tests.web.newsroom import build_newsroom
from tests.web.process import PATIENCE, newskg, serve

CHECKS = (
    *("not_a_server_error", "ignored_auth", "unsupported_method", "use_after_free"),
    *("status_code_conformance", "content_type_conformance", "response_schema_conformance"),
)
PHASES = "examples,coverage,fuzzing,stateful"
# `DELETE /reader` would erase the run's own reader, so it comes in a run of its own.
PUBLIC_PATHS = r"v1/(feed|related|trending|events|feedback)\b"


def fuzz(server, folder, examples, seed, phases, paths=".", headers=None, known=None):
    """`known` has real values by the name of their field, for `fuzzing_hooks.py` to mix in."""
    headers = headers or {"Authorization": f"Bearer {server.key}"}
    hooks = {"SCHEMATHESIS_HOOKS": "tests.web.fuzzing_hooks", "KNOWN_VALUES": json.dumps(known)}
    return subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/v1/openapi.json"),
            *(f"--header={name}: {value}" for name, value in headers.items()),
            *("--checks", ",".join(CHECKS), "--include-path-regex", paths),
            *("--max-examples", str(examples), "--seed", str(seed), "--phases", phases),
            *("--request-timeout", "120", "--suppress-health-check", "all", "--no-shrink"),
        ],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | (hooks if known else {}),
    )


def known_values(server, origin):
    def column(path, name="id"):
        return [item[name] for item in server.api("GET", path).json()["items"]]

    articles = [*column("/articles?limit=50"), "scheduled"]
    entities = [*column("/entities?q=Norvik"), *column("/entities?q=Quill"), "Oslo"]
    urls = [*filter(None, column("/articles?limit=5", "url")), f"{origin}/news/port-1", origin]
    stories = column("/stories") or ["none"]
    return {
        **dict.fromkeys(("article_id", "article", "exclude"), articles),
        **dict.fromkeys(("entity_id", "entity", "other", "about", "topics"), entities),
        **dict.fromkeys(("url", "page_url"), urls),
        **dict.fromkeys(("since", "until"), ("2024", "2199-03", "0001", "9999-12-31T23:59-10:00")),
        "id": [*articles, *entities, *stories, *column("/news-events")],
        "story": stories,
        "category": ["business", "Sport,science"],
        "kind": ["acquisition", "results"],
        "status": ["happened", "planned"],
    }


def main(folder, examples, seed, paths="."):
    workspace = build_newsroom(folder).path
    write_setting(workspace, "serving.public_requests_per_minute", 1_000_000)
    assert not newskg(workspace, "experiment", "start", "ab", "default", "most-read").returncode
    key = newskg(workspace, "create-key", "secret", "--scope", "edit").stdout.strip()
    # The server fetches pages only from a public key's origins, and this site is the only one.
    with site() as pages, serve(workspace, key, "--no-build", "--intranet") as server:
        pages.pages["/news/port-1"], origin = page(STORIES), pages.url("")
        made = newskg(workspace, "create-key", "page", "--scope", "public", "--origin", origin)
        public = {"Authorization": f"Bearer {made.stdout.strip()}", "Origin": origin}
        # So that there are versions to restore.
        for article in server.api("GET", "/articles").json()["items"]:
            server.api("PUT", f"/articles/{article['id']}", json={"tags": ["corrected"]})
        api, known = f"{server.url}/api/v1", known_values(server, origin)
        token = requests.post(f"{api}/reader", headers=public, timeout=PATIENCE).json()["token"]
        public["Newskg-Reader"] = token
        feed = requests.get(f"{api}/feed", headers=public, timeout=PATIENCE).json()
        shown = [item["article_id"] for item in feed["items"]]
        of_page = {"impression_id": [feed["impression_id"]], "user_id": [None], "time": [None]}
        of_page |= dict.fromkeys(("article_id", "article_ids"), shown)
        runs = [
            (f"(?=.*{PUBLIC_PATHS}).*(?:{paths})", public, known | of_page),
            ("/reader$", public, None),
            (paths, None, known),
        ]
        failed = [fuzz(server, folder, examples, seed, PHASES, *run).returncode for run in runs]
        # /metrics is not in the OpenAPI document. It now holds a series for all that was tried.
        for accept in ("*/*", "application/openmetrics-text; version=1.0.0", ";version=,=;", "é"):
            headers = {"Authorization": f"Bearer {key}", "Accept": accept}
            metrics = requests.get(f"{server.url}/metrics", headers=headers, timeout=PATIENCE)
            failed.append(not metrics.ok)
    print(*re.findall(r'(?m)^newskg_requests_total.*status="[25].*', metrics.text), sep="\n")
    print(log[log.find("Traceback") :] if "Traceback" in (log := server.log.read_text()) else "")
    return any(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch), *sys.argv[1:]))
