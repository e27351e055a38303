import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from radiomap.models.network import Network, last_layer_input, normalise, output, with_previous
from radiomap.models.recipes import DEFAULT, PAPER, Stage, recipe_for
from radiomap.models.training.autoencoder import loss_terms
from radiomap.models.training.optimise import Dropout, Run, as_arrays
from radiomap.models.training.projection import standardised
from radiomap.models.training.rnn import simulated_steps, train_rnn, walked_steps
from radiomap.models.training.sisae import Lessons, initial_weights, position_loss, train_sisae
from radiomap.progress import silent

BRIEF = Stage(rate=0.001, batch=128, epochs=1)
SHORT_PAPER = replace(PAPER, pretrain=BRIEF, finetune=BRIEF, rnn=BRIEF)
RUN = Run(0, silent)


def test_each_term_of_the_loss_against_hand_computed_values():
    x = torch.tensor([[1.0, -1.0], [0.5, 0.5]])
    w = torch.tensor([[0.2, -0.4], [0.1, 0.6]])
    terms = loss_terms(x, w, b=torch.tensor([0.1, 0.1]), c=torch.tensor([0.1, -0.1]), rho=0.04)
    # h = [[0.2, 0], [0.25, 0.2]], so h W^T + c = [[0.14, -0.08], [0.07, 0.045]] and p = [0.225, 0.1].
    misses = [math.tanh(0.14) - 1, math.tanh(-0.08) + 1, math.tanh(0.07) - 0.5, math.tanh(0.045) - 0.5]
    reconstruction = sum(miss**2 for miss in misses) / 2
    sparsity = sum(0.04 * math.log(0.04 / p) + 0.96 * math.log(0.96 / (1 - p)) for p in (0.225, 0.1))
    assert [term.item() for term in terms] == pytest.approx(
        [reconstruction, sparsity, 0.285, 0.07125], rel=1e-5
    )
    expected = reconstruction + 10 * sparsity + 0.001 * 0.285 + 0.1 * 0.07125
    assert terms.loss(PAPER).item() == pytest.approx(expected, rel=1e-5)


def test_dead_and_saturated_units_keep_the_loss_finite():
    terms = loss_terms(torch.ones(4, 1), torch.tensor([[-9.0, 9.0]]), torch.zeros(2), torch.zeros(1), 0.04)
    assert torch.isfinite(terms.loss(PAPER))


def test_the_paper_minimises_squared_error_and_the_default_distance():
    error = torch.tensor([[3.0, 4.0], [0.0, 1.0]])
    assert [position_loss(error, recipe).item() for recipe in (PAPER, DEFAULT)] == pytest.approx([13, 3])


def test_the_paper_recipe_has_the_published_settings():
    assert (PAPER.hidden, PAPER.sparsity, PAPER.dropout) == ((200, 400, 800), (0.04, 0.01, 0.02), 0.2)
    stages = [(stage.rate, stage.epochs) for stage in (PAPER.pretrain, PAPER.finetune, PAPER.rnn)]
    assert stages == [(0.001, 1000), (0.005, 200), (0.001, 200)]
    RUN.seeded()
    weights = initial_weights(7, 1, PAPER)
    assert [weights[name].std().item() for name in ("w1", "w2", "xy_w")] == pytest.approx(
        [0.1, 0.1, 1], rel=0.05
    )
    assert all((weights[name] == 0.1).all() for name in ("b0", "b1", "b2", "xy_b"))


def test_the_papers_rivals_each_lack_one_part():
    assert recipe_for("ssae-rnn", PAPER) == replace(PAPER, activity_weight=0)
    assert recipe_for("sae", PAPER).sparsity_weight == 0
    assert (
        recipe_for("dnn", PAPER).pretrain.n_steps(1000) == recipe_for("sisae", PAPER).rnn.n_steps(1000) == 0
    )
    assert recipe_for("mlp", PAPER).hidden == (50,)


