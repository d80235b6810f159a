import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from typica import storage
from typica.hebbian import BCM, Backprop, Hebb, Oja, RBFNetwork, SpikeTiming


def cloud(count=4000, spreads=(3, 2, 1, 0.5, 0.3), seed=0):
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(len(spreads),) * 2))[0]
    return rng.normal(size=(count, len(spreads))) * spreads @ axes


def eigen(rows):
    values, vectors = np.linalg.eigh(np.cov(rows.T))
    return values[::-1], vectors.T[::-1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [Hebb(), Oja(), BCM(epochs=2), SpikeTiming(), RBFNetwork(), Backprop(epochs=30)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_follows_scikit_learn(estimator):
    check_estimator(estimator)


def test_plain_hebb_grows_without_bound():
    hebb = Hebb().fit(cloud())
    norms = np.linalg.norm(hebb.history_[:, 0], axis=1)
    assert (np.diff(norms) > 0).all() and norms[-1] > 1e9
    with pytest.warns(ConvergenceWarning, match="diverged"):
        assert np.isfinite(Hebb(epochs=20).fit(cloud()).weights_).all()


def test_hebb_with_decay_settles_at_the_closed_form():
    rows = cloud(20_000)
    values, vectors = eigen(rows)
    weights = Hebb(decay=4, learning_rate=1e-4).fit(rows).weights_[0]
    assert abs(weights @ vectors[0]) == pytest.approx(np.sqrt(values[0] / 4), rel=0.05)


@pytest.mark.parametrize("rate", [None, 2e-4])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_oja_reaches_the_unit_eigenvectors(rate, offset):
    rows = cloud(30_000, [3, 2, 1.4, *[0.5] * 27]) + offset
    values, vectors = eigen(rows)
    oja = Oja(3, learning_rate=rate).fit(rows)
    assert np.abs((oja.weights_ * vectors[:3]).sum(axis=1)) == pytest.approx(1, abs=0.02)
    assert np.linalg.norm(oja.weights_, axis=1) == pytest.approx(1, abs=0.01)
    assert oja.explained_variance_ == pytest.approx(values[:3], rel=0.2 if rate else 0.001)


def test_sanger_matches_a_naive_twin():
    rows = cloud(60)
    oja = Oja(2, learning_rate=0.01).fit(rows)
    weights = oja.history_[0]
    for seen, row in enumerate(rows, 1):
        x = row - rows[:seen].mean(axis=0)
        y = weights @ x
        weights = weights + 0.01 * (np.outer(y, x) - np.tril(np.outer(y, y)) @ weights)
    np.testing.assert_allclose(oja.weights_, weights, atol=1e-12)


@pytest.mark.parametrize("size", [1, 7, 500])
def test_oja_in_batches_of_any_size(size):
    rows, oja = cloud(1000, [3, 2, *[0.4] * 18]) + 5, Oja(2)
    for start in range(0, len(rows), size):
        oja.partial_fit(rows[start : start + size])
    assert oja.transform(rows).var(axis=0, ddof=1).sum() > 0.999 * eigen(rows)[0][:2].sum()


def test_oja_with_memory_follows_a_turn():
    before, after = cloud(20_000, seed=1), cloud(3000, seed=2)
    rows, target = np.vstack([before, after]), eigen(after)[1][0]
    assert abs(Oja(memory=500).fit(rows).weights_[0] @ target) > 0.98
    assert abs(Oja().fit(rows).weights_[0] @ target) < 0.9


def test_oja_refuses_a_rate_that_diverges():
    with pytest.raises(ValueError, match="Lower it"):
        Oja(learning_rate=10).fit(cloud())


@pytest.mark.parametrize("scale", [1, 1000])
def test_bcm_becomes_selective(scale):
    patterns = scale * (np.eye(4) + 0.15)
    responses = np.sort(BCM(3).fit_transform(patterns), axis=0)
    assert responses[-1] == pytest.approx(4, rel=0.15)
    assert np.abs(responses[:-1]).max() < 0.1


@pytest.mark.parametrize("lag", [-40, -5, -1, 1, 5, 40])
def test_timing_window(lag):
    inputs, neuron = np.zeros((100, 1)), np.zeros(100)
    inputs[50], neuron[50 + lag] = 1, 1
    change = SpikeTiming().fit(inputs, neuron).weights_[0, 0] - 0.5
    assert change == pytest.approx((0.01 if lag > 0 else -0.0105) * np.exp(-abs(lag) / 20))
    assert change == pytest.approx(SpikeTiming().window(lag))


def test_all_pairs_of_spikes_count_across_calls():
    rng = np.random.default_rng(0)
    inputs, neurons = rng.random((300, 3)) < 0.05, rng.random((300, 2)) < 0.05
    rule = SpikeTiming().partial_fit(inputs[:111], neurons[:111])
    rule.partial_fit(inputs[111:], neurons[111:])
    lags = np.subtract.outer(np.arange(300), np.arange(300))
    np.testing.assert_allclose(rule.weights_, 0.5 + neurons.T @ rule.window(lags) @ inputs)


def test_inputs_that_fire_together_win_the_neuron():
    rng = np.random.default_rng(0)
    spikes = rng.random((40_000, 60)) < 0.01
    spikes[:, :20] = rng.random((40_000, 1)) < 0.01
    weights = SpikeTiming().fit(spikes).weights_[0]
    assert weights[:20].mean() > weights[20:].mean() + 0.3


@pytest.mark.parametrize("network", [RBFNetwork(40), Backprop()], ids=["rbf", "backprop"])
def test_networks_learn_a_curved_surface_in_any_units(network):
    rows = np.random.default_rng(0).uniform(-2, 2, (1200, 2))
    targets = 500 + 80 * np.sin(rows[:, 0]) * rows[:, 1]
    rows = rows * [1000, 0.01] + 7
    assert network.fit(rows[:800], targets[:800]).score(rows[800:], targets[800:]) > 0.97


def test_rbf_in_parts_is_the_ridge_solution():
    rows = cloud(400)
    targets, network = np.sin(rows[:, :2]), RBFNetwork(8, alpha=0.1)
    for start in range(0, 400, 25):
        network.partial_fit(rows[start : start + 25], targets[start : start + 25])
    apart = (rows[:, None] - network.centers_) / rows[:100].std(axis=0)
    active = np.exp(-(apart**2).sum(axis=2) / 2 / network.width_**2)
    active -= active.mean(axis=0)
    ridge = np.linalg.solve(active.T @ active + 0.1 * np.eye(8), active.T @ targets)
    np.testing.assert_allclose(network.weights_, ridge.T, atol=1e-8)


@pytest.mark.parametrize("make", [Hebb, Oja, BCM, SpikeTiming, RBFNetwork, Backprop])
def test_history_is_plotted(make):
    rows = cloud(300)
    rule = make().fit(rows, rows[:, 0])
    np.testing.assert_array_equal(rule.history_[-1], rule.weights_)
    assert rule.plot().axes[1].lines[0].get_xdata()[-1] == rule.n_samples_seen_


@pytest.mark.parametrize("make", [Hebb, Oja, BCM, SpikeTiming, RBFNetwork])
def test_a_saved_rule_goes_on_learning(make, tmp_path):
    rows = cloud(200)
    rule = make().partial_fit(rows[:100], rows[:100, 0])
    storage.save(rule, tmp_path / "rule.typica")
    again = storage.load(tmp_path / "rule.typica").partial_fit(rows[100:], rows[100:, 0])
    np.testing.assert_allclose(again.weights_, rule.partial_fit(rows[100:], rows[100:, 0]).weights_)


def test_backprop_says_why_no_model_file_holds_it(tmp_path):
    with pytest.raises(TypeError, match="a Backprop, since its network is scikit-learn's"):
        storage.save(Backprop(), tmp_path / "m")


def test_history_stays_bounded():
    hebb = Hebb(decay=1)
    for row in cloud(1500):
        hebb.partial_fit(row[None])
    assert 100 < len(hebb.history_) <= 257 and np.diff(hebb.history_steps_).max() <= 16
