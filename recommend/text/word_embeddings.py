"""Word embeddings, fitted to the workspace's own articles by Word2Vec (CBOW)."""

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
# The number of epochs is chosen so that training sees about this many words in all.
TRAINING_WORDS = 12_000_000
FEWEST_EPOCHS, MOST_EPOCHS = 2, 30
WINDOW = 15


@dataclass(frozen=True)
class WordEmbeddings:
    """A vocabulary and its vectors. Word 0 is the empty string, and stands for unknown words."""

    words: pl.Series
    vectors: np.ndarray
    """[words, width]. Each is scaled by its word's IDF, so a plain sum embeds a text."""
    idf: np.ndarray
    """Each word's inverse document frequency."""

    def token_ids(self, texts: pl.Series) -> Ragged:
        """Lists of words as rows of indices into `words`."""
        found = positions(texts.explode().drop_nulls(), self.words)
        return Ragged(found.clip(0), lengths_of(texts))

    def embed(self, texts: pl.Series) -> np.ndarray:
        """[texts, width]: the sum of each text's vectors at unit length; zero if none is known."""
        return normalize(count_matrix(self.token_ids(texts), len(self.words)) @ self.vectors)


def fit_words(
    corpus: Corpus, width: int, seed: int, start_from: Path | None = None
) -> WordEmbeddings:
    """Fit embeddings, or read them from the cache. `start_from` is a file of pretrained vectors."""
    texts = _texts(corpus, seed)
    counts = _word_counts(texts.explode())
    if (counts["count"] > 1).sum() > 100:
        counts = counts.filter(pl.col("count") > 1).head(MOST_WORDS)
    if counts.is_empty():
        raise NewskgError("The articles have no words to learn from. Ingest some with text.")
    epochs = int(np.clip(TRAINING_WORDS // int(counts["count"].sum()), FEWEST_EPOCHS, MOST_EPOCHS))
    settings = {"vector_size": width, "window": WINDOW, "alpha": 0.05, "seed": seed}
    hashes = texts.list.join(" ").hash().to_numpy()
    fitted = cached_fit(
        corpus.dataset.cache / "words",
        fingerprint(hashes, len(counts), epochs, settings, _file_stamp(start_from)),
        lambda: {"vectors": _word2vec(texts, counts, epochs, settings, start_from)},
    )
    words = counts["word"]
    articles = _word_counts(texts.list.unique().explode())
    frequencies = articles["count"].to_numpy()[positions(words, articles["word"])]
    idf = np.log1p(len(texts) / np.append(1, frequencies)).astype(np.float32)
    # Word2Vec's vectors share a common direction that says nothing about any word. Remove it.
    vectors = normalize(fitted["vectors"])
    vectors = normalize(vectors - vectors.mean(axis=0)) * (idf[1:, None] / idf.mean())
    empty = pl.Series([""])
    return WordEmbeddings(empty.append(words), np.pad(vectors, ((1, 0), (0, 0))), idf)


class _Sentences:
    """Streams the texts to gensim in each epoch. As Python lists they would not fit in memory."""

    def __init__(self, texts: pl.Series, advance: progress.Advance) -> None:
        self.texts, self.advance = texts, advance

    def __iter__(self) -> Iterator[list[str]]:
        for first in range(0, len(self.texts), 2000):
            texts = self.texts.slice(first, 2000).to_list()
            yield from texts
            self.advance(len(texts))


def _word2vec(
    texts: pl.Series, counts: pl.DataFrame, epochs: int, settings: dict, start_from: Path | None
) -> np.ndarray:
    """[words, width]. It uses one thread, because with more the result is not reproducible."""
    from gensim.models import Word2Vec

    model = Word2Vec(min_count=1, workers=1, **settings)
    model.build_vocab_from_freq(dict(counts.iter_rows()))
    if start_from:
        _copy_pretrained(model, start_from)
    with progress.task("Learning word vectors", epochs * len(texts)) as advance:
        model.train(_Sentences(texts, advance), total_examples=len(texts), epochs=epochs)
    return model.wv[counts["word"].to_list()]


def _file_stamp(path: Path | None) -> object:
    """A value that changes when the file is replaced."""
    if path is None or not path.is_file():
        return path
    return path.resolve(), path.stat().st_size, path.stat().st_mtime_ns


def _texts(corpus: Corpus, seed: int) -> pl.Series:
    """Each article's words. The category comes first, which pulls a category's words together."""
    articles = corpus.articles.head(corpus.stored)
    if len(articles) > MOST_ARTICLES:
        articles = articles.sample(MOST_ARTICLES, seed=seed)
    text = pl.concat_str(TEXT_FIELDS, separator="\n", ignore_nulls=True)
    words = words_of(text.str.slice(0, 10 * WORDS_OF_AN_ARTICLE)).list.head(WORDS_OF_AN_ARTICLE)
    return articles.select(pl.concat_list(category_word(), words).list.drop_nulls()).to_series()


def _word_counts(words: pl.Series) -> pl.DataFrame:
    counts = words.drop_nulls().rename("word").value_counts()
    return counts.sort("count", "word", descending=[True, False])


def _copy_pretrained(model: "Word2Vec", path: Path) -> None:
    """Copy the known words' vectors from a GloVe file. If cases differ, the first is taken."""
    wanted, width = dict(model.wv.key_to_index), model.vector_size
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                word, _, rest = line.partition(" ")
                found = len(rest.split()) if number == 1 or word.lower() in wanted else 0
                # A file in Word2Vec's text format starts with a line of two counts. A later line
                # with too many fields is a phrase, and is skipped.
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
