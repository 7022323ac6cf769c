"""Token F1 of the bodies that newskg reads from saved pages, against the expected ones.

    python -m benchmarks.pages FOLDER EXPECTED.json

EXPECTED maps each file's name to an object with `articleBody`, as in Zyte's article extraction
benchmark. Tokens are runs of word characters, compared as bags. That benchmark's own measure,
over runs of four tokens, is printed too. A page that gives no article scores 0.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean

from newsdata.readers import read
from newsdata.readers.results import ArticleTable, ReadOptions


def runs(text: str, length: int) -> Counter:
    tokens = re.findall(r"\w+", text)
    return Counter(zip(*(tokens[start:] for start in range(length)), strict=False))


def scores(found: str, expected: str, length: int) -> tuple[float, float, float]:
    ours, theirs = runs(found, length), runs(expected, length)
    if not (shared := (ours & theirs).total()):
        return 0, 0, 0
    precision, recall = shared / ours.total(), shared / theirs.total()
    return precision, recall, 2 * precision * recall / (precision + recall)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("expected", type=Path)
    arguments = parser.parse_args()
    rows = {}
    for name, page in sorted(json.loads(arguments.expected.read_text(encoding="utf-8")).items()):
        parts = read(arguments.folder / name, ReadOptions())
        body = "".join(b for p in parts if isinstance(p, ArticleTable) for b in p.table["body"])
        rows[name] = *scores(body, page["articleBody"], 1), scores(body, page["articleBody"], 4)[2]
    rows["mean"] = tuple(map(mean, zip(*rows.values(), strict=True)))
    print(f"{'page':30}{'precision':>12}{'recall':>12}{'F1':>12}{'F1, fours':>12}")
    for name, row in rows.items():
        print(f"{name:30}" + "".join(f"{value:12.3f}" for value in row))


if __name__ == "__main__":
    main()
