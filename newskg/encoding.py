"""Fills the cache of sentence embeddings, from which related articles are ranked."""

from functools import partial

import polars as pl

from newsdata import progress
from newsdata.storage import WorkspaceStorage
from newsdata.tables import is_published
from recommend.dataset import Corpus, Dataset
from recommend.devices import choose_device, with_cpu_fallback
from recommend.feed.embeddings import ArticleEmbeddings
from recommend.graph import GraphFrames
from recommend.text.sentence_embeddings import TEXTS_IN_A_FILE, encode_texts, write_cache_file

# The newest articles are stored soon. Later files are larger, so that an archive needs few.
FIRST_FILE = 256


def encode_articles(storage: WorkspaceStorage, device: str) -> int:
    """Encode the published articles that the cache lacks, the newest first. Returns how many."""
    with storage.lock("encoding"):
        catalogue, setting = storage.catalogue, storage.settings.models.sentence_encoder
        revision, articles = catalogue.revision, catalogue.articles().filter(is_published())
        corpus = Corpus(Dataset(articles, [], GraphFrames, storage.models, storage.cache, setting))
        embeddings = ArticleEmbeddings(corpus)
        embeddings.read_cache()
        missing, encoder = embeddings.missing, embeddings.encoder
        if encoder is None or missing.is_empty():
            return 0
        places = missing["article"].to_numpy()
        texts = missing.select("key", id=corpus.ids[places], text=corpus.texts(places))
        done, size = 0, FIRST_FILE
        with progress.task("Encoding articles", len(texts)) as advance:
            while len(part := texts.slice(done, size)):
                vectors = with_cpu_fallback(device, partial(_encode, storage, part, encoder))
                # A removal prunes the cache under this lock, so it cannot miss a file being made.
                with storage.lock("sentences"):
                    kept = catalogue.present(part["id"]).difference(catalogue.changed_ids(revision))
                    vectors = vectors.filter(part["id"].is_in(list(kept)))
                    write_cache_file(vectors, encoder, storage.cache)
                done, size = done + len(part), min(2 * size, TEXTS_IN_A_FILE)
                advance(len(part))
        return done


def _encode(
    storage: WorkspaceStorage, texts: pl.DataFrame, encoder: str, device: str
) -> pl.DataFrame:
    return encode_texts(texts, encoder, storage.cache, str(choose_device(device)))
