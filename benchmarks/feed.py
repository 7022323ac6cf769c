"""What recall keeps and what reranking costs, by replaying some hours of a log of impressions.

    python -m benchmarks.feed WORKSPACE --log dev [--model fusion] [--hours 3]

For each of the log's busiest hours, feeds are made from what was known when the hour began, for the
readers who clicked in it. A click counts if its article was out by then. The log's readers could
click only what the publisher's own feed showed them, which favours whatever was popular.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from newskg import Workspace
from newskg.datasets import open_dataset
from recommend import registry
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.impressions import HOUR
from recommend.behaviour.splits import before
from recommend.dataset import Corpus
from recommend.feed import Request
from recommend.feed.archive import open_archive
from recommend.feed.edition import Edition
from recommend.feed.pipeline import CANDIDATES, RECENT_READS, feed
from recommend.feed.rank import rank
from recommend.feed.readers import Reader
from recommend.feed.recall import recall

K = 10
READERS_AN_HOUR = 200


def lists_for(edition: Edition, reader: Reader) -> tuple[dict[str, np.ndarray], float]:
    """Each step's articles, and the processor time of the whole feed."""
    began = time.process_time()
    items = feed(edition, reader, Request(K))
    spent, shelf = time.process_time() - began, edition.shelf
    unread = ~np.isin(shelf.articles, reader.read)
    recent = replace(reader, read=reader.read[reader.read < len(edition.archive)][-RECENT_READS:])
    candidates = recall(edition, shelf, recent, [], unread, CANDIDATES)
    hottest = shelf.articles[unread][np.argsort(-shelf.heat[unread], kind="stable")]
    ranked = candidates.articles[np.argsort(-rank(edition, reader, candidates).scores)]
    return {
        f"{CANDIDATES} most clicked": hottest[:CANDIDATES],
        f"{CANDIDATES} recalled": candidates.articles,
        f"{K} most clicked": hottest[:K],
        f"{K} best scores": ranked[:K],
        "the feed": edition.archive.places(item.article_id for item in items),
    }, spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace")
    parser.add_argument("--log", required=True)
    parser.add_argument("--model", help="By default, the weights that rank before any training.")
    parser.add_argument("--hours", type=int, default=3)
    options = parser.parse_args()
    dataset = open_dataset(Workspace(options.workspace).storage)
    graph = dataset.read_graph()
    dataset = replace(dataset, read_graph=lambda: graph)
    corpus = Corpus(dataset)
    logged = Activity(corpus, named(dataset.logs, options.log)).listed
    logged = logged.where(logged.telling)
    found, categories, shown = Counter[str](), Counter[str](), {}
    clicks, times = 0, []
    for hour, _ in Counter(logged.hours.tolist()).most_common(options.hours):
        now = hour * HOUR - 1
        known = replace(dataset, logs=[before(log, now) for log in dataset.logs])
        archive, activity = open_archive(known, now, {}, serving=False)
        model = registry.load(dataset.models, options.model, "cpu") if options.model else None
        edition = Edition.of(archive, activity, model, now, now)
        rows = np.flatnonzero(logged.hours == hour)[:READERS_AN_HOUR]
        reads = {row: archive.places(corpus.ids.gather(logged.history[row])) for row in rows}
        if model:
            model.prepare(
                archive.corpus,
                np.unique([*edition.shelf.articles, *np.concatenate([*reads.values()])]),
            )
        for row, read in reads.items():
            clicked = archive.places(corpus.ids.gather(logged.shown[row][logged.clicked[row] > 0]))
            clicked = np.intersect1d(clicked, np.flatnonzero(edition.out))
            lists, spent = lists_for(edition, Reader(logged.about["reader"][int(row)], read))
            clicks, times = clicks + len(clicked), [*times, spent]
            for name, articles in lists.items():
                found[name] += np.isin(clicked, articles).sum()
                categories[name] += len(set(archive.corpus.categories[articles]))
                shown.setdefault(name, set()).update(archive.ids[a] for a in articles)
    print(f"{len(times)} feeds, {clicks} clicks; {1000 * np.median(times):.1f} ms of CPU a feed")
    print(f"{'':18} {'clicks found':>12} {'categories':>11} {'articles in all':>16}")
    for name, count in found.items():
        mean = categories[name] / len(times)
        print(f"{name:18} {count / clicks:12.1%} {mean:11.1f} {len(shown[name]):16,}")


if __name__ == "__main__":
    main()
