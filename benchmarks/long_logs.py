"""What the benchmarks of long logs share."""

from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.cost import Cost, run_python
from newskg import Workspace
from newskg.newsroom import open_newsroom
from recommend.corpus import Corpus
from recommend.text.sentences import choose_encoder, sentence_vectors

FEWEST_ARTICLES = 1_000


def encoded_articles(bench: Bench) -> pl.DataFrame:
    """The model workspace's articles, fewer at a small scale. Their sentence vectors get cached."""
    newsroom = open_newsroom(Workspace(bench.model_workspace).layout)
    corpus, count = Corpus(newsroom), max(bench.scaled(len(newsroom.articles)), FEWEST_ARTICLES)
    articles = newsroom.articles.sort("id").head(count)
    if encoder := choose_encoder(newsroom.sentence_encoder, newsroom.articles):
        texts = corpus.texts(corpus.positions(articles["id"]))
        sentence_vectors(texts, encoder, newsroom.cache, "cpu")
    return articles


def day_after_logs(workspace: Path) -> datetime:
    last = Workspace(workspace).layout.logs.imported.first_logged()["time"].dt.date().max()
    return datetime.fromisoformat(str(last)) + timedelta(days=1)


def preparation(workspace: Path, model: str, log: str) -> Cost:
    """Of `train`, up to its first batches."""
    command = "--workspace", workspace, "train", model, "--log", log, "--device", "cpu"
    return run_python("-m", "benchmarks.first_batches", *command)
