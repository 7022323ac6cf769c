"""The AUC of LightGBM over a few simple features: the baseline that `fusion` has to beat.

    python -m benchmarks.ranking_baseline WORKSPACE [--train train] [--test dev]

The workspace needs two logs of impressions, and no build. A candidate's features are how like the
reader's history it is, its age, and how often it was shown and clicked in earlier hours. `frozen`
may use no click of the test log, so it goes without the click rates.
"""

import argparse
from pathlib import Path

import lightgbm
import numpy as np

from newskg import Workspace
from newskg.datasets import open_dataset
from recommend.behaviour.impressions import Impressions
from recommend.dataset import Corpus
from recommend.metrics import auc, ranks_of
from recommend.text.sentence_embeddings import choose_encoder, sentence_vectors

RECENT_READS = 50
HALF_LIVES_IN_HOURS = np.array([1.0, 6.0, 48.0])
# A click rate starts as if the article had had one click in 20 views.
PRIOR_CLICKS, PRIOR_VIEWS = 1, 20
ROUNDS = 200
PARAMETERS = {
    "objective": "lambdarank",
    "learning_rate": 0.03,
    "num_leaves": 15,
    "min_data_in_leaf": 200,
    "verbosity": -1,
}


def embeddings(corpus: Corpus, impressions: Impressions) -> np.ndarray:
    """[articles, width]. Only the articles that a feature needs are encoded; the rest are zero."""
    dataset = corpus.dataset
    encoder = choose_encoder(dataset.sentence_encoder, dataset.articles)
    if encoder is None:
        raise SystemExit('The baseline needs a sentence encoder, and this workspace has "none".')
    used = np.union1d(impressions.shown.values, impressions.history.tail(RECENT_READS).values)
    used = used[used < corpus.stored]
    found = sentence_vectors(corpus.texts(used), encoder, dataset.cache, "cpu")
    vectors = np.zeros((len(corpus), found.shape[1]), dtype=np.float32)
    vectors[used] = found
    return vectors


def content_features(
    impressions: Impressions, vectors: np.ndarray, categories: np.ndarray
) -> np.ndarray:
    """[candidates, 4]: the mean, highest and top-3 cosine with the reads; the category's share."""
    history, parts = impressions.history.tail(RECENT_READS), []
    for row in range(len(impressions)):
        shown, reads = impressions.shown[row], history[row]
        if not len(reads):
            parts.append(np.zeros((len(shown), 4)))
            continue
        cosines = np.sort(vectors[shown] @ vectors[reads].T, axis=1)
        same_category = categories[shown, None] == categories[reads]
        columns = cosines, cosines[:, -1:], cosines[:, -3:], same_category
        parts.append(np.column_stack([column.mean(axis=1) for column in columns]))
    return np.concatenate(parts)


def popularity_features(
    articles: np.ndarray, hours: np.ndarray, clicked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's age in hours, its views and its click rates, from earlier hours alone.

    The arguments have one entry for each candidate. Views and rates have a column a half-life.
    """
    count, widths = articles.max() + 1, len(HALF_LIVES_IN_HOURS)
    first_hour = np.full(count, hours.max())
    np.minimum.at(first_hour, articles, hours)
    views, clicks = np.zeros((2, count, widths))
    views_then, clicks_then = np.zeros((2, len(articles), widths))
    previous = hours.min()
    for hour in np.unique(hours):
        decay = 0.5 ** ((hour - previous) / HALF_LIVES_IN_HOURS)
        views, clicks, previous = views * decay, clicks * decay, hour
        now = hours == hour
        views_then[now], clicks_then[now] = views[articles[now]], clicks[articles[now]]
        np.add.at(views, articles[now], 1)
        np.add.at(clicks, articles[now], clicked[now, None])
    rates = (clicks_then + PRIOR_CLICKS) / (views_then + PRIOR_VIEWS)
    return hours - first_hour[articles], views_then, rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--train", default="train", help="the log to learn from")
    parser.add_argument("--test", default="dev", help="the later log, to score")
    arguments = parser.parse_args()
    storage = Workspace(arguments.workspace).storage
    corpus = Corpus(open_dataset(storage))
    train, test = (
        Impressions.of(storage.logs.read(name), corpus)
        for name in (arguments.train, arguments.test)
    )
    both = Impressions.joined([train, test])
    shown, split = both.shown, len(train.shown.values)
    age, views, rates = popularity_features(
        shown.values, both.hours[shown.rows], both.clicked.values
    )
    content = content_features(both, embeddings(corpus, both), corpus.categories)
    frozen = np.column_stack([content, age, views, shown.lengths[shown.rows]])
    scored = np.flatnonzero(test.telling)
    for protocol, features in (("frozen", frozen), ("live", np.column_stack([frozen, rates]))):
        data = lightgbm.Dataset(features[:split], train.clicked.values, group=train.shown.lengths)
        scores = lightgbm.train(PARAMETERS, data, ROUNDS).predict(features[split:])
        ranks = ranks_of(test.shown.with_values(scores).take(scored))
        print(f"{protocol}: AUC {auc(ranks, test.clicked.take(scored)).mean():.1%}")


if __name__ == "__main__":
    main()
