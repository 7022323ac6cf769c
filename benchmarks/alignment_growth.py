"""How the cost of alignment grows with the archive, on simulated mentions.

    python benchmarks/alignment_growth.py 2000 8000 32000

The names are made up. As in news, a few are everywhere, most are rare, people share surnames, and
articles use short names and acronyms, with and without the full name.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import polars as pl

from kg_build.alignment import group_mentions, resolve
from kg_build.mentions import EXTRA_COLUMNS
from kg_build.tables import LINKS, MENTIONS
from newsdata.catalogue import Catalogue

ENTITIES_IN_AN_ARTICLE = 12
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]


def word(number: int) -> str:
    """A different made-up word for every number."""
    letters = ""
    while number or len(letters) < 6:
        number, digit = divmod(number, len(SYLLABLES))
        letters += SYLLABLES[digit]
    return letters.title()


def ranked(random: Random, among: int) -> int:
    """A rank drawn by Zipf's law."""
    return int(among ** random.random())


def names_of(entity: int) -> tuple[str, str, str]:
    """An entity's type, its full name and its short name."""
    random = Random(entity)
    if entity % 3 == 0:
        surname = word(ranked(random, 200_000))
        return "Person", f"{word(ranked(random, 5_000))} {surname}", surname
    if entity % 3 == 1:
        return "Place", word(entity + 10**6), word(entity + 10**6)
    full = f"{word(entity + 10**6)} {word(random.randrange(500))} Authority"
    short = random.choice([full.split()[0], "".join(part[0] for part in full.split())])
    return "Organization", full, short


def simulated_rows(articles: int) -> Iterator[tuple[str, int, str, str]]:
    random = Random(0)
    for article in range(articles):
        written = []
        for _ in range(ENTITIES_IN_AN_ARTICLE):
            kind, full, short = names_of(ranked(random, 20 * articles))
            introduced = random.random() < 0.9
            written += [
                (name, kind) for name in [full] * introduced + [short] * random.randrange(4)
            ]
        yield from ((str(article), 50 * index, *mention) for index, mention in enumerate(written))


def simulated_mentions(articles: int) -> pl.DataFrame:
    schema = pl.Schema({**MENTIONS, **EXTRA_COLUMNS})
    table = pl.DataFrame(
        simulated_rows(articles), ["article_id", "start", "name", "type"], orient="row"
    )
    table = table.with_columns(
        **{name: pl.lit(False) for name, dtype in schema.items() if dtype == pl.Boolean},
        field=pl.lit("body"),
        language=pl.lit("en"),
        text="name",
        end=pl.col("start") + pl.col("name").str.len_chars(),
    )
    return pl.concat([schema.to_frame(), table], how="diagonal_relaxed").cast(schema)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("articles", type=int, nargs="+")
    print("Simulated mentions. Times are of the CPU; memory is the process's peak so far.")
    print("articles   mentions  entities  group s  resolve s  µs/mention    MiB")
    for articles in sorted(parser.parse_args().articles):
        mentions = simulated_mentions(articles)
        with tempfile.TemporaryDirectory() as folder:
            catalogue = Catalogue(Path(folder))
            start = time.process_time()
            grouped = group_mentions(mentions)
            middle = time.process_time()
            entities = resolve(grouped, LINKS.to_frame(), catalogue).entities
            end = time.process_time()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{articles:8,} {mentions.height:10,} {entities.height:9,} {middle - start:8.1f} "
            f"{end - middle:10.1f} {1e6 * (end - start) / mentions.height:11.0f} {peak:6.0f}"
        )


if __name__ == "__main__":
    main()
