"""One turn of one target under atheris. `fuzz.py` runs this with TARGET CPU_SECONDS FOLDER."""

import ast
import importlib
import json
import logging
import os
import random
import re
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path

import atheris

SLOW_SECONDS = 5
OURS = ["newsdata", "cypher", "kg_build", "newskg", "recommend"]
ROOT = Path(__file__).parents[1]
VALUE = re.compile(rb'"[^"\n]*"|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>|(?<=>)[^<>]+|[\w.:+-]+')
ODD_VALUES = [
    *(b"", b"null", b"true", b"0", b"-1", b"1e999", b"9" * 20, b"1.5", b"[]", b"[null]", b"[[1]]"),
    *(b"{}", b'{"a": 1}', b'[{"a": 1}]', b'""', b'" "', b'"\\ud83d"', b'"\\u0000"', b'["a"]'),
]
MOST_WORDS = 3_000


def mutate(data: bytes, longest: int, seed: int) -> bytes:
    """Changing bytes seldom leaves valid JSON or XML, so half the time one whole value changes.

    Now and then a few bytes are repeated, for deep nesting, long numbers and slow patterns.
    """
    chance = random.Random(seed)
    if chance.random() < 0.02:
        start = chance.randint(0, len(data))
        piece = data[start : start + chance.randint(1, 6)]
        return (data[:start] + piece * chance.choice([40, 400, 5_000]) + data[start:])[:longest]
    if chance.random() < 0.5 or not (values := list(VALUE.finditer(data))):
        return atheris.Mutate(data, longest)
    start, end = chance.choice(values).span()
    new = chance.choice(ODD_VALUES) if chance.random() < 0.7 else chance.choice(values)[0]
    return (data[:start] + new + data[end:])[:longest]


def is_ours(file: str) -> bool:
    return file.startswith(tuple(f"{ROOT / package}{os.sep}" for package in OURS))


def words_of_parser(check, seeds: list[bytes]) -> set[str]:
    """The words in the strings of the files that the seeds run.

    The fuzzer cannot see what a regular expression, a set or polars compares its input with.
    """
    files, words = set(), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    for seed in seeds:
        check(seed)
    sys.setprofile(None)
    for file in filter(is_ours, files):
        # Tables and patterns are assigned at the top of a file. Messages and docstrings are not.
        tables = (n for n in ast.parse(Path(file).read_text()).body if isinstance(n, ast.Assign))
        for node in (node for table in tables for node in ast.walk(table)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.update(re.findall(r"(?<!\\)\w[\w.-]{1,15}|[^\x00-\x7f]", node.value))
    return set(random.sample(sorted(words), min(len(words), MOST_WORDS)))


class Turn:
    def __init__(self, name, check, folder, seconds):
        self.name, self.check, self.folder, self.seconds = name, check, folder, seconds
        self.executions, self.findings = 0, set()
        head = ["git", "rev-parse", "--short", "HEAD"]
        self.commit = subprocess.run(head, cwd=ROOT, capture_output=True, text=True).stdout.strip()
        self.started = time.process_time()
        signal.signal(signal.SIGPROF, self.too_slow)

    def __call__(self, data: bytes) -> None:
        try:
            signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
            try:
                self.check(data)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            checks = [f for f in frames if f.filename.endswith(("_targets.py", "_texts.py"))]
            last = ([f for f in frames if is_ours(f.filename)] or checks or frames)[-1]
            self.found(f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}", data)
        self.executions += 1
        if (spent := time.process_time() - self.started) > self.seconds:
            self.finish(spent)

    def too_slow(self, *_) -> None:
        # The parser's own `except Exception` must not catch it.
        raise KeyboardInterrupt

    def found(self, kind: str, data: bytes) -> None:
        if (kind := kind.replace("KeyboardInterrupt", "slow")) not in self.findings:
            self.findings.add(kind)
            (self.folder / "findings" / f"{self.name}-{kind}").write_bytes(data)

    def finish(self, spent: float) -> None:
        result = {"target": self.name, "commit": self.commit, "cpu_seconds": spent}
        result |= {"executions": self.executions, "findings": sorted(self.findings)}
        with (self.folder / "turns.jsonl").open("a") as record:
            record.write(json.dumps(result) + "\n")
        os._exit(0)


def main(name: str, seconds: float, folder: Path) -> None:
    logging.disable()
    corpus, scratch = folder / "corpus" / name, folder / "scratch" / name
    for path in (corpus, scratch, folder / "findings"):
        path.mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=OURS, enable_loader_override=False):
        # The fuzzer sees the coverage of this process alone.
        worker = importlib.import_module("newsdata.readers.worker")
        worker.in_worker = lambda parse, *arguments: parse(*arguments)
        targets = importlib.import_module("benchmarks.fuzz_targets")
        target, seeds = targets.TARGETS[name]
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
            # A seed that fails is a fault of the target. Readers are imported only when a file
            # needs them, so this must run while imports are still instrumented.
            target(scratch, seed)

    def check(data: bytes) -> None:
        target(scratch, data)

    dictionary = folder / f"scratch/{name}.dict"
    words = words_of_parser(check, seeds)
    # The odd words are repeated, so that thousands of the parser's own do not crowd them out.
    words = [*words, *targets.WORDS * (1 + len(words) // 200)]
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    dictionary.write_text("".join(f'"{word}"\n' for word in spelled))
    flags = ["-max_len=8192", "-len_control=0", f"-dict={dictionary}", "-verbosity=0"]
    flags += [f"-artifact_prefix={folder}/findings/{name}-", "-rss_limit_mb=2048"]
    # libFuzzer's own idea of slow is by the wall clock, which a busy machine stretches.
    flags += ["-report_slow_units=100000", "-timeout=100000"]
    turn = Turn(name, check, folder, seconds)
    atheris.Setup([sys.argv[0], str(corpus), *flags], turn.__call__, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