def test_dropout_drops_its_share_and_keeps_the_mean():
    RUN.seeded()
    dropped = Dropout(0.2)
    kept = dropped(torch.ones(301, 333))
    assert not torch.equal(kept, dropped(torch.ones(301, 333)))
    assert ((kept == 0).float().mean().item(), kept.mean().item()) == pytest.approx((0.2, 1), abs=0.01)


@pytest.mark.parametrize("shape", [(9,), (9, 4)], ids=["gains", "components"])
def test_a_projection_folds_into_the_first_layer(shape):
    RUN.seeded()
    inputs = torch.randn(50, 9) + 3
    projection = standardised(inputs, torch.randn(shape))
    w, b = torch.randn(shape[-1], 6), torch.randn(6)
    folded_w, folded_b = projection.folded_into(w, b)
    assert torch.allclose(inputs @ folded_w + folded_b, projection(inputs) @ w + b, atol=1e-4)


def test_constant_aps_and_levels_out_of_bounds_are_harmless():
    bounds = np.array([[-110.0, -60, -80], [-30, -60, -40]])
    levels = np.array([[-70.0, -60, -20], [-110, -10, -110]])
    assert normalise(levels, bounds).tolist() == [[0, -1, 1], [-1, -1, -1]]


@pytest.fixture
def networks(arrays_of, survey, walk):
    lessons = Lessons(arrays_of(survey, walk), SHORT_PAPER, None)
    RUN.seeded()
    sisae = train_sisae(lessons, SHORT_PAPER, RUN)
    before = {name: value.clone() for name, value in sisae.items()}
    return lessons, before, train_rnn(sisae, lessons, 1.0, SHORT_PAPER, RUN)


def test_the_rnn_stage_changes_v_alone(networks):
    lessons, sisae, rnn = networks
    assert rnn.keys() - sisae.keys() == {"v"}
    assert all(torch.equal(rnn[name], value) for name, value in sisae.items())
    untrained = train_rnn(sisae, lessons, 1.0, replace(SHORT_PAPER, rnn=replace(BRIEF, epochs=0)), RUN)["v"]
    assert (untrained.mean().item(), untrained.std().item()) == pytest.approx((-0.01, 0.01), abs=0.001)
    assert not torch.equal(rnn["v"], untrained)


def test_numpy_agrees_with_torch_and_feeds_back_the_sisaes_estimate(networks):
    lessons, _, weights = networks
    walk = lessons.survey.take(lessons.survey.walk >= 0)
    total = last_layer_input(weights, lessons.real(walk).x, torch.relu)
    alone = output(weights, "xy", torch.relu(total))
    later = output(weights, "xy", with_previous(weights, total[1:], alone[:-1], torch.relu))

    network = Network(as_arrays(weights) | lessons.settings())
    tracked, _ = network.recur(walk.fingerprints, np.array([np.inf] + [1.0] * 59), None)
    assert network.locate(walk.fingerprints).xy == pytest.approx(alone.cpu().numpy(), abs=1e-3)
    assert tracked.xy == pytest.approx(torch.cat([alone[:1], later]).cpu().numpy(), abs=1e-3)
    assert not torch.allclose(later, alone[1:], atol=0.01)


def test_scan_k_of_each_point_forms_pass_k(arrays_of, office):
    survey = arrays_of(office([(1, 1), (2, 1), (3, 1)], each=4, trajectory="standing"))
    steps = walked_steps(survey)
    assert sorted(zip(steps.before, steps.now, strict=True)) == [(row, row + 4) for row in range(8)]


def test_simulated_steps_are_ones_that_a_person_could_take(arrays_of, survey):
    arrays = arrays_of(survey)
    steps = simulated_steps(arrays, np.random.default_rng(0))
    lengths_m = np.linalg.norm(arrays.xy[steps.now] - arrays.xy[steps.before], axis=1)
    assert 0.3 < (lengths_m / steps.gaps_s).mean() < 1.2
