"""Frozen sentence vectors. A text is encoded once, and kept under its hash."""

import hashlib
import logging
import uuid
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import replacing
from recommend.dataset import Corpus
from recommend.devices import is_gpu_error
from recommend.graph import positions
from recommend.matrices import normalize

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The most that a killed command loses.
TEXTS_IN_A_FILE = 4096
TEXTS_AT_ONCE = 64
# A server asks again for nearly all vectors whenever an article is published.
FILES_HELD = 64

# A tokenizer serves one thread at a time.
_encoding = Lock()


@dataclass(frozen=True)
class SentenceEncoder:
    name: str
    centre: list[float]
    """The mean vector in training. All news shares it, so cosines tell more without it."""

    @classmethod
    def fit(cls, name: str, corpus: Corpus, articles: np.ndarray, device: str) -> "SentenceEncoder":
        texts = corpus.texts(articles[articles < corpus.stored])
        vectors = sentence_vectors(texts, name, corpus.dataset.cache, device)
        return cls(name, vectors.mean(axis=0, dtype=np.float64).tolist())

    def vectors(self, corpus: Corpus, articles: np.ndarray, device: str) -> np.ndarray:
        """[articles, width], of unit length; zero for an article that only a log names."""
        stored = articles < corpus.stored
        vectors = np.zeros((len(articles), len(self.centre)), dtype=np.float32)
        if stored.any():
            texts = corpus.texts(articles[stored])
            found = sentence_vectors(texts, self.name, corpus.dataset.cache, device)
            vectors[stored] = normalize(found - np.array(self.centre, dtype=np.float32))
        return vectors


def choose_encoder(setting: str, articles: pl.DataFrame) -> str | None:
    """The hub name or absolute folder that a setting means, or None for `none`."""
    if setting == "auto":
        english = (articles["language"] == "en").sum() >= 0.95 * len(articles)
        return ENGLISH if english else MULTILINGUAL
    if setting == "none":
        return None
    folder = Path(setting).expanduser()
    return str(folder.resolve()) if folder.is_dir() else setting


def sentence_vectors(texts: pl.Series, encoder: str, cache: Path, device: str) -> np.ndarray:
    """[texts, width], of unit length. The encoder is not loaded if the cache has them all."""
    folder = cache / "sentences" / _hash(encoder + _contents(Path(encoder)))
    keys = pl.Series("key", [_hash(text) for text in texts], pl.String)
    files = (_stored(path, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.parquet")))
    parts = [file.filter(pl.col("key").is_in(keys.implode())) for file in files]
    missing = pl.DataFrame({"key": keys, "text": texts}).unique("key")
    if parts:
        missing = missing.join(pl.concat(parts), on="key", how="anti")
    if len(missing):
        with _encoding:
            parts += _encode(missing, _load(encoder, device, folder), folder)
    known = pl.concat(parts).unique("key", keep="first", maintain_order=True)
    return known["vector"].to_numpy()[positions(keys, known["key"])]


def prune_cache(corpus: Corpus) -> None:
    """Delete the cached vectors of every text that is no longer an article's."""
    keys = pl.Series(
        [_hash(text) for text in corpus.texts(np.arange(corpus.stored))], dtype=pl.String
    )
    for path in corpus.dataset.cache.glob("sentences/*/*.parquet"):
        kept = pl.read_parquet(path, columns=["key"], glob=False)["key"].is_in(keys.implode())
        if not kept.all():
            # Even an emptied file stays, since another process may have listed it.
            with replacing(path) as draft:
                pl.read_parquet(path, glob=False).filter(kept).write_parquet(draft)


@lru_cache(FILES_HELD)
def _stored(path: Path, changed: int) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False)


def _encode(texts: pl.DataFrame, model: "SentenceTransformer", folder: Path) -> list[pl.DataFrame]:
    parts = []
    # Texts of like length go together, so that little is padding.
    texts = texts.sort(pl.col("text").str.len_chars(), "key")
    with progress.task("Encoding sentences", len(texts)) as advance:
        for part in texts.iter_slices(TEXTS_IN_A_FILE):
            vectors = model.encode(
                part["text"].to_list(),
                batch_size=TEXTS_AT_ONCE,
                normalize_embeddings=True,
                show_progress_bar=False,
            )
            parts.append(part.select("key", vector=pl.Series(vectors.astype(np.float32))))
            with replacing(folder / f"{uuid.uuid4().hex}.parquet") as draft:
                parts[-1].write_parquet(draft)
            advance(len(part))
    return parts


@lru_cache(1)
def _load(encoder: str, device: str, version: Path) -> "SentenceTransformer":
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for library in ("huggingface_hub", "sentence_transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        try:
            # A copy that was fetched before needs no network, and does not change under a model.
            return SentenceTransformer(encoder, device=device, local_files_only=True)
        # A download that was cut off fails in a different way for each file that it lacks.
        except Exception as error:
            if is_gpu_error(error):
                raise
            with progress.task(f"Fetching {encoder}"):
                return SentenceTransformer(encoder, device=device)
    # The hub's client, its HTTP library and the model's loader each raise their own kinds.
    except Exception as error:
        if is_gpu_error(error):
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise NewskgError(
            f"Cannot load the sentence encoder '{encoder}': {cause}\nCheck its name and that the "
            "model hub can be reached. Or, under [models] in newskg.toml, set sentence_encoder to "
            'a folder that holds it, or to "none" to do without, and train again.'
        ) from None


def _contents(folder: Path) -> str:
    """Tells a folder's model from another that is later saved in its place."""
    files = sorted(folder.glob("*.safetensors")) if folder.is_absolute() else []
    return "".join(f"{file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
