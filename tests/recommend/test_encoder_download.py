import polars as pl
import sentence_transformers
from sentence_transformers.sentence_transformer.modules import Pooling

from recommend.text.sentence_embeddings import sentence_vectors


def test_a_download_that_was_cut_off_is_finished(monkeypatch, tmp_path):
    """The hub is simulated. The library's own code fails here as it does without the last file."""
    fetched = []

    class Encoder:
        def __init__(self, name, device, local_files_only=False):
            if local_files_only:
                Pooling.load(str(tmp_path))
            fetched.append((name, local_files_only))

        def encode(self, texts, **options):
            return pl.Series([[1.0, 0.0]] * len(texts), dtype=pl.Array(pl.Float32, 2)).to_numpy()

    monkeypatch.setattr(sentence_transformers, "SentenceTransformer", Encoder)
    vectors = sentence_vectors(pl.Series(["text"]), "owner/encoder", tmp_path / "cache", "cpu")
    assert (vectors.tolist(), fetched) == ([[1, 0]], [("owner/encoder", False)])
