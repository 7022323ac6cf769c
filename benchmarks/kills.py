"""Break ingest, build, train and remove at random moments, and check that nothing is lost.

    python -m benchmarks.kills WORKSPACE [--times 50] [--seed 0] [--full-disk FOLDER]

WORKSPACE is a small built one with a log, such as `newskg demo` makes. It is only read. Each trial
runs a command in a copy and kills it with SIGKILL. With `--full-disk`, the copy lies in FOLDER, on
a small file system of its own, which is filled but for a random remainder. Then:

- each part must be as it was before the command or as it is after it, and a feed must be served;
- the command, run again, must give what an undisturbed run gives, and leave nothing behind.

Commands are forked with their libraries loaded, so that kills land in work and not in imports.
"""

import argparse
import hashlib
import json
import logging
import multiprocessing
import os
import random
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.copies import copy_of
from newsdata.files import DRAFTS, ID, current_version
from newskg import Workspace
from newskg.stores import built_store

LIBRARIES = ["newskg.cli", "kg_build.build", "kg_build.parsing", "recommend.training"]
LIBRARIES += ["recommend.models.fusion", "gensim.models", "torch._dynamo"]
SMALL_MODEL = "width = 16\nentity_width = 8\nepochs = 3\n"
PROCESSES = multiprocessing.get_context("forkserver")


def command_line(arguments: list[str], said: Path) -> None:
    from newskg.cli import main
    from recommend import checkpoints

    # Often enough that a training of seconds has something to go on from.
    checkpoints.SECONDS_APART = 0.2
    with said.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    main(arguments)


def run(workspace: Path, command: list[str], said: Path, kill_after: float | None = None) -> int:
    arguments = ["--workspace", str(workspace), *command]
    process = PROCESSES.Process(target=command_line, args=(arguments, said))
    process.start()
    process.join(kill_after)
    process.kill()
    process.join()
    return process.exitcode


def contents(path: Path) -> dict[str, str]:
    """A digest of each part, as its readers see it."""
    workspace = Workspace(path)
    with built_store(workspace.storage) as store:
        graph = [store.entities(), store.edges(), store.mentions()]
    model = current_version(workspace.storage.models / "fusion")
    parts = {
        "articles": workspace.articles.table().rows(),
        "logs": [(g.impressions.rows(), g.clicks.rows()) for g in workspace.storage.logs.all()],
        "store": [table.rows() for table in graph],
        "tables": [workspace.graph.mentions().rows(), workspace.graph.facts().rows()],
        "model": [file.read_bytes() for file in sorted(model.glob("*.safetensors"))],
    }
    return {name: hashlib.sha256(repr(part).encode()).hexdigest() for name, part in parts.items()}


def leftovers(path: Path) -> list[Path]:
    old = [v for v in path.rglob(ID) if v != current_version(v.parent)]
    return [*old, *path.rglob(DRAFTS), *path.glob("models/.checkpoints/*/*")]


def commands(source: Workspace, folder: Path, reader: str) -> dict[str, list[str]]:
    """In the order in which each follows on the last. The new articles and clicks are made up."""
    draws, old = random.Random(0), source.articles.table().head(60)
    changed = old.with_columns(
        pl.col("title") + " again",
        id=pl.when(pl.int_range(pl.len()) < 15).then("id").otherwise(pl.col("id") + "-new"),
    )
    changed.write_ndjson(folder / "new.jsonl")
    start = source.storage.logs.imported.first_logged()["time"].max().timestamp()
    # Each reader keeps to one category, so that there is something to learn.
    tastes = changed.group_by("category", maintain_order=True).agg("id")["id"].to_list()
    clicks = [
        {"user_id": f"made-up-{n % 200}", "article_id": draws.choice(tastes[n % 200 % len(tastes)])}
        | {"time": int(start) + 60 * n}
        for n in range(1_500)
    ]
    pl.DataFrame(clicks).write_csv(folder / "clicks.csv")
    (folder / "small.toml").write_text(SMALL_MODEL)
    return {
        "ingest": ["ingest", str(folder / "new.jsonl"), str(folder / "clicks.csv")],
        "build": ["build"],
        "train": ["train", "fusion", "--config", str(folder / "small.toml")],
        "remove": ["remove", "--article", changed["id"][20], "--user", reader],
    }


