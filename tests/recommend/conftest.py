import pytest

from recommend.models import MODELS
from recommend.training import train
from tests.recommend.simulated import simulate, small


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
