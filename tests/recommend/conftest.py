import pytest

from recommend.models import MODELS
from recommend.training import train
from tests.recommend.simulated import simulate, small


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The simulated newsroom, with every model trained on `train`. Do not train into it."""
    newsroom = simulate(tmp_path_factory.mktemp("news [room]*"))
    for model in MODELS:
        train(newsroom, model, log="train", config=small(model), device="cpu")
    return newsroom


@pytest.fixture
def untrained(tmp_path):
    return simulate(tmp_path)
