"""Kill ingest, build, train, remove and serve at random moments, and check that nothing is lost.

    python -m benchmarks.kills WORKSPACE [STEP ...] [--times 60] [--seed 0] [--full-disk FOLDER]

A small workspace is made from WORKSPACE's first articles and simulated clicks, and is built and
trained. Each trial runs a command in a copy and kills it with SIGKILL: in half of the trials at a
random time, and in the others after a random one of its writes. With `--full-disk`, the copy lies
in FOLDER, on a small file system of its own, which is filled but for a random remainder. Then:

- each part must be as it was before the command or as it is after it, and a feed must be served;
- the command, run again, must give what an undisturbed run gives, and leave nothing behind;
- no child process may live on.

`build` is incremental, and an undisturbed one must equal a whole build. `kills_serve.py` has the
trials of `serve`. The workspace of each trial that fails is kept in the folder `failed-kills`.
"""

import argparse
import json
import logging
import os
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.copies import copy_of
from benchmarks.kills_processes import Command, Moment
from benchmarks.kills_serve import serve_trials
from benchmarks.kills_states import contents, differences, differences_from_whole_build, leftovers
from kg_build.workers.jobs import ONE_THREAD
from newsdata.settings import write_setting
from newskg import Workspace

STEPS = ("ingest", "build", "train", "remove", "serve")
SMALL_MODEL = "width = 8\nentity_width = 8\nwords = 12\nepochs = 3\n"
ARTICLES, ADDED, CORRECTED, READERS, CLICKS = 40, 4, 2, 40, 300
REMOVED_READER = "simulated-reader-7-of"


@dataclass
class Plan:
    """A command, the workspace that it starts from, and what it does when undisturbed."""

    command: list[str]
    start: Path
    before: dict[str, list[str]]
    after: dict[str, list[str]]
    times_of_writes: list[float]

    def random_moment(self, draws: random.Random) -> Moment:
        gaps = [end - start for start, end in pairwise(self.times_of_writes)]
        [write] = draws.choices(range(len(gaps)), draws.choice([gaps, None]))
        return Moment(write, draws.uniform(0, gaps[write]))


