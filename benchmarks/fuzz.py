"""Coverage-guided fuzzing of newskg's own parsers. It needs `pip install atheris`.

    python -m benchmarks.fuzz [TARGET ...] [--seconds 600] [--jobs 2] [--folder fuzzing]
    python -m benchmarks.fuzz --totals
    python -m benchmarks.fuzz TARGET --replay FILE

The targets take turns, the least fuzzed first, until each has had `--seconds` of CPU time. The
folder keeps the corpus and a record of each turn, so a later run goes on where this one stopped.

A finding is any exception but a user's error, a result that breaks a rule, or an input that takes
over five seconds of CPU. The first input of each kind is saved in the folder, and the run goes on.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.fuzz_targets import TARGETS


def turns(folder: Path) -> list[dict]:
    record = folder / "turns.jsonl"
    return [json.loads(line) for line in record.read_text().splitlines()] if record.exists() else []


def total(folder: Path, measure: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for turn in turns(folder):
        totals[turn["target"]] += turn[measure]
    return totals


def take_turn(folder: Path, name: str, seconds: float) -> bool:
    """libFuzzer never returns, so each turn is a process. False if that process crashed."""
    command = [sys.executable, "-m", "benchmarks.fuzz_turn", name, str(seconds), str(folder)]
    # Idle threads spin, which would count as time spent on fuzzing.
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with (folder / f"{name}.log").open("w") as log:
        status = subprocess.run(command, env=environment, stdout=log, stderr=log).returncode
    if status:
        print(f"{name} crashed, and gets no more turns. See {log.name}.", flush=True)
    return not status


def fuzz(folder: Path, names: list[str], seconds: float, turn: float, jobs: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    waiting, running = list(names), {}
    with ThreadPoolExecutor(jobs) as pool:
        while True:
            spent = total(folder, "cpu_seconds")
            due = [name for name in names if name in waiting and spent[name] < seconds]
            for name in sorted(due, key=spent.__getitem__)[: jobs - len(running)]:
                waiting.remove(name)
                length = min(turn, seconds - spent[name])
                running[pool.submit(take_turn, folder, name, length)] = name
            if not running:
                return
            for ended in wait(running, return_when=FIRST_COMPLETED).done:
                waiting += [running.pop(ended)] * ended.result()


def print_totals(folder: Path, names: list[str]) -> None:
    seconds, executions = total(folder, "cpu_seconds"), total(folder, "executions")
    findings = defaultdict(list)
    for turn in turns(folder):
        findings[turn["target"]] += [f"{kind} at {turn['commit']}" for kind in turn["findings"]]
    print("| target | CPU seconds | inputs | findings |\n|---|---|---|---|")
    for name in names:
        kinds = ", ".join(dict.fromkeys(findings[name]))
        print(f"| {name} | {seconds[name]:,.0f} | {executions[name]:,} | {kinds} |")
    sums = [sum(measure[name] for name in names) for measure in (seconds, executions)]
    print(f"| all {len(names)} | {sums[0]:,.0f} | {sums[1]:,} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU, for each target")
    parser.add_argument("--turn", type=float, default=120, help="seconds of CPU at a time")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--folder", type=Path, default=Path("fuzzing"))
    parser.add_argument("--totals", action="store_true", help="only print what has been run")
    parser.add_argument("--replay", type=Path, help="run one saved input, with its traceback")
    options = parser.parse_args()
    names, folder = options.targets or list(TARGETS), options.folder.absolute()
    if unknown := set(names) - set(TARGETS):
        parser.error(f"There is no target {min(unknown)}. Targets: {', '.join(TARGETS)}.")
    if options.replay:
        logging.disable()
        with tempfile.TemporaryDirectory() as scratch:
            TARGETS[names[0]][0](Path(scratch), options.replay.read_bytes())
        return
    earlier = len(turns(folder))
    if not options.totals:
        fuzz(folder, names, options.seconds, options.turn, options.jobs)
    print_totals(folder, names)
    is_short = min(total(folder, "cpu_seconds")[name] for name in names) < options.seconds
    sys.exit(is_short or any(turn["findings"] for turn in turns(folder)[earlier:]))


if __name__ == "__main__":
    main()
