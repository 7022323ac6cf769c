"""What the benchmarks of long logs share."""

from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.cost import Cost, run_python
from newskg import Workspace
from newskg.datasets import open_dataset
from recommend.dataset import Corpus
from recommend.text.sentence_embeddings import choose_encoder, sentence_vectors

FEWEST_ARTICLES = 1_000


def encoded_articles(bench: Bench) -> pl.DataFrame:
    """The model workspace's articles, fewer at a small scale. Their sentence vectors get cached."""
    dataset = open_dataset(Workspace(bench.model_workspace).storage)
    corpus, count = Corpus(dataset), max(bench.scaled(len(dataset.articles)), FEWEST_ARTICLES)
    articles = dataset.articles.sort("id").head(count)
    if encoder := choose_encoder(dataset.sentence_encoder, dataset.articles):
        texts = corpus.texts(corpus.positions(articles["id"]))
        sentence_vectors(texts, encoder, dataset.cache, "cpu")
    return articles


def day_after_logs(workspace: Path) -> datetime:
    last = Workspace(workspace).storage.logs.imported.first_logged()["time"].dt.date().max()
    return datetime.fromisoformat(str(last)) + timedelta(days=1)


def preparation(workspace: Path, model: str, log: str) -> Cost:
    """Of `train`, up to its first batches."""
    command = "--workspace", workspace, "train", model, "--log", log, "--device", "cpu"
    return run_python("-m", "benchmarks.first_batches", *command)