def prepare(source: Path, base: Path) -> dict[str, list[str]]:
    """Make the small workspace. Returns the commands, each of which follows on the last."""
    folder, start = base.parent, datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
    with copy_of(source) as copy:
        stories = Workspace(copy).articles.table().sort("id").head(ARTICLES + ADDED)
    rows = [
        {"id": f"a{n}", "title": title, "body": body[:700], "category": f"section-{n % 4}"}
        | {"published_at": str(start + timedelta(minutes=n))}
        for n, (title, body) in enumerate(stories.select("title", "body").rows())
    ]
    corrected = [row | {"body": f"{row['body'][:500]} Ada Quill agreed."} for row in rows]
    # Each reader keeps to one section, so that there is something to learn.
    draws = random.Random(0)
    clicks = [
        {"user_id": f"simulated-reader-{n % READERS}-of", "time": start + timedelta(minutes=60 + n)}
        | {"article_id": f"a{draws.randrange(n % 4, ARTICLES, 4)}"}
        for n in range(CLICKS)
    ]
    files = {"old": rows[:ARTICLES], "early": clicks[: CLICKS // 3], "late": clicks[CLICKS // 3 :]}
    for name, table in (files | {"new": rows[ARTICLES:] + corrected[:CORRECTED]}).items():
        pl.DataFrame(table).write_csv(folder / f"{name}.csv")
    (folder / "small.toml").write_text(SMALL_MODEL)
    commands = {
        "ingest": ["ingest", str(folder / "new.csv"), str(folder / "late.csv")],
        "build": ["build"],
        "train": ["train", "fusion", "--config", str(folder / "small.toml")],
        "remove": ["remove", "--article", "a5", "--user", REMOVED_READER],
    }
    Command(base, ["ingest", str(folder / "old.csv"), str(folder / "early.csv")]).succeed()
    write_setting(base, "models.sentence_encoder", "none")
    Command(base, commands["build"]).succeed()
    Command(base, commands["train"]).succeed()
    return commands


def plan(step: str, command: list[str], start: Path) -> Plan:
    end = shutil.copytree(start, start.with_name(f"after-{step}"))
    times = Command(end, command).succeed().times_of_writes()
    made = Plan(command, start, contents(start), contents(end), times)
    assert made.before != made.after
    assert not (step == "build" and (faults := differences_from_whole_build(end))), faults
    return made


def fill(folder: Path, spare: int) -> None:
    with (folder / "filler").open("wb") as file:
        if (size := shutil.disk_usage(folder).free - spare) > 0:
            os.posix_fallocate(file.fileno(), 0, size)


def faults_after(trial: Path, plan: Plan) -> list[str]:
    is_removal = plan.command[0] == "remove"
    try:
        found = contents(trial)
        unfinished = {
            part: rows for part, rows in plan.before.items() if found[part] != plan.after[part]
        }
        # A removal of two things may stop between them.
        if is_removal and Workspace(trial).storage.catalogue.removals.pending():
            unfinished.pop("logs", None)
        faults = differences(found, unfinished, "half done")
        if not Workspace(trial).feed.recommend("simulated-reader-2-of"):
            faults.append("the feed is empty")
    except Exception as error:
        faults = [f"the last good state does not answer: {error!r}"]
    trial.with_name("filler").unlink(missing_ok=True)
    if (again := Command(trial, plan.command)).wait().status:
        return [*faults, f"it fails when run again: {again.said[-500:]}"]
    for file in filter(Path.is_file, trial.rglob("*")) if is_removal else ():
        if REMOVED_READER.encode() in file.read_bytes():
            faults.append(f"{file.relative_to(trial)} names the removed reader")
    return faults + leftovers(trial) + differences(contents(trial), plan.after, "wrong at the end")


def trials(
    plan: Plan, trial: Path, draws: random.Random, full_disk: bool
) -> Iterator[tuple[str, list[str]]]:
    """For each trial, what was done and its faults."""
    while True:
        shutil.rmtree(trial, ignore_errors=True)
        trial.with_name("filler").unlink(missing_ok=True)
        shutil.copytree(plan.start, trial)
        if full_disk:
            fill(trial.parent, spare := int(2 ** draws.uniform(10, 22)))
            if (command := Command(trial, plan.command)).wait().status:
                said = command.said
                unclear = "Traceback" in said or "Error: " not in said
                faults = [f"the message is not clear: {said[-1500:]}"] * unclear
                yield f"with {spare:,} bytes free", faults + faults_after(trial, plan)
            continue
        command = Command(trial, plan.command, moment := plan.random_moment(draws))
        # A command that ends before its moment is no trial.
        assert not command.wait().status, command.said
        if command.status is None:
            children = command.kill(with_children=draws.random() < 0.3)
            done = (
                f"{moment.seconds:.3f} s after write {moment.write} of {len(plan.times_of_writes)}"
            )
            yield done, faults_after(trial, plan) + children.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("steps", nargs="*", help=f"by default all: {', '.join(STEPS)}")
    parser.add_argument("--times", type=int, default=60, help="for each step")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--full-disk", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    steps = options.steps or STEPS[: -1 if options.full_disk else None]
    if not set(steps) <= set(STEPS) or (options.full_disk and "serve" in steps):
        parser.error(f"The steps are {', '.join(STEPS)}. --full-disk does not take the last.")
    if options.full_disk and shutil.disk_usage(options.full_disk).total > 2**30:
        parser.error("--full-disk fills its file system, so give it one of under 1 GiB.")
    logging.disable()
    # Idle threads only spin on so small a workspace.
    os.environ |= ONE_THREAD
    counts, failed = Counter(), Counter()

    with TemporaryDirectory() as folder, TemporaryDirectory(dir=options.full_disk) as place:
        Command.outputs = Path(folder)
        base = Path(folder, "base")
        commands, plans, start = prepare(options.workspace, base), {}, base
        last = max((STEPS.index(step) for step in steps if step in commands), default=-1)
        for step in STEPS[: last + 1]:
            plans[step] = plan(step, commands[step], start)
            start = start.with_name(f"after-{step}")
        runs = {}
        for step in steps:
            draws, trial = random.Random(f"{step} {options.seed}"), Path(place, step)
            if step == "serve":
                runs[step] = serve_trials(base, trial, draws, options.times)
            else:
                runs[step] = trials(plans[step], trial, draws, options.full_disk)
        # The commands take turns, so that a run that is stopped early has tried them all.
        order = [step for step in steps if step != "serve"] * options.times
        for step in order + ["serve"] * options.times * ("serve" in steps):
            done, faults = next(runs[step])
            counts[step] += 1
            print(f"{step} {counts[step]}, {done}: {'; '.join(faults) or 'ok'}", flush=True)
            if faults:
                failed[step] += 1
                kept = Path("failed-kills", f"{step}-{options.seed}-{counts[step]}")
                shutil.copytree(Path(place, step), kept, dirs_exist_ok=True)
        for run in runs.values():
            run.close()
    print(json.dumps({"trials": dict(counts), "with_a_fault": dict(failed)}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
