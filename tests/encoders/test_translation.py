import numpy as np
import pytest
import torch

from benchmarks.link_prediction import filtered_ranks
from encoders.translation import Translation, TranslationConfig, fit_translation
from tests.devices import on_each_device

SIDE = 8


def grid():
    """Cells of a board, with relation 0 to the next column and 1 to the next row."""
    cells = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    right = [(cell, 0, cell + 1) for cell in cells[:, :-1].ravel()]
    down = [(cell, 1, cell + SIDE) for cell in cells[:-1].ravel()]
    return np.array(right + down)


def clubs():
    """Six clubs of ten: a member belongs to a club (0), and lives in that club's town (1)."""
    return np.array([(m, r, 60 + 6 * r + m // 10) for m in range(60) for r in (0, 1)])


def hidden_towns(method, device="cpu"):
    triples = clubs()
    hidden = np.arange(len(triples)) % 20 == 1
    config = TranslationConfig(method, width=16)
    model = fit_translation(triples[~hidden], 72, 2, config, device)
    towns = model.scores(torch.tensor(triples[hidden, 0]), 1)[:, 66:].argmax(dim=1)
    return towns.tolist()


@on_each_device
@pytest.mark.parametrize("method", ["transe", "transr"])
def test_a_hidden_link_follows_from_the_others(method, device):
    assert hidden_towns(method, device) == [0, 1, 2, 3, 4, 5]


def test_both_directions_are_learnt_from_sampled_negatives():
    config = TranslationConfig(width=16, negatives=16, batch_size=32)
    ranks = filtered_ranks(fit_translation(grid(), SIDE * SIDE, 2, config), grid(), grid())
    assert (ranks <= 2).mean() > 0.9


def test_scores_are_the_distances_of_the_papers():
    points = torch.tensor([[0.0, 0.0], [4.0, 4.0]])
    forwards, backwards = torch.tensor([[1.0, 0.0]]), torch.tensor([[-4.0, -1.0]])
    transe = Translation(points, forwards, backwards)
    assert transe.scores(torch.tensor([0]), 0)[0].tolist() == pytest.approx([-1, -5])
    assert transe.scores(torch.tensor([1]), 0, backwards=True)[0, 0] == pytest.approx(-3)
    transr = Translation(points, forwards, backwards, torch.tensor([[[1.0, 0.0], [0.0, 0.0]]]))
    assert transr.scores(torch.tensor([0]), 0)[0].tolist() == pytest.approx([-1, -3])


def test_transr_moves_its_projections_away_from_the_identity():
    model = fit_translation(clubs(), 72, 3, TranslationConfig("transr", width=4, epochs=2))
    assert [torch.equal(m, torch.eye(4)) for m in model.projections] == [False, False, True]


def test_the_seed_alone_decides_the_vectors():
    def fit(seed):
        return fit_translation(clubs(), 72, 2, TranslationConfig(epochs=2, seed=seed)).entities

    state = torch.get_rng_state()
    assert torch.equal(fit(1), fit(1))
    assert not torch.equal(fit(1), fit(2))
    assert torch.equal(state, torch.get_rng_state())


def test_each_epoch_reports_its_loss_even_under_no_grad():
    losses = []
    with torch.no_grad():
        fit_translation(clubs(), 72, 2, TranslationConfig(epochs=5), on_epoch=losses.append)
    assert len(losses) == 5
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("method", ["transe", "transr"])
@pytest.mark.parametrize(
    ("triples", "entities", "relations"),
    [([], 0, 0), ([], 3, 1), ([[0, 0, 0]], 2, 1), ([[0, 0, 1]], 3, 2)],
)
def test_tiny_graphs_give_finite_vectors_and_zeros_when_unlinked(
    method, triples, entities, relations
):
    model = fit_translation(np.array(triples), entities, relations, TranslationConfig(method, 8))
    assert model.entities.shape == (entities, 8)
    assert model.relations.shape == (relations, 8)
    assert model.entities.isfinite().all()
    assert not model.entities[-1:].any()


@pytest.mark.parametrize("triple", [[0, 0, 2], [0, 1, 1], [-1, 0, 1]])
def test_a_triple_out_of_range_is_refused(triple):
    with pytest.raises(ValueError, match="outside 2 entities and 1 relations"):
        fit_translation(np.array([triple]), 2, 1)


@pytest.mark.parametrize("setting", [{"method": "rotate"}, {"width": 0}, {"epochs": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        TranslationConfig(**setting)


def test_the_benchmark_filters_true_answers_and_shares_tied_ranks():
    blank = Translation(torch.zeros(5, 2), torch.zeros(1, 2), torch.zeros(1, 2))
    true = np.array([[0, 0, 1], [0, 0, 2]])
    # Four entities tie as the tail, since entity 2 is filtered, and all five as the head.
    assert filtered_ranks(blank, true[:1], true).tolist() == [2.5, 3]
