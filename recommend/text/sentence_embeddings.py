"""Sentence embeddings from a frozen, pretrained encoder. Each is cached under its text's hash."""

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
# The size of a cache file, and so the most work that a killed command loses.
TEXTS_IN_A_FILE = 4096
TEXTS_AT_ONCE = 64
# Cache files kept in memory, and those whose keys are. A new text is looked for in the keys alone.
FILES_HELD, KEYS_HELD = 64, 4096

# A tokenizer is not thread-safe.
_encoder_lock = Lock()


@dataclass(frozen=True)
class SentenceEncoder:
    name: str
    centre: list[float]
    """The mean vector of the training articles. Subtracting it makes cosines more informative."""

    @classmethod
    def fit(cls, name: str, corpus: Corpus, articles: np.ndarray, device: str) -> "SentenceEncoder":
        texts = corpus.texts(articles[articles < corpus.stored])
        vectors = sentence_vectors(texts, name, corpus.dataset.cache, device)
        return cls(name, vectors.mean(axis=0, dtype=np.float64).tolist())

    def vectors(self, corpus: Corpus, articles: np.ndarray, device: str) -> np.ndarray:
        """[articles, width], of unit length. An article that appears only in a log gets zeros."""
        stored = articles < corpus.stored
        vectors = np.zeros((len(articles), len(self.centre)), dtype=np.float32)
        if stored.any():
            texts = corpus.texts(articles[stored])
            found = sentence_vectors(texts, self.name, corpus.dataset.cache, device)
            vectors[stored] = normalize(found - np.array(self.centre, dtype=np.float32))
        return vectors

    def preload(self, cache: Path, device: str) -> None:
        """Load the encoder, which takes seconds. It downloads nothing."""
        from huggingface_hub import try_to_load_from_cache

        folder = Path(self.name)
        is_local = folder.is_absolute()
        if folder.is_dir() if is_local else try_to_load_from_cache(self.name, "config.json"):
            with _encoder_lock:
                encode_texts(pl.DataFrame({"key": "", "text": "News"}), self.name, cache, device)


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
    keys = text_keys(texts)
    parts = []
    for path in sorted(cache_folder(cache, encoder).glob("*.parquet")):
        changed = path.stat().st_mtime_ns
        if _read_keys(path, changed).is_in(keys.implode()).any():
            parts.append(
                _read_cache_file(path, changed).filter(pl.col("key").is_in(keys.implode()))
            )
    missing = pl.DataFrame({"key": keys, "text": texts}).unique("key")
    if parts:
        missing = missing.join(pl.concat(parts), on="key", how="anti")
    if len(missing):
        with _encoder_lock:
            parts += _encode_and_cache(missing, encoder, cache, device)
    known = pl.concat(parts).unique("key", keep="first", maintain_order=True)
    return known["vector"].to_numpy()[positions(keys, known["key"])]


def encode_texts(texts: pl.DataFrame, encoder: str, cache: Path, device: str) -> pl.DataFrame:
    """`key` and `vector` for each `key` and `text`. It writes nothing to the cache."""
    vectors = _load(encoder, device, cache_folder(cache, encoder)).encode(
        texts["text"].to_list(),
        batch_size=TEXTS_AT_ONCE,
        normalize_embeddings=True,
        show_progress_bar=False,
    )
    return texts.select("key", vector=pl.Series(vectors.astype(np.float32)))


def write_cache_file(vectors: pl.DataFrame, encoder: str, cache: Path) -> None:
    with replacing(cache_folder(cache, encoder) / f"{uuid.uuid4().hex}.parquet") as draft:
        vectors.write_parquet(draft)


def cache_folder(cache: Path, encoder: str) -> Path:
    return cache / "sentences" / _hash(encoder + _folder_stamp(Path(encoder)))


def text_keys(texts: pl.Series) -> pl.Series:
    return pl.Series("key", [_hash(text) for text in texts], pl.String)


def prune_cache(corpus: Corpus) -> None:
    """Delete the cached vectors of texts that no article of the corpus has any more."""
    keys = text_keys(corpus.texts(np.arange(corpus.stored)))
    for path in corpus.dataset.cache.glob("sentences/*/*.parquet"):
        kept = pl.read_parquet(path, columns=["key"], glob=False)["key"].is_in(keys.implode())
        if not kept.all():
            # Keep the file even if it is now empty: another process may be about to read it.
            with replacing(path) as draft:
                pl.read_parquet(path, glob=False).filter(kept).write_parquet(draft)


@lru_cache(FILES_HELD)
def _read_cache_file(path: Path, changed: int) -> pl.DataFrame:
    """`changed` is the file's modification time. It serves only as part of the memo's key."""
    return pl.read_parquet(path, glob=False)


@lru_cache(KEYS_HELD)
def _read_keys(path: Path, changed: int) -> pl.Series:
    return pl.read_parquet(path, columns=["key"], glob=False)["key"]


def _encode_and_cache(
    texts: pl.DataFrame, encoder: str, cache: Path, device: str
) -> list[pl.DataFrame]:
    parts = []
    # Sorting by length keeps the padding in each batch small.
    texts = texts.sort(pl.col("text").str.len_chars(), "key")
    with progress.task("Encoding sentences", len(texts)) as advance:
        for part in texts.iter_slices(TEXTS_IN_A_FILE):
            parts.append(encode_texts(part, encoder, cache, device))
            write_cache_file(parts[-1], encoder, cache)
            advance(len(part))
    return parts


@lru_cache(1)
def _load(encoder: str, device: str, version: Path) -> "SentenceTransformer":
    """`version` serves only as part of the memo's key, so that a replaced model is loaded again."""
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for library in ("huggingface_hub", "sentence_transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        try:
            # Prefer the downloaded copy: it needs no network, and cannot change after training.
            return SentenceTransformer(encoder, device=device, local_files_only=True)
        # An interrupted download raises a different error for each file that is missing.
        except Exception as error:
            if is_gpu_error(error):
                raise
            with progress.task(f"Fetching {encoder}"):
                return SentenceTransformer(encoder, device=device)
    # The hub's client, its HTTP library and the model's loader each raise their own errors.
    except Exception as error:
        if is_gpu_error(error):
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise NewskgError(
            f"Cannot load the sentence encoder '{encoder}': {cause}\nCheck its name and that the "
            "model hub can be reached. Or, under [models] in newskg.toml, set sentence_encoder to "
            'a folder that holds it, or to "none" to do without, and train again.'
        ) from None


def _folder_stamp(folder: Path) -> str:
    """A string that changes when the model in a local folder is replaced."""
    files = sorted(folder.glob("*.safetensors")) if folder.is_absolute() else []
    return "".join(f"{file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
