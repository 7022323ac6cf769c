"""Near-duplicate articles: MinHash proposes pairs, and their exact overlap decides."""

from collections import defaultdict

import numpy as np
import polars as pl

from kg_build.analytics.columns import ARTICLES_AT_ONCE, joined, published_days
from newsdata.tables import TEXT_FIELDS, words_of

LEAST_OVERLAP = 0.7
# Two texts at that overlap share a band 99.6% of the time: 1 - (1 - 0.7^4)^20.
BANDS, BAND_WIDTH = 20, 4
# Thousands of reports from one template can share a band; this keeps their cost linear.
COMPARED_IN_A_BAND = 20

# One word turns a headline into other news, and a regular column reuses its headline.
SHORT_TEXT_WORDS = 50
SHORT_TEXT_DAYS = 0.5

_ODD = np.uint64(0x9E3779B97F4A7C15)


def find_originals(articles: pl.DataFrame) -> np.ndarray:
    """For each article, the row of the one that it repeats, or its own. Rows are earliest first.

    An article is compared with originals only, so a run of small edits never joins unlike texts.
    """
    originals = np.arange(len(articles))
    if articles.is_empty():
        return originals
    days = published_days(articles)
    shared = _shared_bands(articles)
    suspects = _runs(articles[shared["row"]])
    runs_of = dict(zip(shared["row"], suspects, strict=True))
    bands: dict[int, list[int]] = defaultdict(list)

    def overlap(row: int, other: int) -> float:
        ours, theirs = runs_of[row], runs_of[other]
        if len(ours) == 1 and abs(days[row] - days[other]) > SHORT_TEXT_DAYS:
            return 0
        common = len(np.intersect1d(ours, theirs, assume_unique=True))
        return common / (len(ours) + len(theirs) - common)

    for row, keys in shared.iter_rows():
        earlier = {other for key in keys for other in bands[key][-COMPARED_IN_A_BAND:]}
        matches = (other for other in sorted(earlier) if overlap(row, other) >= LEAST_OVERLAP)
        originals[row] = next(matches, row)
        if originals[row] == row:
            for key in keys:
                bands[key].append(row)
    return originals


def _runs(articles: pl.DataFrame) -> list[np.ndarray]:
    """The distinct hashes of each article's runs of three words. A short text is a single run."""
    runs = []
    for part in articles.iter_slices(ARTICLES_AT_ONCE):
        texts = part.select(words_of(joined(*TEXT_FIELDS))).to_series()
        whole = texts.list.join(" ").hash().to_numpy()
        each = texts.list.eval(pl.element().hash())
        for row, text in enumerate(each):
            hashes = text.to_numpy()
            if len(hashes) < SHORT_TEXT_WORDS:
                runs.append(whole[row : row + min(len(hashes), 1)])
            else:
                runs.append(np.unique((hashes[:-2] * _ODD + hashes[1:-1]) * _ODD + hashes[2:]))
    return runs


def _shared_bands(articles: pl.DataFrame) -> pl.DataFrame:
    """The rows that share a band of their MinHash signature with another, and those bands."""
    keys = np.concatenate([_bands(_runs(part)) for part in articles.iter_slices(ARTICLES_AT_ONCE)])
    bands = pl.DataFrame({"row": np.arange(len(keys)).repeat(BANDS), "key": keys.ravel()})
    shared = bands.filter(pl.col("key").is_duplicated() & (pl.col("key") != 0))
    return shared.group_by("row").agg("key").sort("row")


def _bands(runs: list[np.ndarray]) -> np.ndarray:
    """One key for each band: [articles, BANDS]. An article without words has zeros."""
    sizes = np.array([len(run) for run in runs])
    hashes, starts = np.concatenate(runs), (sizes.cumsum() - sizes)[sizes > 0]
    factors = np.random.default_rng(0).integers(2**64, size=(BANDS, BAND_WIDTH), dtype=np.uint64)
    keys = np.zeros((len(runs), BANDS), dtype=np.uint64)
    for band, row in enumerate(factors | np.uint64(1)):
        for factor in row:
            least = np.minimum.reduceat(hashes * factor, starts)
            keys[sizes > 0, band] = keys[sizes > 0, band] * _ODD + least
    return keys
