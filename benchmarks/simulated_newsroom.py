"""A workspace of any size with all that a newsroom has: dated articles, a graph, clicks, a model.

The articles are a built workspace's, and beyond its size simulated copies of them. Their dates and
the readers are simulated, so only times can be measured on it.
"""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.simulated_articles import INGESTED, Originals
from newsdata.settings import write_setting
from newsdata.storage import WorkspaceStorage
from newskg import Workspace

BETWEEN_ARTICLES = timedelta(minutes=15)
CLICKS_PER_ARTICLE, CLICKS_PER_READER, DAYS_OF_CLICKS = 5, 8, 2
# A click is on an article that is, on average, this many articles older than the newest.
MEAN_LAG = 40


def make(source: Path, workspace: Path, size: int) -> None:
    """Fill the new `workspace`, build it, and train `fusion`. spaCy reads nothing again."""
    with TemporaryDirectory() as folder:
        parsed = WorkspaceStorage(Path(folder, "parsed"))
        Originals(source).fill(parsed.root, size)
        articles = Workspace(parsed.root).articles.table().select(INGESTED).sort("published_at")
        now = datetime.now(UTC).replace(microsecond=0)
        dates = [now - (size - number) * BETWEEN_ARTICLES for number in range(size)]
        articles = articles.with_columns(published_at=pl.Series(dates))
        files = Path(folder, "articles.parquet"), Path(folder, "clicks.parquet")
        articles.write_parquet(files[0])
        _clicks(articles).write_parquet(files[1])

        made = Workspace(workspace)
        made.articles.ingest(*files)
        shutil.copytree(parsed.extractions, made.storage.extractions, dirs_exist_ok=True)
    # Embedding a large archive takes longer than all else here.
    write_setting(workspace, "models.sentence_encoder", "none")
    made.graph.build()
    made.models.train("fusion")


def _clicks(articles: pl.DataFrame) -> pl.DataFrame:
    random, count = np.random.default_rng(0), CLICKS_PER_ARTICLE * len(articles)
    recent = min(timedelta(days=DAYS_OF_CLICKS) // BETWEEN_ARTICLES, len(articles))
    newest = np.sort(random.uniform(len(articles) - recent, len(articles), count))
    clicked = np.maximum(newest - random.exponential(MEAN_LAG, count), 0).astype(int)
    seconds = pl.Series((newest * BETWEEN_ARTICLES.total_seconds()).astype(int))
    return pl.select(
        user_id=pl.format(
            "reader-{}", pl.Series(random.integers(count // CLICKS_PER_READER, size=count))
        ),
        article_id=articles["id"].gather(clicked),
        time=pl.lit(articles["published_at"][0]) + pl.duration(seconds=seconds),
    )
