"""What `kills.py` compares: each part of a workspace, as its readers see it."""

import hashlib
import json
import shutil
from pathlib import Path

from benchmarks.kills_processes import Command
from kg_build.record import RESOLVED_MENTIONS
from kg_build.tables import TABLE_NAMES, BuildOutput
from newsdata.files import DRAFTS, ID, current_version
from newskg import Workspace
from recommend.versions import CARD

WHOLE_GRAPH = (
    "MATCH (n) WHERE NOT n:Newskg RETURN labels(n) AS labels, properties(n) AS properties",
    "MATCH (a)-[r]->(b) RETURN a.id AS a, type(r) AS type, properties(r) AS properties, b.id AS b",
)

_stores: dict[str, list[str]] = {}


def contents(path: Path) -> dict[str, list[str]]:
    workspace = Workspace(path)
    models = workspace.storage.models / "fusion"
    newest = max(models.glob(f"{ID}/{CARD}"), key=lambda f: json.loads(f.read_text())["version"])
    logs = workspace.storage.logs.all()
    return graph_contents(path) | {
        "articles": _sorted(workspace.articles.table().drop("ingested_at", strict=False).rows()),
        "logs": _sorted((log.name, log.impressions.rows(), log.clicks.rows()) for log in logs),
        "live model": _files(current_version(models), "*.safetensors"),
        "newest model": _files(newest.parent, "*.safetensors"),
    }


def graph_contents(path: Path) -> dict[str, list[str]]:
    workspace = Workspace(path)
    tables = BuildOutput(workspace.storage)
    # The same files give the same answers, and most kills leave the store as it was.
    if (files := str(_files(path / "graph", "*"))) not in _stores:
        answers = [workspace.graph.query(query) for query in WHOLE_GRAPH]
        assert not any(answer.truncated for answer in answers)
        _stores[files] = _sorted(_plain(row) for answer in answers for row in answer)
    names = (*TABLE_NAMES, RESOLVED_MENTIONS)
    rows = ((name, row) for name in names for row in tables.table(name).iter_rows())
    return {"store": _stores[files], "tables": _sorted(rows)}


def differences(found: dict[str, list[str]], wanted: dict[str, list[str]], what: str) -> list[str]:
    faults = []
    for part in (part for part in wanted if found[part] != wanted[part]):
        extra, missing = {*found[part]} - {*wanted[part]}, {*wanted[part]} - {*found[part]}
        examples = [min(rows, default="")[:300] for rows in (extra, missing)]
        faults.append(f"{part} {what}: {len(extra)} extra, {len(missing)} missing, as {examples}")
    return faults


def differences_from_whole_build(path: Path) -> list[str]:
    whole = path.with_name("whole")
    shutil.copytree(path, whole, ignore=lambda folder, _: ["graph"] * (folder == str(path)))
    Command(whole, ["build"]).succeed()
    faults = differences(graph_contents(path), graph_contents(whole), "unlike a whole build")
    shutil.rmtree(whole)
    return faults


def leftovers(path: Path) -> list[str]:
    # Earlier versions of a model are kept on purpose.
    old = [v for v in path.rglob(ID) if v != current_version(v.parent) and not (v / CARD).exists()]
    left = [*old, *path.rglob(DRAFTS), *path.glob("models/.checkpoints/*/*")]
    return [f"{file.relative_to(path)} is left" for file in left]


def _plain(row: dict) -> str:
    labels = {"labels": sorted(row["labels"])} if "labels" in row else {}
    return json.dumps(dict(row) | labels, sort_keys=True, default=str)


def _sorted(rows) -> list[str]:
    return sorted(map(repr, rows))


def _files(folder: Path, pattern: str) -> list[str]:
    files = filter(Path.is_file, sorted(folder.rglob(pattern)))
    return [f"{f.relative_to(folder)} {hashlib.sha1(f.read_bytes()).hexdigest()}" for f in files]
