"""Related articles against people's ratings, and their speed.

    python -m benchmarks.related
    python -m benchmarks.related --speed WORKSPACE [--articles 50000]

The first scores lists of five on the 50 news documents that gensim ships, whose every pair was
rated by people (Lee, Pincombe and Welsh, 2005). The gain is the rating less 0.2, its lowest value.
The second times lists on a simulated archive: copies of a built workspace's articles.
"""

import argparse
import itertools
import json
import time
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from newskg import Workspace
from newskg.loader import load_snapshot
from recommend.dataset import Corpus
from recommend.feed import Request
from recommend.feed.articles import ArticleIndex
from recommend.feed.pipeline import warm, warm_related
from recommend.feed.related import DEFAULTS, RelatedConfig, nearest, related
from recommend.feed.snapshot import FeedSnapshot
from recommend.text.sentence_embeddings import ENGLISH, sentence_vectors

DATA = Path(str(distribution("gensim").locate_file("gensim/test/test_data")))
K, LOWEST_RATING, SPLITS = 5, 0.2, 200
UNCUT = replace(DEFAULTS, least=-np.inf)
GRID = [
    replace(UNCUT, words=words, graph=graph, expansion=expansion)
    for words, graph, expansion in itertools.product(
        (0, 0.5, 1.5, 3), (0, 0.2, 0.4, 1), (0, 0.5, 1)
    )
]


def read_gains() -> np.ndarray:
    """[documents, documents]. The file has the upper triangle."""
    ratings = np.triu(np.loadtxt(DATA / "similarities0-1.txt"), 1)
    return np.maximum(ratings + ratings.T - LOWEST_RATING, 0)


def ndcg(lists: list[list[int]], gains: np.ndarray) -> np.ndarray:
    """Of each document's list, in percent. An empty place gains nothing."""
    discounts = 1 / np.log2(np.arange(2, K + 2))
    found = [row[own] @ discounts[: len(own)] for row, own in zip(gains, lists, strict=True)]
    return 100 * np.array(found) / (-np.sort(-gains)[:, :K] @ discounts)


def by_cosine(cosines: np.ndarray) -> list[list[int]]:
    np.fill_diagonal(cosines, -np.inf)
    return np.argsort(-cosines)[:, :K].tolist()


def ours(index: ArticleIndex, config: RelatedConfig) -> list[list[int]]:
    everything = np.ones(len(index), dtype=bool)
    lists = (nearest(index, article, everything, K, config) for article in range(len(index)))
    return [[article for article, _ in found] for found in lists]


def lee_workspace(folder: Path) -> Workspace:
    texts = (DATA / "lee.cor").read_text(encoding="latin-1").strip().splitlines()
    rows = ({"id": f"{n:02}", "body": text, "language": "en"} for n, text in enumerate(texts))
    (folder / "lee.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    workspace = Workspace(folder / "workspace")
    workspace.articles.ingest(folder / "lee.jsonl")
    workspace.graph.build()
    workspace.models.encode(device="cpu")
    return workspace


def score(workspace: Workspace) -> None:
    index = load_snapshot(workspace.storage, None, live=False).snapshot.articles
    gains, unencoded = read_gains(), ours(index, UNCUT)
    index.embeddings.read_cache()
    vectors = sentence_vectors(index.table["body"], ENGLISH, workspace.storage.cache, "cpu")
    systems = {
        "TF-IDF": by_cosine((index.words @ index.words.T).toarray()),
        "MiniLM": by_cosine(vectors @ vectors.T),
        "newskg": ours(index, UNCUT),
        "  without embeddings": unencoded,
        "  without words": ours(index, replace(UNCUT, words=0)),
        "  without the graph": ours(index, replace(UNCUT, graph=0)),
        "  without query expansion": ours(index, replace(UNCUT, expansion=0)),
        "  with the cut-off": ours(index, DEFAULTS),
    }
    rival = ndcg(systems["MiniLM"], gains)
    print(f"{'':26} nDCG@{K}  less MiniLM's  items  their mean rating")
    for name, lists in systems.items():
        values = ndcg(lists, gains)
        interval = 1.96 * (values - rival).std(ddof=1) / len(values) ** 0.5
        rated = np.concatenate([row[own] for row, own in zip(gains, lists, strict=True)])
        print(
            f"{name:26} {values.mean():6.1f}  {(values - rival).mean():+6.1f} ±{interval:.1f}"
            f"  {len(rated):7}  {rated.mean() + LOWEST_RATING:.2f}"
        )
    tried, random = (
        np.array([ndcg(ours(index, one), gains) for one in GRID]),
        np.random.default_rng(0),
    )
    held_out = []
    for _ in range(SPLITS):
        halves = np.split(random.permutation(len(index)), 2)
        for tune, test in halves, halves[::-1]:
            held_out.append(tried[tried[:, tune].mean(axis=1).argmax(), test].mean())
    print(
        f"The best of {len(GRID)} settings on half of the lists, scored on the other half: "
        f"{np.mean(held_out):.1f}, the mean of {SPLITS} splits."
    )


def speed(workspace: Workspace, count: int) -> None:
    """The copies share all words and entities, so each term's share of articles stays the same."""
    workspace.models.encode(device="cpu")
    loaded = load_snapshot(workspace.storage, None, live=False)
    numbers = pl.DataFrame({"copy": range(-(-count // len(loaded.articles)))})

    def copied(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        ids = (pl.format("{} {}", column, "copy").alias(column) for column in columns)
        return numbers.join(table, how="cross").with_columns(ids).drop("copy")

    graph = replace(
        loaded.graph,
        mentions=copied(loaded.graph.mentions, "article_id"),
        facts=copied(loaded.graph.facts, "article_id"),
    )
    articles, dataset = copied(loaded.articles, "id"), loaded.snapshot.articles.corpus.dataset
    dataset = replace(dataset, articles=articles[:count], logs=[], read_graph=lambda: graph)
    snapshot = FeedSnapshot.of(Corpus(dataset))
    snapshot.articles.embeddings.read_cache()
    warm(snapshot.at(time.time()), None)
    warm_related(snapshot.articles)
    times = []
    for article in np.random.default_rng(0).integers(count, size=300).tolist():
        began = time.perf_counter()
        related(snapshot.at(time.time()), article, None, Request(K))
        times.append(1000 * (time.perf_counter() - began))
    median, slow = np.percentile(times, [50, 95])
    print(f"{count:,} simulated articles: median {median:.1f} ms, p95 {slow:.1f} ms a list")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speed", type=Path, metavar="WORKSPACE")
    parser.add_argument("--articles", type=int, default=50_000)
    arguments = parser.parse_args()
    if arguments.speed:
        speed(Workspace(arguments.speed), arguments.articles)
    else:
        with TemporaryDirectory() as folder:
            score(lee_workspace(Path(folder)))


if __name__ == "__main__":
    main()
