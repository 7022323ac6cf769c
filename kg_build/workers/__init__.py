"""Running spaCy over texts: in this process, on every core, or on a Ray cluster."""

from collections.abc import Iterable, Iterator

import polars as pl

from kg_build.rules import Rules
from kg_build.workers.cluster import connect
from kg_build.workers.jobs import Texts
from kg_build.workers.local import run_locally
from newsdata.settings import ExtractionSettings


def parse_texts(
    frames: Iterable[pl.DataFrame],
    characters: int,
    settings: ExtractionSettings,
    rules: Rules,
    ray: str | None = None,
) -> Iterator[pl.DataFrame]:
    """`parsing.RESULTS` for the texts, a few at a time and in any order.

    The frames are read as they are needed. Each has `key`, `language`, the text fields and
    `annotations`, and is sorted by language. `characters` is the length of all their text.
    """
    texts = Texts(frames, characters, settings, rules)
    if ray is None:
        yield from run_locally(texts)
    else:
        with connect(ray) as cluster:
            yield from cluster.run(texts)
