import numpy as np
import pytest

from recommend.models import MODELS
from recommend.training import train
from tests.recommend.simulated import TOPICS, simulate, small


@pytest.fixture(scope="session")
def trained(tmp_path_factory, request):
    """The simulated dataset, with every model trained on `train`. Do not train into it."""
    # `-k` with one model's name should not wait for the others.
    tests = request.session.items
    alone = all(t.path.name == "test_contract.py" and "model" in t.fixturenames for t in tests)
    dataset = simulate(tmp_path_factory.mktemp("news [room]*"))
    for model in {test.callspec.params["model"] for test in tests} if alone else MODELS:
        train(dataset, model, log="train", config=small(model), device="cpu")
    return dataset


@pytest.fixture
def untrained(tmp_path):
    return simulate(tmp_path)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A real sentence-transformers folder, small enough to make here."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["?", *" ".join(topic[0] for topic in TOPICS.values()).split()]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = np.random.default_rng(0).normal(size=(len(words), 12)).astype(np.float32)
    folder = str(tmp_path_factory.mktemp("encoder"))
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)], device="cpu").save(folder)
    return folder
