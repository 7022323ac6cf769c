"""Word vectors by Word2Vec (CBOW), from the newsroom's own text."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.tables import TEXT_FIELDS, words_of
from recommend.checkpoints import cached_fit, fingerprint
from recommend.dataset import Corpus
from recommend.graph import positions
from recommend.matrices import count_matrix, normalize
from recommend.ragged import Ragged
from recommend.text.tokens import category_word, lengths_of

if TYPE_CHECKING:
    from gensim.models import Word2Vec

MOST_ARTICLES = 200_000
MOST_WORDS = 60_000
WORDS_OF_AN_ARTICLE = 400
WORDS_SHOWN = 12_000_000
FEWEST_EPOCHS, MOST_EPOCHS = 2, 30
WINDOW = 15


@dataclass(frozen=True)
class WordEmbeddings:
    """Word 0 is the empty one, which stands for every unknown word."""

    words: pl.Series
    vectors: np.ndarray
    """[words, width]. A rare word's is longer, so that a plain sum gives the gist of a text."""
    idf: np.ndarray
    """Inverse document frequencies."""

    def token_ids(self, texts: pl.Series) -> Ragged:
        """For lists of words."""
        found = positions(texts.explode().drop_nulls(), self.words)
        return Ragged(found.clip(0), lengths_of(texts))

    def embed(self, texts: pl.Series) -> np.ndarray:
        """[texts, width], of unit length, or zero where no word is known."""
        return normalize(count_matrix(self.token_ids(texts), len(self.words)) @ self.vectors)


class _Sentences:
    """Gensim reads its corpus once an epoch; as Python lists it would not fit in memory."""

    def __init__(self, texts: pl.Series, advance: progress.Advance) -> None:
        self.texts, self.advance = texts, advance

    def __iter__(self) -> Iterator[list[str]]:
        for first in range(0, len(self.texts), 2000):
            texts = self.texts.slice(first, 2000).to_list()
            yield from texts
            self.advance(len(texts))


def fit_words(
    corpus: Corpus, width: int, seed: int, start_from: Path | None = None
) -> WordEmbeddings:
    """The same articles and seed give the same vectors, so they are fitted once."""
    texts = _texts(corpus, seed)
    counts = _counted(texts.explode())
    if (counts["count"] > 1).sum() > 100:
        counts = counts.filter(pl.col("count") > 1).head(MOST_WORDS)
    if counts.is_empty():
        raise NewskgError("The articles have no words to learn from. Ingest some with text.")
    epochs = int(np.clip(WORDS_SHOWN // int(counts["count"].sum()), FEWEST_EPOCHS, MOST_EPOCHS))
    settings = {"vector_size": width, "window": WINDOW, "alpha": 0.05, "seed": seed}
    key = fingerprint(
        texts.list.join(" ").hash().to_numpy(), len(counts), epochs, settings, _stamp(start_from)
    )
    fitted = cached_fit(
        corpus.dataset.cache / "words",
        key,
        lambda: {"vectors": _word2vec(texts, counts, epochs, settings, start_from)},
    )
    words = counts["word"]
    articles = _counted(texts.list.unique().explode())
    holding = articles["count"].to_numpy()[positions(words, articles["word"])]
    rarity = np.log1p(len(texts) / np.append(1, holding)).astype(np.float32)
    # All of Word2Vec's vectors share a direction, which says nothing of any word.
    vectors = normalize(fitted["vectors"])
    vectors = normalize(vectors - vectors.mean(axis=0)) * (rarity[1:, None] / rarity.mean())
    empty = pl.Series([""])
    return WordEmbeddings(empty.append(words), np.pad(vectors, ((1, 0), (0, 0))), rarity)


def _word2vec(
    texts: pl.Series, counts: pl.DataFrame, epochs: int, settings: dict, start_from: Path | None
) -> np.ndarray:
    """[words, width]. More threads than one would give other vectors each time."""
    from gensim.models import Word2Vec

    model = Word2Vec(min_count=1, workers=1, **settings)
    model.build_vocab_from_freq(dict(counts.iter_rows()))
    if start_from:
        _start(model, start_from)
    with progress.task("Learning word vectors", epochs * len(texts)) as advance:
        model.train(_Sentences(texts, advance), total_examples=len(texts), epochs=epochs)
    return model.wv[counts["word"].to_list()]


def _stamp(path: Path | None) -> object:
    """Tells a file from another that is later saved in its place."""
    if path is None or not path.is_file():
        return path
    return path.resolve(), path.stat().st_size, path.stat().st_mtime_ns


def _texts(corpus: Corpus, seed: int) -> pl.Series:
    """With the category as a first word, which draws the words of one category together."""
    articles = corpus.articles.head(corpus.stored)
    if len(articles) > MOST_ARTICLES:
        articles = articles.sample(MOST_ARTICLES, seed=seed)
    text = pl.concat_str(TEXT_FIELDS, separator="\n", ignore_nulls=True)
    words = words_of(text.str.slice(0, 10 * WORDS_OF_AN_ARTICLE)).list.head(WORDS_OF_AN_ARTICLE)
    return articles.select(pl.concat_list(category_word(), words).list.drop_nulls()).to_series()


def _counted(words: pl.Series) -> pl.DataFrame:
    counts = words.drop_nulls().rename("word").value_counts()
    return counts.sort("count", "word", descending=[True, False])


def _start(model: "Word2Vec", path: Path) -> None:
    """Copy in a GloVe file's vectors of the known words; of several spellings, the first."""
    wanted, width = dict(model.wv.key_to_index), model.vector_size
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                word, _, rest = line.partition(" ")
                found = len(rest.split()) if number == 1 or word.lower() in wanted else 0
                # Word2Vec's text format opens with two counts. A longer line is a phrase.
                if number == 1 and found not in (1, width):
                    raise NewskgError(
                        f"{path} has vectors of width {found}, and the model's width is {width}. "
                        f"Set `width = {found}` beside `word_vectors`."
                    )
                if found == width and word.lower() in wanted:
                    model.wv.vectors[wanted.pop(word.lower())] = np.array(rest.split(), "float32")
    except (OSError, ValueError) as error:
        raise NewskgError(
            f"Cannot read {path} as word vectors: {error}. `word_vectors` takes a text file with "
            "a word and its numbers on each line."
        ) from None
    if len(wanted) == len(model.wv):
        raise NewskgError(f"{path} has none of the articles' words. Is it in their language?")