def fill(folder: Path, spare: int) -> None:
    with (folder / "filler").open("wb") as file:
        if (size := shutil.disk_usage(folder).free - spare) > 0:
            os.posix_fallocate(file.fileno(), 0, size)


def faults_after(trial: Path, command: list[str], states: list[dict], said: Path) -> list[str]:
    before, after = states
    try:
        found = contents(trial)
        faults = [f"{p} is half done" for p in found if found[p] not in (before[p], after[p])]
        # A removal of two things may stop between them.
        if command[0] == "remove" and Workspace(trial).storage.catalogue.removals.pending():
            faults = [fault for fault in faults if not fault.startswith("logs")]
        if not Workspace(trial).feed.recommend("made-up-2"):
            faults.append("the feed is empty")
    except Exception as error:
        faults = [f"the last good state does not answer: {error!r}"]
    trial.with_name("filler").unlink(missing_ok=True)
    # A reader who is wholly gone is reported as unknown.
    if run(trial, command, said) and "has no reader" not in said.read_text():
        return [*faults, f"it fails when run again: {said.read_text()[-500:]}"]
    faults += [f"{p} differs at the end" for p, got in contents(trial).items() if got != after[p]]
    return faults + [f"{path} is left" for path in leftovers(trial)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--times", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--full-disk", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.full_disk and shutil.disk_usage(options.full_disk).total > 2**30:
        parser.error("--full-disk fills its file system, so give it one of under 1 GiB.")
    logging.disable()
    PROCESSES.set_forkserver_preload(LIBRARIES)
    draws, counts, failed = random.Random(options.seed), Counter(), 0

    with copy_of(options.workspace) as last, TemporaryDirectory(dir=options.full_disk) as place:
        folder, said, trial = last.parent, last.with_name("said"), Path(place, "trial")
        steps, plans, seconds = commands(Workspace(last), folder, "made-up-1"), [], {}
        for command in (steps["build"], [*steps["train"], "--seed", "1"]):
            assert not run(last, command, said), said.read_text()
        for step, command in steps.items():
            after, started = shutil.copytree(last, folder / step), time.monotonic()
            assert not run(after, command, said), said.read_text()
            seconds[step] = time.monotonic() - started
            plans.append((step, last, [contents(last), contents(after)]))
            last = after

        while counts.total() < options.times:
            step, start, states = plans[counts.total() % len(plans)]
            shutil.rmtree(trial, ignore_errors=True)
            trial.with_name("filler").unlink(missing_ok=True)
            shutil.copytree(start, trial)
            started = time.monotonic()
            if options.full_disk:
                fill(Path(place), spare := int(2 ** draws.uniform(10, 22)))
                status, moment = run(trial, steps[step], said), f"with {spare:,} bytes free"
            else:
                delay = draws.uniform(0, seconds[step])
                status, moment = run(trial, steps[step], said, delay), f"after {delay:.2f} s"
            if not status:
                # It got through, which is no trial, and shows how long it takes now.
                seconds[step] = time.monotonic() - started
                continue
            message = said.read_text().strip()
            faults = faults_after(trial, steps[step], states, said)
            if options.full_disk and ("Traceback" in message or "Error: " not in message):
                faults.append(f"the message is not clear: {message[-1500:]}")
            counts[step] += 1
            failed += bool(faults)
            last_line = message.rpartition("\n")[2]
            print(f"{step} {moment} ({last_line}): {'; '.join(faults) or 'ok'}", flush=True)
    print(json.dumps({"trials": dict(counts), "with_a_fault": failed}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
