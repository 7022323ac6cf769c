"""Coverage-guided fuzzing of newskg's own parsers. It needs `pip install atheris`.

    python -m benchmarks.fuzz TARGET [--seconds 600] [--folder fuzzing]
    python -m benchmarks.fuzz TARGET --replay FILE

A finding is any exception but a user's error, a result that breaks a rule, or an input that takes
over five seconds of CPU. The first input of each kind is saved in the folder, and the run goes on.
The folder also keeps the corpus, so a later run starts where this one stopped.
"""

import argparse
import importlib
import json
import logging
import os
import random
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris

SLOW_SECONDS = 5
OURS = ["newsdata", "cypher", "kg_build"]
VALUE = re.compile(rb'"[^"\n]*"|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>|(?<=>)[^<>]+|[\w.:+-]+')
ODD_VALUES = [
    *(b"", b"null", b"true", b"0", b"-1", b"1e999", b"9" * 20, b"1.5", b"[]", b"[null]", b"[[1]]"),
    *(b"{}", b'{"a": 1}', b'[{"a": 1}]', b'""', b'" "', b'"\\ud83d"', b'"\\u0000"', b'["a"]'),
]


def mutate(data: bytes, longest: int, seed: int) -> bytes:
    """Changing bytes seldom leaves valid JSON or XML, so half the time one whole value changes."""
    chance = random.Random(seed)
    if chance.random() < 0.5 or not (values := list(VALUE.finditer(data))):
        return atheris.Mutate(data, longest)
    start, end = chance.choice(values).span()
    new = chance.choice(ODD_VALUES) if chance.random() < 0.7 else chance.choice(values)[0]
    return (data[:start] + new + data[end:])[:longest]


class Run:
    def __init__(self, name, check, folder, seconds):
        self.name, self.check, self.folder, self.seconds = name, check, folder, seconds
        self.executions, self.findings = 0, set()
        self.wall, self.cpu = time.monotonic(), time.process_time()

    def __call__(self, data: bytes) -> None:
        started = time.process_time()
        try:
            self.check(data)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [f for f in frames if {*OURS, "benchmarks"} & {*Path(f.filename).parts}][-1]
            self.found(f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}", data)
        if time.process_time() - started > SLOW_SECONDS:
            self.found("slow", data)
        self.executions += 1
        if time.monotonic() - self.wall > self.seconds:
            self.finish()

    def found(self, kind: str, data: bytes) -> None:
        if kind not in self.findings:
            self.findings.add(kind)
            (self.folder / f"{self.name}-{kind}").write_bytes(data)

    def finish(self) -> None:
        result = {"target": self.name, "executions": self.executions}
        result["wall_seconds"] = round(time.monotonic() - self.wall)
        result["cpu_seconds"] = round(time.process_time() - self.cpu)
        print(json.dumps(result | {"findings": sorted(self.findings)}), flush=True)
        # libFuzzer never returns.
        os._exit(bool(self.findings))


def main() -> None:
    with atheris.instrument_imports(include=OURS, enable_loader_override=False):
        targets = importlib.import_module("benchmarks.fuzz_targets")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets.TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of wall time")
    parser.add_argument("--folder", type=Path, default=Path("fuzzing"))
    parser.add_argument("--replay", type=Path, help="run one saved input, with its traceback")
    arguments = parser.parse_args()
    logging.disable()
    name, folder = arguments.target, arguments.folder.absolute()
    check, seeds = targets.TARGETS[name]
    if arguments.replay:
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch), arguments.replay.read_bytes())
        return
    corpus, scratch = folder / "corpus" / name, folder / "scratch" / name
    for path in (corpus, scratch):
        path.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
        # A seed that fails is a fault of the target. This also gets the lazy imports done.
        check(scratch, seed)
    words = folder / f"scratch/{name}.dict"
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in targets.WORDS)
    words.write_text("".join(f'"{word}"\n' for word in spelled))
    flags = ["-seed=1", "-max_len=8192", f"-dict={words}", f"-artifact_prefix={folder}/{name}-"]
    # libFuzzer's own idea of slow is by the wall clock, which a busy machine stretches.
    flags += ["-verbosity=0", "-report_slow_units=1200"]
    run = Run(name, lambda data: check(scratch, data), folder, arguments.seconds)
    atheris.Setup([sys.argv[0], str(corpus), *flags], run.__call__, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
