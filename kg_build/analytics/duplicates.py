"""Near-duplicate detection for articles.

Each text becomes a set of shingles (word trigrams). MinHash with locality-sensitive hashing (LSH)
proposes candidate pairs, and the exact Jaccard similarity of their shingles decides.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from newsdata.tables import TEXT_FIELDS, words_of

MIN_JACCARD = 0.7
# Two texts with that similarity share an LSH band 99.6% of the time: 1 - (1 - 0.7^4)^20.
BANDS, BAND_WIDTH = 20, 4
# Thousands of reports from one template can share a band. Comparing each with only the latest few
# keeps the cost linear.
COMPARED_IN_A_BAND = 20
BATCH_ARTICLES = 5_000

# A short text must match exactly, because one changed word can make a headline mean other news. It
# must also be close in time, because a regular column reuses its headline.
SHORT_TEXT_WORDS = 50
SHORT_TEXT_DAYS = 0.5

# A large odd number, for combining hashes.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_originals(articles: pl.DataFrame, days: np.ndarray) -> np.ndarray:
    """For each article, the row of the one that it repeats, or its own. Rows are earliest first.

    `days` are the times of publication. An article is compared with originals only, so a chain of
    small edits never joins texts that are not similar.
    """
    originals = np.arange(len(articles))
    if articles.is_empty():
        return originals
    shared = _shared_bands(articles)
    shingles = dict(zip(shared["row"], _shingles(articles[shared["row"]]), strict=True))
    bands: dict[int, list[int]] = defaultdict(list)

    def jaccard(row: int, other: int) -> float:
        ours, theirs = shingles[row], shingles[other]
        if len(ours) == 1 and abs(days[row] - days[other]) > SHORT_TEXT_DAYS:
            return 0
        common = len(np.intersect1d(ours, theirs, assume_unique=True))
        return common / (len(ours) + len(theirs) - common)

    for row, keys in shared.iter_rows():
        earlier = {other for key in keys for other in bands[key][-COMPARED_IN_A_BAND:]}
        matches = (other for other in sorted(earlier) if jaccard(row, other) >= MIN_JACCARD)
        originals[row] = next(matches, row)
        if originals[row] == row:
            for key in keys:
                bands[key].append(row)
    return originals


def _shingles(articles: pl.DataFrame) -> list[np.ndarray]:
    """The distinct hashes of each article's shingles. A short text is a single shingle."""
    full_text = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    shingles = []
    for part in articles.iter_slices(BATCH_ARTICLES):
        texts = part.select(words_of(full_text)).to_series()
        whole = texts.list.join(" ").hash().to_numpy()
        each = texts.list.eval(pl.element().hash())
        for row, text in enumerate(each):
            hashes = text.to_numpy()
            if len(hashes) < SHORT_TEXT_WORDS:
                shingles.append(whole[row : row + min(len(hashes), 1)])
            else:
                trigrams = (hashes[:-2] * _MULTIPLIER + hashes[1:-1]) * _MULTIPLIER + hashes[2:]
                shingles.append(np.unique(trigrams))
    return shingles


def _shared_bands(articles: pl.DataFrame) -> pl.DataFrame:
    """The rows that share a band of their MinHash signature with another, and those bands."""
    parts = articles.iter_slices(BATCH_ARTICLES)
    keys = np.concatenate([_band_keys(_shingles(part)) for part in parts])
    bands = pl.DataFrame({"row": np.arange(len(keys)).repeat(BANDS), "key": keys.ravel()})
    shared = bands.filter(pl.col("key").is_duplicated() & (pl.col("key") != 0))
    return shared.group_by("row").agg("key").sort("row")


def _band_keys(shingles: list[np.ndarray]) -> np.ndarray:
    """One key for each band: [articles, BANDS]. An article without words has zeros."""
    sizes = np.array([len(of_article) for of_article in shingles])
    hashes, starts = np.concatenate(shingles), (sizes.cumsum() - sizes)[sizes > 0]
    factors = np.random.default_rng(0).integers(2**64, size=(BANDS, BAND_WIDTH), dtype=np.uint64)
    keys = np.zeros((len(shingles), BANDS), dtype=np.uint64)
    for band, row in enumerate(factors | np.uint64(1)):
        for factor in row:
            min_hashes = np.minimum.reduceat(hashes * factor, starts)
            keys[sizes > 0, band] = keys[sizes > 0, band] * _MULTIPLIER + min_hashes
    return keys
